//! Finding operators, and preparing them.

use std::ffi::{CStr, CString};
use std::fmt;
use std::ptr::{self, NonNull};

use super::support::{collect, list, narrow, or_null, receive};
use crate::error::fail;
use crate::ffi::{c_string, sized};
use crate::{
    sys, AsView, AsViewMut, Batch, Device, Explanation, OpInfo, Result, Run, Tensor, Value,
};

/// An operator. It keeps working after its plugin was unloaded.
pub struct Op(NonNull<sys::od_op>);

// SAFETY: any thread may use the handle, and many at once.
unsafe impl Send for Op {}
// SAFETY: as above.
unsafe impl Sync for Op {}

/// Every operator, in the order of their names.
pub fn ops() -> Result<Vec<Op>> {
    // SAFETY: it visits operators.
    unsafe { collect(sys::od_each_op, Op::retain) }
}

impl Op {
    /// Finds the operator with that full name, such as `image.sobel`.
    pub fn find(name: &str) -> Result<Self> {
        let name = c_string(name)?;
        // SAFETY: the name outlives the call.
        receive(|op| unsafe { sys::od_op_find(name.as_ptr(), op) }).map(Self)
    }

    /// Its full name.
    pub fn name(&self) -> &str {
        // SAFETY: the name lasts as long as the reference.
        let name = unsafe { CStr::from_ptr(self.desc().name) };
        name.to_str().unwrap_or_default()
    }

    /// Describes it.
    pub fn info(&self) -> OpInfo {
        // SAFETY: this is a reference to it.
        unsafe { OpInfo::of(self.0.as_ptr()) }
    }

    /// The place among a call's inputs of the input, or the variable attribute, of that name.
    pub fn input_index(&self, name: &str) -> Option<usize> {
        let name = c_string(name).ok()?;
        // SAFETY: the name outlives the call.
        unsafe { sys::od_op_input_index(self.0.as_ptr(), name.as_ptr()) }.try_into().ok()
    }

    /// Checks attributes such as `border=zero size=224,224 label="two words"`.
    ///
    /// With a `device`, calls run there, and inputs are copied to it if need be. Without one, a
    /// call runs where its inputs lie.
    pub fn prepare(&self, attrs: &str, device: Option<Device>) -> Result<Prepared> {
        let (attrs, device) = (c_string(attrs)?, device.map(Into::into));
        let device = or_null(device.as_ref());
        // SAFETY: the arguments outlive the call.
        receive(|made| unsafe { sys::od_prepare(self.0.as_ptr(), attrs.as_ptr(), device, made) })
            .map(|raw| Prepared { raw, op: self.clone() })
    }

    /// The same with typed values. An integer does for a float, a number for a list of one, and a
    /// string for a dtype.
    pub fn prepare_values(
        &self,
        attrs: &[(&str, Value<'_>)],
        device: Option<Device>,
    ) -> Result<Prepared> {
        let mut texts = Vec::new();
        let values = attrs.iter().map(|&(name, value)| raw_value(name, value, &mut texts));
        let values = values.collect::<Result<Vec<_>>>()?;
        let list: Vec<_> = values.iter().map(ptr::from_ref).collect();
        let (count, device) = (narrow(list.len(), "attributes")?, device.map(Into::into));
        let (op, device) = (self.0.as_ptr(), or_null(device.as_ref()));
        // SAFETY: the values, and all that they point to, outlive the call.
        receive(|made| unsafe { sys::od_prepare_values(op, list.as_ptr(), count, device, made) })
            .map(|raw| Prepared { raw, op: self.clone() })
    }

    /// The C handle, which stays this one's.
    pub fn as_ptr(&self) -> *mut sys::od_op {
        self.0.as_ptr()
    }

    /// The flags of each declared output.
    pub(super) fn output_flags(&self) -> impl Iterator<Item = u64> + '_ {
        // SAFETY: the descriptor lasts as long as the reference.
        unsafe { list(self.desc().outputs).map(|output| (*output).flags) }
    }

    fn desc(&self) -> &sys::od_op_desc {
        // SAFETY: the descriptor lasts as long as the reference.
        unsafe { &*sys::od_op_describe(self.0.as_ptr()) }
    }

    unsafe fn retain(op: *mut sys::od_op) -> Self {
        // SAFETY: the caller borrows an operator.
        unsafe {
            sys::od_op_retain(op);
            Self(NonNull::new_unchecked(op))
        }
    }
}

/// The C form of a value, which points into `value` and `texts`.
fn raw_value(name: &str, value: Value<'_>, texts: &mut Vec<CString>) -> Result<sys::od_value> {
    let mut keep = |text: &str| -> Result<_> {
        texts.push(c_string(text)?);
        Ok(texts[texts.len() - 1].as_ptr())
    };
    let type_ = value.value_type().map_or(sys::OD_VALUE_NONE as i32, |kind| kind as i32);
    let mut raw = sized!(od_value { name: keep(name)?, type_ });
    match value {
        Value::None => {}
        Value::Bool(value) => raw.integer = value.into(),
        Value::Int(value) => raw.integer = value,
        Value::Float(value) => raw.real = value,
        Value::Str(text) => raw.text = keep(text)?,
        Value::DType(dtype) => raw.dtype = dtype.into(),
        Value::Ints(items) => (raw.integers, raw.count) = (items.as_ptr(), items.len() as i64),
        Value::Floats(items) => (raw.reals, raw.count) = (items.as_ptr(), items.len() as i64),
    }
    Ok(raw)
}

impl Clone for Op {
    fn clone(&self) -> Self {
        // SAFETY: this is a reference to it.
        unsafe { Self::retain(self.0.as_ptr()) }
    }
}

impl Drop for Op {
    fn drop(&mut self) {
        // SAFETY: this ends its own reference.
        unsafe { sys::od_op_release(self.0.as_ptr()) }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Op({})", self.name())
    }
}

/// An operator with its attributes. It may run on many threads and streams at once, and may be
/// dropped while its work is queued.
#[derive(Debug)]
pub struct Prepared {
    raw: NonNull<sys::od_prepared>,
    op: Op,
}

// SAFETY: any thread may use the handle, and many at once.
unsafe impl Send for Prepared {}
// SAFETY: as above.
unsafe impl Sync for Prepared {}

impl Prepared {
    /// Finds an operator and prepares it to run where its inputs lie.
    pub fn new(name: &str, attrs: &str) -> Result<Self> {
        Op::find(name)?.prepare(attrs, None)
    }

    /// Its operator.
    pub fn op(&self) -> &Op {
        &self.op
    }

    /// The value of an attribute, which may be its default.
    pub fn attr(&self, name: &str) -> Result<Value<'_>> {
        // SAFETY: the values last as long as the handle.
        unsafe {
            for value in list(sys::od_prepared_attrs(self.as_ptr())) {
                if CStr::from_ptr((*value).name).to_bytes() == name.as_bytes() {
                    return Value::from_raw(&*value, name);
                }
            }
        }
        fail!(NotFound, "{}: there is no attribute '{name}'", self.op.name())
    }

    /// Starts a call with options, or of a kind that has no shorthand here.
    pub fn call(&self) -> Run<'_> {
        Run::new(self)
    }

    /// [`Run::run`] with no options.
    pub fn run(&self, inputs: &[&dyn AsView]) -> Result<Tensor> {
        self.call().run(inputs)
    }

    /// [`Run::run_into`] with no options.
    pub fn run_into(
        &self,
        inputs: &[&dyn AsView],
        outputs: &mut [&mut dyn AsViewMut],
    ) -> Result<()> {
        self.call().run_into(inputs, outputs)
    }

    /// [`Run::run_batch`] with no options.
    pub fn run_batch(&self, inputs: &[&dyn Batch]) -> Result<Vec<Tensor>> {
        self.call().run_batch(inputs)
    }

    /// [`Run::explain`] with no options.
    pub fn explain(&self, inputs: &[&dyn AsView]) -> Result<Explanation> {
        self.call().explain(inputs)
    }

    /// The C handle, which stays this one's.
    pub fn as_ptr(&self) -> *mut sys::od_prepared {
        self.raw.as_ptr()
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { sys::od_prepared_release(self.as_ptr()) }
    }
}
