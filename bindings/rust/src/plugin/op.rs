//! Describing an operator.

use super::{Arg, Attr, Call, Shapes};
use crate::{DTypes, Element, Result};

pub(super) type Kernel = Box<dyn Fn(&Call) -> Result<()> + Send + Sync>;
pub(super) type Rule = Box<dyn Fn(&Shapes) -> Result<()> + Send + Sync>;

/// An operator of a plugin. A mistake in its description fails the plugin's load.
#[must_use]
pub struct Op {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) version: u32,
    pub(super) is_random: bool,
    pub(super) inputs: Vec<Arg>,
    pub(super) outputs: Vec<Arg>,
    pub(super) attrs: Vec<Attr>,
    pub(super) examples: Vec<(String, String)>,
    pub(super) tolerance: (f64, f64),
    pub(super) integer_tolerance: u32,
    pub(super) backward: Option<String>,
    pub(super) rule: Option<Rule>,
    pub(super) kernels: Vec<(DTypes, Kernel)>,
}

impl Op {
    /// A name without a dot gets the plugin's name in front. `doc` is one line.
    pub fn new(name: &str, doc: &str) -> Self {
        Self {
            name: name.into(),
            doc: doc.into(),
            version: 1,
            is_random: false,
            inputs: Vec::new(),
            outputs: Vec::new(),
            attrs: Vec::new(),
            examples: Vec::new(),
            tolerance: (0.0, 0.0),
            integer_tolerance: 0,
            backward: None,
            rule: None,
            kernels: Vec::new(),
        }
    }

    /// From 1. Raise it for an optional addition; a changed meaning needs a new name.
    pub fn version(mut self, version: u32) -> Self {
        self.version = version;
        self
    }

    /// It draws from [`Call::random_block`], and from nothing else.
    pub fn random(mut self) -> Self {
        self.is_random = true;
        self
    }

    /// Adds an input.
    pub fn input(mut self, input: impl Into<Arg>) -> Self {
        self.inputs.push(input.into());
        self
    }

    /// Adds an output. [`Arg::like`] or the shape rule gives its shape, or else the kernel does,
    /// with [`Call::allocate`]. There can be 64, and none is variadic or per batch.
    pub fn output(mut self, output: impl Into<Arg>) -> Self {
        self.outputs.push(output.into());
        self
    }

    /// Adds an attribute.
    pub fn attr(mut self, attr: Attr) -> Self {
        self.attrs.push(attr);
        self
    }

    /// Adds a valid call, for documentation and checks. `inputs` has a word for each, such as
    /// `uint8[48,64,3] int32[4]=0,0,8,8`, and `attrs` is as a host would write them.
    pub fn example(mut self, inputs: &str, attrs: &str) -> Self {
        self.examples.push((inputs.into(), attrs.into()));
        self
    }

    /// Its kernels' floats agree within `absolute + relative * scale`.
    pub fn tolerance(mut self, absolute: f64, relative: f64) -> Self {
        self.tolerance = (absolute, relative);
        self
    }

    /// Its kernels' integers agree within this.
    pub fn integer_tolerance(mut self, tolerance: u32) -> Self {
        self.integer_tolerance = tolerance;
        self
    }

    /// Names the operator that gives its gradients, as `descriptor.h` describes that.
    pub fn backward(mut self, name: &str) -> Self {
        self.backward = Some(name.into());
        self
    }

    /// Sets the shape rule, which checks one sample's inputs and sets its outputs' shapes.
    pub fn shapes(mut self, rule: impl Fn(&Shapes) -> Result<()> + Send + Sync + 'static) -> Self {
        self.rule = Some(Box::new(rule));
        self
    }

    /// Adds the kernel for calls of `T`'s dtype. It may run on many threads at once.
    pub fn cpu<T: Element>(
        mut self,
        kernel: impl Fn(&Call) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.kernels.push((DTypes::from_iter([T::DTYPE]), Box::new(kernel)));
        self
    }

    /// Adds a kernel for every call that no earlier one takes, as where each input has its own
    /// dtypes.
    pub fn cpu_any(mut self, kernel: impl Fn(&Call) -> Result<()> + Send + Sync + 'static) -> Self {
        self.kernels.push((DTypes(0), Box::new(kernel)));
        self
    }
}
