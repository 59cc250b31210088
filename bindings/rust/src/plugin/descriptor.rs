//! Turns an operator into its C descriptor. All that it allocates lasts as long as the process, as
//! the library itself does.

use std::ffi::c_char;
use std::ptr;

use super::{call, shapes, Arg, Attr, Op};
use crate::error::fail;
use crate::ffi::{c_string, sized};
use crate::{sys, Result};

pub(super) fn leak_text(text: &str) -> Result<*const c_char> {
    Ok(c_string(text)?.into_raw())
}

fn leak_optional(text: Option<&str>) -> Result<*const c_char> {
    text.map_or(Ok(ptr::null()), leak_text)
}

fn leak_pointers<T>(items: impl Iterator<Item = Result<*const T>>) -> Result<*const *const T> {
    let list = items.chain([Ok(ptr::null())]).collect::<Result<Vec<_>>>()?;
    Ok(list.leak().as_ptr())
}

pub(super) fn leak_list<T>(items: impl Iterator<Item = Result<T>>) -> Result<*const *const T> {
    leak_pointers(items.map(|item| Ok(Box::into_raw(Box::new(item?)).cast_const())))
}

fn arg(arg: &Arg) -> Result<sys::od_arg_desc> {
    Ok(sized!(od_arg_desc {
        name: leak_text(&arg.name)?,
        doc: leak_text(&arg.doc)?,
        dtypes: arg.dtypes.0,
        like: leak_optional(arg.like.as_deref())?,
        flags: arg.flags.into(),
    }))
}

fn attr(attr: &Attr) -> Result<sys::od_attr_desc> {
    let Some(value_type) = attr.value_type else {
        fail!(Plugin, "attribute '{}' has no type; declare it with Attr::optional", attr.name);
    };
    let mut desc = sized!(od_attr_desc {
        name: leak_text(&attr.name)?,
        doc: leak_text(&attr.doc)?,
        type_: value_type as i32,
        flags: if attr.is_optional { sys::OD_ATTR_OPTIONAL } else { 0 },
        default_text: leak_optional(attr.default.as_deref())?,
        choices: leak_pointers(attr.choices.iter().map(|choice| leak_text(choice)))?,
        min_count: (*attr.count.start()).try_into().unwrap_or(i32::MAX),
        max_count: (*attr.count.end()).try_into().unwrap_or(0),
    });
    if attr.is_variable {
        desc.flags |= sys::OD_ATTR_VARIABLE;
    }
    if let Some(range) = &attr.range {
        desc.flags |= sys::OD_ATTR_RANGE;
        (desc.minimum, desc.maximum) = (*range.start(), *range.end());
    }
    Ok(desc)
}

pub(super) fn describe(op: &'static Op) -> Result<sys::od_op_desc> {
    let name = &op.name;
    if op.outputs.len() > call::MAX_OUTPUTS {
        fail!(Plugin, "operator '{name}' has more than {} outputs", call::MAX_OUTPUTS);
    }
    if op.outputs.iter().any(|output| output.is(sys::OD_ARG_VARIADIC | sys::OD_ARG_PER_BATCH)) {
        fail!(
            Plugin,
            "operator '{name}' has a variadic or per-batch output, which needs the C API"
        );
    }
    let kernels = op.kernels.iter().map(|(dtypes, kernel)| {
        Ok(sized!(od_kernel_desc {
            device_type: sys::kDLCPU as i32,
            dtypes: dtypes.0,
            run: Some(call::run),
            data: ptr::from_ref(kernel).cast_mut().cast(),
        }))
    });
    let examples = op.examples.iter().map(|(inputs, attrs)| {
        Ok(sized!(od_example_desc { inputs: leak_text(inputs)?, attrs: leak_text(attrs)? }))
    });
    Ok(sized!(od_op_desc {
        name: leak_text(name)?,
        doc: leak_text(&op.doc)?,
        version: op.version,
        flags: if op.is_random { sys::OD_OP_RANDOM } else { 0 },
        inputs: leak_list(op.inputs.iter().map(arg))?,
        outputs: leak_list(op.outputs.iter().map(arg))?,
        attrs: leak_list(op.attrs.iter().map(attr))?,
        kernels: leak_list(kernels)?,
        examples: leak_list(examples)?,
        shapes: op.rule.as_ref().map(|_| shapes::apply as _),
        absolute_tolerance: op.tolerance.0,
        relative_tolerance: op.tolerance.1,
        integer_tolerance: op.integer_tolerance.into(),
        backward: leak_optional(op.backward.as_deref())?,
        data: ptr::from_ref(op).cast_mut().cast(),
    }))
}
