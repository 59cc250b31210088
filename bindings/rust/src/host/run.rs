//! Running a prepared operator.

use std::ptr;

use super::batch::{take_outputs, Table};
use super::key::Key;
use super::support::{check, narrow, or_null, with_slots};
use super::tensor::Tensor;
use super::view::Operand;
use crate::error::fail;
use crate::ffi::sized;
use crate::{
    sys, AsView, AsViewMut, Batch, BatchMut, Explanation, Fallback, Prepared, Result, Shape, Stream,
};

/// A prepared operator with the options of a call, from [`Prepared::call`].
///
/// Each method runs the operator on the CPU, or queues it on a stream and returns. Optional inputs
/// are left off the end, or given as [`View::ABSENT`](crate::View::ABSENT).
#[derive(Clone, Copy, Debug)]
#[must_use = "it does nothing until it is run"]
pub struct Run<'a> {
    prepared: &'a Prepared,
    stream: Option<&'a Stream>,
    fallback: Option<Fallback>,
    key: Option<Key<'a>>,
    num_outputs: Option<usize>,
}

/// The outputs of a call: `rows` of them, each with a cell for every sample.
struct Outputs<'a> {
    rows: usize,
    cells: &'a mut [*mut sys::od_tensor],
}

/// The inputs of a call, laid out alike, and the size of its batch.
struct Inputs<'a> {
    size: usize,
    rows: usize,
    cells: &'a [*mut sys::od_tensor],
}

impl<'a> Run<'a> {
    pub(super) fn new(prepared: &'a Prepared) -> Self {
        Self { prepared, stream: None, fallback: None, key: None, num_outputs: None }
    }

    /// Queues the work on its device on `stream`, instead of the default one.
    pub fn stream(mut self, stream: &'a Stream) -> Self {
        self.stream = Some(stream);
        self
    }

    /// Sets the policy of this call, instead of the thread's.
    pub fn fallback(mut self, policy: Fallback) -> Self {
        self.fallback = Some(policy);
        self
    }

    /// Fixes the random values: a sample draws from the seed, the epoch, the node and its index
    /// alone. With none of those set, each call draws other values.
    pub fn seed(mut self, seed: u64) -> Self {
        self.key().seed = seed;
        self
    }

    /// Sets the epoch of the random values.
    pub fn epoch(mut self, epoch: u32) -> Self {
        self.key().epoch = epoch;
        self
    }

    /// Tells apart the random operators that see one sample.
    pub fn node(mut self, node: u32) -> Self {
        self.key().node = node;
        self
    }

    /// Gives each sample's index for its random values, instead of its place in the batch.
    pub fn indices(mut self, indices: &'a [u64]) -> Self {
        self.key().indices = Some(indices);
        self
    }

    /// Sets how many outputs to make, for an operator whose last one is variadic.
    pub fn num_outputs(mut self, count: usize) -> Self {
        self.num_outputs = Some(count);
        self
    }

    /// Runs an operator with one output, and returns that.
    pub fn run(&self, inputs: &[&dyn AsView]) -> Result<Tensor> {
        self.check_one_output("run_all")?;
        Ok(self.run_all(inputs)?.swap_remove(0))
    }

    /// Returns every output.
    pub fn run_all(&self, inputs: &[&dyn AsView]) -> Result<Vec<Tensor>> {
        let outputs = with_inputs(inputs, |inputs| self.make(inputs))?;
        Ok(outputs.into_iter().flatten().collect())
    }

    /// Writes into `outputs`, which may be partly written on failure. With up to four inputs and
    /// four outputs, in a layout that the kernel takes, a warm call allocates nothing.
    pub fn run_into(
        &self,
        inputs: &[&dyn AsView],
        outputs: &mut [&mut dyn AsViewMut],
    ) -> Result<()> {
        let rows = outputs.len();
        let operands = outputs.iter_mut().map(|output| Ok(output.as_view_mut()?.0));
        with_inputs(inputs, |inputs| {
            with_linked(operands, |cells| self.dispatch(inputs, Outputs { rows, cells }, None))
        })
    }

    /// Runs a batch through an operator with one output, and returns that of each sample, or the
    /// one of a per-batch output.
    pub fn run_batch(&self, inputs: &[&dyn Batch]) -> Result<Vec<Tensor>> {
        self.check_one_output("run_batch_all")?;
        Ok(self.run_batch_all(inputs)?.swap_remove(0))
    }

    /// Returns the samples of every output.
    pub fn run_batch_all(&self, inputs: &[&dyn Batch]) -> Result<Vec<Vec<Tensor>>> {
        self.with_batch(inputs, |inputs| self.make(inputs))
    }

    /// Writes a batch into `outputs`, which may be partly written on failure.
    pub fn run_batch_into(
        &self,
        inputs: &[&dyn Batch],
        outputs: &mut [&mut dyn BatchMut],
    ) -> Result<()> {
        let op = self.prepared.op();
        let views = outputs.iter_mut().map(|batch| batch.views_mut());
        let mut views = views.collect::<Result<Vec<_>>>()?;
        self.with_batch(inputs, |inputs| {
            let (rows, mut cells) = (views.len(), Vec::new());
            for (index, samples) in views.iter_mut().enumerate() {
                let flags = op.output_flags().take(index + 1).last().unwrap_or(0);
                let is_per_batch = flags & u64::from(sys::OD_ARG_PER_BATCH) != 0;
                let (has, needs) = (samples.len(), if is_per_batch { 1 } else { inputs.size });
                if has != needs {
                    let name = op.name();
                    fail!(Value, "{name}: output {index} has {has} samples; expected {needs}");
                }
                cells.extend(samples.iter_mut().map(|sample| sample.0.link()));
                cells.resize((index + 1) * inputs.size, ptr::null_mut());
            }
            self.dispatch(inputs, Outputs { rows, cells: &mut cells }, None)
        })
    }

    /// Says how the call would run, whatever the fallback policy, without running it.
    pub fn explain(&self, inputs: &[&dyn AsView]) -> Result<Explanation> {
        with_inputs(inputs, |inputs| self.dry_run(inputs))
    }

    /// The same for a batch.
    pub fn explain_batch(&self, inputs: &[&dyn Batch]) -> Result<Explanation> {
        self.with_batch(inputs, |inputs| self.dry_run(inputs))
    }

    /// The shape of each output, or `None` where only running can tell. Touches no device.
    pub fn infer(&self, inputs: &[&dyn AsView]) -> Result<Vec<Option<Shape>>> {
        let count = self.count_outputs()?;
        let mut shapes = vec![sized!(od_shape {}); count];
        let list: Vec<_> = shapes.iter_mut().map(ptr::from_mut).collect();
        with_inputs(inputs, |Inputs { rows, cells, .. }| {
            let (prepared, rows) = (self.prepared.as_ptr(), narrow(rows, "inputs")?);
            let (inputs, count) = (cells.as_ptr().cast(), count as i32);
            // SAFETY: the lists have those lengths, and outlive the call.
            check(unsafe { sys::od_infer(prepared, 1, inputs, rows, list.as_ptr(), count) })
        })?;
        let known = |shape: &sys::od_shape| {
            let dims = shape.dims.map(|extent| extent as usize);
            let rank = usize::try_from(shape.ndim).ok()?;
            Some(Shape::new(shape.dtype.into(), &dims[..rank]))
        };
        shapes.iter().map(|shape| known(shape).transpose()).collect()
    }

    fn key(&mut self) -> &mut Key<'a> {
        self.key.get_or_insert_with(Key::default)
    }

    fn count_outputs(&self) -> Result<usize> {
        let declared = || self.prepared.op().output_flags().count();
        Ok(narrow(self.num_outputs.unwrap_or_else(declared), "outputs")? as usize)
    }

    fn check_one_output(&self, instead: &str) -> Result<()> {
        match self.count_outputs()? {
            1 => Ok(()),
            count => {
                let name = self.prepared.op().name();
                fail!(Type, "{name}: there are {count} outputs; use {instead}")
            }
        }
    }

    fn with_batch<R>(
        &self,
        inputs: &[&dyn Batch],
        body: impl FnOnce(Inputs) -> Result<R>,
    ) -> Result<R> {
        let size = self.key.and_then(|key| key.indices).map_or(1, <[u64]>::len);
        let table = Table::new(self.prepared.op().name(), inputs, size)?;
        body(Inputs { size: table.size, rows: table.rows, cells: &table.cells })
    }

    /// Runs with no outputs given, and returns the samples of each.
    fn make(&self, inputs: Inputs) -> Result<Vec<Vec<Tensor>>> {
        let (rows, size) = (self.count_outputs()?, inputs.size);
        let mut cells = vec![ptr::null_mut(); rows * size];
        self.dispatch(inputs, Outputs { rows, cells: &mut cells }, None)?;
        Ok(take_outputs(&cells, rows))
    }

    fn dry_run(&self, inputs: Inputs) -> Result<Explanation> {
        let rows = self.count_outputs()?;
        let cells = &mut vec![ptr::null_mut(); rows * inputs.size];
        let mut explanation = ptr::null_mut();
        self.dispatch(inputs, Outputs { rows, cells }, Some(&mut explanation))?;
        // SAFETY: a dry run that succeeds has made it, and no outputs.
        Ok(unsafe { Explanation::take(explanation) })
    }

    /// With `explanation`, the run is dry.
    fn dispatch(
        &self,
        inputs: Inputs,
        outputs: Outputs,
        explanation: Option<&mut *mut sys::od_explanation>,
    ) -> Result<()> {
        let size = inputs.size;
        let key = self.key.map(|key| key.raw(self.prepared.op().name(), size)).transpose()?;
        let inherit = sys::OD_FALLBACK_INHERIT as i32;
        let options = sized!(od_run_options {
            stream: Stream::raw(self.stream),
            fallback: self.fallback.map_or(inherit, |policy| policy as i32),
            flags: if explanation.is_some() { sys::OD_RUN_DRY } else { 0 },
            key: or_null(key.as_ref()),
            explanation: explanation.map_or(ptr::null_mut(), ptr::from_mut),
        });
        // SAFETY: each table has a cell for every row and sample. What the cells point to is
        // borrowed for the call, that of outputs exclusively.
        check(unsafe {
            sys::od_run_batch(
                self.prepared.as_ptr(),
                size as i64,
                inputs.cells.as_ptr().cast(),
                narrow(inputs.rows, "inputs")?,
                outputs.cells.as_mut_ptr(),
                narrow(outputs.rows, "outputs")?,
                &options,
            )
        })
    }
}

fn with_inputs<R>(inputs: &[&dyn AsView], body: impl FnOnce(Inputs) -> Result<R>) -> Result<R> {
    let operands = inputs.iter().map(|input| Ok(input.as_view()?.0));
    with_linked(operands, |cells| body(Inputs { size: 1, rows: cells.len(), cells }))
}

/// Lends `body` the C tensor of each operand.
fn with_linked<R>(
    operands: impl ExactSizeIterator<Item = Result<Operand>>,
    body: impl FnOnce(&mut [*mut sys::od_tensor]) -> Result<R>,
) -> Result<R> {
    with_slots(operands.len(), Operand::Absent, |slots| {
        with_slots(slots.len(), ptr::null_mut(), |cells| {
            for ((slot, cell), operand) in slots.iter_mut().zip(&mut *cells).zip(operands) {
                *slot = operand?;
                *cell = slot.link();
            }
            body(cells)
        })
    })
}
