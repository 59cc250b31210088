//! An operator's descriptor, copied into Rust's types.

use std::ops::RangeInclusive;

use super::support::{list, map_list, optional_text, text};
use crate::{sys, DTypes, PluginInfo, ValueType};

/// What an operator says of itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpInfo {
    /// The full name, such as `image.sobel`.
    pub name: String,
    /// One line.
    pub doc: String,
    /// Rises when something optional is added.
    pub version: u32,
    /// The plugin that it comes from.
    pub plugin: PluginInfo,
    /// Whether it draws random values.
    pub is_random: bool,
    /// In the order that a call takes them.
    pub inputs: Vec<ArgInfo>,
    /// In the order that a call gives them.
    pub outputs: Vec<ArgInfo>,
    /// Its attributes.
    pub attrs: Vec<AttrInfo>,
    /// The first that takes a call runs it.
    pub kernels: Vec<KernelInfo>,
    /// Valid calls.
    pub examples: Vec<ExampleInfo>,
    /// Its kernels' floats agree within this, plus the relative tolerance times their scale.
    pub absolute_tolerance: f64,
    /// See `absolute_tolerance`.
    pub relative_tolerance: f64,
    /// Its kernels' integers agree within this.
    pub integer_tolerance: i64,
}

/// An input or an output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ArgInfo {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub doc: String,
    /// Its own dtypes. Without them an input has the call's, and the operator sets an output's.
    pub dtypes: Option<DTypes>,
    /// The input whose shape it has.
    pub like: Option<String>,
    /// It may be left out.
    pub is_optional: bool,
    /// It stands for one or more.
    pub is_variadic: bool,
    /// It lies in host memory, whatever the call's device.
    pub is_host: bool,
    /// Its elements decide the outputs' shapes.
    pub sets_shape: bool,
    /// Its elements are not read.
    pub is_shape_only: bool,
    /// There is one for the whole batch.
    pub is_per_batch: bool,
}

/// An attribute.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttrInfo {
    /// Its name.
    pub name: String,
    /// What it does.
    pub doc: String,
    /// Its type; `None` for one that is newer than this crate.
    pub value_type: Option<ValueType>,
    /// Its default, as text.
    pub default: Option<String>,
    /// It has no default, and may be left out.
    pub is_optional: bool,
    /// A call may give it for each sample, as the input at
    /// [`Op::input_index`](crate::Op::input_index).
    pub is_variable: bool,
    /// If there are any, the only values allowed.
    pub choices: Vec<String>,
    /// Where each of its numbers lies.
    pub range: Option<RangeInclusive<f64>>,
    /// How many items a list has.
    pub count: RangeInclusive<usize>,
}

/// One implementation of an operator.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Its name, such as `cuda uint8`.
    pub name: String,
    /// The kind of device that it runs on.
    pub device_type: sys::DLDeviceType,
    /// The dtypes of the calls that it takes; `None` for all.
    pub dtypes: Option<DTypes>,
    /// The bits `sys::OD_KERNEL_*`.
    pub traits: u64,
}

/// A valid call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExampleInfo {
    /// One word an input, such as `uint8[48,64,3]`.
    pub inputs: String,
    /// Its attributes, as text.
    pub attrs: String,
}

fn dtypes(set: sys::od_dtypes) -> Option<DTypes> {
    (set != 0).then_some(DTypes(set))
}

pub(super) unsafe fn arg(raw: &sys::od_arg_desc) -> ArgInfo {
    let has = |flag| raw.flags & u64::from(flag) != 0;
    // SAFETY: the runtime made the descriptor.
    let (name, doc, like) = unsafe { (text(raw.name), text(raw.doc), optional_text(raw.like)) };
    ArgInfo {
        name,
        doc,
        dtypes: dtypes(raw.dtypes),
        like,
        is_optional: has(sys::OD_ARG_OPTIONAL),
        is_variadic: has(sys::OD_ARG_VARIADIC),
        is_host: has(sys::OD_ARG_HOST),
        sets_shape: has(sys::OD_ARG_SETS_SHAPE),
        is_shape_only: has(sys::OD_ARG_SHAPE_ONLY),
        is_per_batch: has(sys::OD_ARG_PER_BATCH),
    }
}

unsafe fn attr(raw: &sys::od_attr_desc) -> AttrInfo {
    let most = if raw.max_count > 0 { raw.max_count as usize } else { usize::MAX };
    // SAFETY: the runtime made the descriptor.
    unsafe {
        AttrInfo {
            name: text(raw.name),
            doc: text(raw.doc),
            value_type: ValueType::from_raw(raw.type_),
            default: optional_text(raw.default_text),
            is_optional: raw.flags & sys::OD_ATTR_OPTIONAL != 0,
            is_variable: raw.flags & sys::OD_ATTR_VARIABLE != 0,
            choices: list(raw.choices).map(|choice| text(choice)).collect(),
            range: (raw.flags & sys::OD_ATTR_RANGE != 0).then_some(raw.minimum..=raw.maximum),
            count: raw.min_count.max(0) as usize..=most,
        }
    }
}

impl OpInfo {
    pub(super) unsafe fn of(op: *const sys::od_op) -> Self {
        // SAFETY: the caller holds a reference, and the descriptions last as long.
        unsafe {
            let raw = &*sys::od_op_describe(op);
            Self {
                name: text(raw.name),
                doc: text(raw.doc),
                version: raw.version,
                plugin: PluginInfo::from_raw(sys::od_op_plugin(op)),
                is_random: raw.flags & sys::OD_OP_RANDOM != 0,
                inputs: map_list(raw.inputs, |input| arg(input)),
                outputs: map_list(raw.outputs, |output| arg(output)),
                attrs: map_list(raw.attrs, |desc| attr(desc)),
                kernels: map_list(raw.kernels, |kernel| KernelInfo {
                    name: text(kernel.name),
                    device_type: kernel.device_type as sys::DLDeviceType,
                    dtypes: dtypes(kernel.dtypes),
                    traits: kernel.traits,
                }),
                examples: map_list(raw.examples, |example| ExampleInfo {
                    inputs: text(example.inputs),
                    attrs: text(example.attrs),
                }),
                absolute_tolerance: raw.absolute_tolerance,
                relative_tolerance: raw.relative_tolerance,
                integer_tolerance: raw.integer_tolerance,
            }
        }
    }
}
