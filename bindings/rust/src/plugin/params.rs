//! Declaring an operator's inputs, outputs and attributes.

use std::ops::RangeInclusive;

use crate::{sys, DType, DTypes, Value, ValueType};

/// An input or an output. A name alone converts to one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Arg {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) dtypes: DTypes,
    pub(super) like: Option<String>,
    pub(super) flags: u32,
}

impl Arg {
    /// A name of letters, digits and `_`.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), doc: String::new(), dtypes: DTypes(0), like: None, flags: 0 }
    }

    /// Says what it holds.
    pub fn doc(mut self, doc: &str) -> Self {
        self.doc = doc.into();
        self
    }

    /// The dtypes that an input takes, or the one that an output with [`Arg::like`] has. Inputs
    /// without them share one dtype, the call's, which selects the kernel.
    pub fn dtypes(mut self, dtypes: &[DType]) -> Self {
        self.dtypes = dtypes.iter().copied().collect();
        self
    }

    /// It has the shape of that required input; an output also has its dtype, unless given one.
    pub fn like(mut self, input: &str) -> Self {
        self.like = Some(input.into());
        self
    }

    /// An input that may be left out. Only optional inputs may follow it.
    pub fn optional(self) -> Self {
        self.with(sys::OD_ARG_OPTIONAL)
    }

    /// The last input, which stands for one or more. They are reached by their indices.
    pub fn variadic(self) -> Self {
        self.with(sys::OD_ARG_VARIADIC)
    }

    /// It lies in host memory, whatever the call's device.
    pub fn host(self) -> Self {
        self.with(sys::OD_ARG_HOST)
    }

    /// A host-side input whose elements the shape rule reads.
    pub fn sets_shape(self) -> Self {
        self.with(sys::OD_ARG_HOST | sys::OD_ARG_SETS_SHAPE)
    }

    /// An input whose elements nobody reads, and which is never moved.
    pub fn shape_only(self) -> Self {
        self.with(sys::OD_ARG_SHAPE_ONLY)
    }

    /// An input that is one tensor for the whole batch.
    pub fn per_batch(self) -> Self {
        self.with(sys::OD_ARG_PER_BATCH)
    }

    pub(super) fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn with(mut self, flags: u32) -> Self {
        self.flags |= flags;
        self
    }
}

impl From<&str> for Arg {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

/// An attribute. The names `out`, `stream`, `device` and `seed` are reserved.
#[derive(Clone, Debug)]
#[must_use]
pub struct Attr {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) value_type: Option<ValueType>,
    pub(super) default: Option<String>,
    pub(super) is_optional: bool,
    pub(super) is_variable: bool,
    pub(super) choices: Vec<String>,
    pub(super) range: Option<RangeInclusive<f64>>,
    pub(super) count: RangeInclusive<usize>,
}

impl Attr {
    /// One with a default, which also gives its type.
    pub fn new<'a>(name: &str, default: impl Into<Value<'a>>) -> Self {
        let default = default.into();
        let mut attr = Self::required(name, ValueType::Bool);
        (attr.value_type, attr.default) = (default.value_type(), Some(default.to_string()));
        attr
    }

    /// One that every call gives.
    pub fn required(name: &str, value_type: ValueType) -> Self {
        Self {
            name: name.into(),
            doc: String::new(),
            value_type: Some(value_type),
            default: None,
            is_optional: false,
            is_variable: false,
            choices: Vec::new(),
            range: None,
            count: 0..=usize::MAX,
        }
    }

    /// One that may be left out, and is read as an `Option`.
    pub fn optional(name: &str, value_type: ValueType) -> Self {
        Self { is_optional: true, ..Self::required(name, value_type) }
    }

    /// Says what it does.
    pub fn doc(mut self, doc: &str) -> Self {
        self.doc = doc.into();
        self
    }

    /// A bool, a number or a list that a call may also give for each sample. A kernel reads it as
    /// any other. A shape rule that is asked before the value exists finds `None`.
    pub fn variable(mut self) -> Self {
        self.is_variable = true;
        self
    }

    /// The only values that a string or a dtype may have.
    pub fn choices(mut self, choices: &[&str]) -> Self {
        self.choices = choices.iter().map(|&choice| choice.into()).collect();
        self
    }

    /// Where each of its numbers lies.
    pub fn range(mut self, range: RangeInclusive<f64>) -> Self {
        self.range = Some(range);
        self
    }

    /// How many items a list has. An end of `usize::MAX` sets no limit.
    pub fn count(mut self, count: RangeInclusive<usize>) -> Self {
        self.count = count;
        self
    }
}
