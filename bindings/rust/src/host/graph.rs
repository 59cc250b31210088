//! Opening and running saved graphs.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{self, NonNull};

use super::batch::{take_outputs, Table};
use super::description::arg;
use super::key::Key;
use super::support::{check, list, map_list, narrow, or_null, receive, text};
use crate::error::fail;
use crate::ffi::{c_string, sized};
use crate::{sys, ArgInfo, AsView, Batch, Device, Fallback, Result, Stream, Tensor};

/// Operators joined into one function. It never changes, and keeps its operators loaded.
#[derive(Debug)]
pub struct Graph(NonNull<sys::od_graph>);

// SAFETY: any thread may use the handle, and many at once.
unsafe impl Send for Graph {}
// SAFETY: as above.
unsafe impl Sync for Graph {}

impl Graph {
    /// Opens a saved graph. The plugins of its operators must have been loaded.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = c_string(path.as_ref().as_os_str().as_bytes())?;
        // SAFETY: the path outlives the call.
        receive(|made| unsafe { sys::od_graph_load(path.as_ptr(), made) }).map(Self)
    }

    /// The same from a file's content, such as that of `include_bytes!`.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        let json = json.as_ref();
        // SAFETY: the bytes outlive the call.
        receive(|made| unsafe { sys::od_graph_from_json(json.as_ptr().cast(), json.len(), made) })
            .map(Self)
    }

    /// Describes its inputs.
    pub fn inputs(&self) -> Vec<ArgInfo> {
        // SAFETY: the runtime made the descriptor.
        unsafe { map_list(self.desc().inputs, |input| arg(input)) }
    }

    /// Describes its outputs.
    pub fn outputs(&self) -> Vec<ArgInfo> {
        // SAFETY: the runtime made the descriptor.
        unsafe { map_list(self.desc().outputs, |output| arg(output)) }
    }

    /// Says how a run on `device` would go with inputs from the host: a line for each step.
    pub fn explain(&self, device: Device) -> Result<String> {
        let (graph, device) = (self.0.as_ptr(), device.into());
        let options = sized!(od_graph_options { device: &device });
        // SAFETY: the plan is read before it is released.
        unsafe {
            let plan =
                receive(|made| sys::od_graph_explain(graph, ptr::null(), 0, &options, made))?;
            let lines = text(plan.as_ref().text);
            sys::od_graph_plan_release(plan.as_ptr());
            Ok(lines)
        }
    }

    /// Starts a run that has options.
    pub fn call(&self) -> GraphRun<'_> {
        GraphRun { graph: self, device: None, stream: None, fallback: None, key: None }
    }

    /// [`GraphRun::run`] with no options.
    pub fn run(&self, inputs: &[&dyn AsView]) -> Result<Tensor> {
        self.call().run(inputs)
    }

    /// The C handle, which stays this one's.
    pub fn as_ptr(&self) -> *mut sys::od_graph {
        self.0.as_ptr()
    }

    fn desc(&self) -> &sys::od_op_desc {
        // SAFETY: the descriptor lasts as long as the graph.
        unsafe { &*sys::od_graph_describe(self.0.as_ptr()) }
    }

    fn count_outputs(&self) -> usize {
        // SAFETY: the runtime made the descriptor.
        unsafe { list(self.desc().outputs) }.count()
    }
}

impl Clone for Graph {
    fn clone(&self) -> Self {
        // SAFETY: this is a reference to it.
        unsafe { sys::od_graph_retain(self.0.as_ptr()) };
        Self(self.0)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this reference is not used again.
        unsafe { sys::od_graph_release(self.0.as_ptr()) }
    }
}

/// A graph with the options of a run, from [`Graph::call`]. Each input may be on any device.
#[derive(Clone, Copy, Debug)]
#[must_use = "it does nothing until it is run"]
pub struct GraphRun<'a> {
    graph: &'a Graph,
    device: Option<Device>,
    stream: Option<&'a Stream>,
    fallback: Option<Fallback>,
    key: Option<Key<'a>>,
}

impl<'a> GraphRun<'a> {
    /// Runs there, instead of where the inputs lie.
    pub fn device(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Queues the work on its device on `stream`, instead of the default one.
    pub fn stream(self, stream: &'a Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// Sets the policy of this run, instead of the thread's.
    pub fn fallback(self, policy: Fallback) -> Self {
        Self { fallback: Some(policy), ..self }
    }

    /// Fixes the random values: a sample draws from the seed, the epoch and its index alone. With
    /// none of those set, each run draws other values.
    pub fn seed(self, seed: u64) -> Self {
        Self { key: Some(Key { seed, ..self.key.unwrap_or_default() }), ..self }
    }

    /// Sets the epoch of the random values.
    pub fn epoch(self, epoch: u32) -> Self {
        Self { key: Some(Key { epoch, ..self.key.unwrap_or_default() }), ..self }
    }

    /// Gives each sample's index for its random values, instead of its place in the batch.
    pub fn indices(self, indices: &'a [u64]) -> Self {
        Self { key: Some(Key { indices: Some(indices), ..self.key.unwrap_or_default() }), ..self }
    }

    /// Runs a graph with one output, and returns that.
    pub fn run(&self, inputs: &[&dyn AsView]) -> Result<Tensor> {
        self.check_one_output("run_all")?;
        Ok(self.run_all(inputs)?.swap_remove(0))
    }

    /// Returns every output.
    pub fn run_all(&self, inputs: &[&dyn AsView]) -> Result<Vec<Tensor>> {
        let batches: Vec<_> = inputs.iter().map(|&input| [input]).collect();
        let batches: Vec<_> = batches.iter().map(|batch| batch as &dyn Batch).collect();
        Ok(self.dispatch(&Table::new("graph", &batches, 1)?)?.into_iter().flatten().collect())
    }

    /// Runs a batch through a graph with one output, and returns that of each sample, or the one of
    /// a per-batch output.
    pub fn run_batch(&self, inputs: &[&dyn Batch]) -> Result<Vec<Tensor>> {
        self.check_one_output("run_batch_all")?;
        Ok(self.run_batch_all(inputs)?.swap_remove(0))
    }

    /// Returns the samples of every output.
    pub fn run_batch_all(&self, inputs: &[&dyn Batch]) -> Result<Vec<Vec<Tensor>>> {
        let size = self.key.and_then(|key| key.indices).map_or(1, <[u64]>::len);
        self.dispatch(&Table::new("graph", inputs, size)?)
    }

    fn check_one_output(&self, instead: &str) -> Result<()> {
        match self.graph.count_outputs() {
            1 => Ok(()),
            count => fail!(Type, "graph: there are {count} outputs; use {instead}"),
        }
    }

    fn dispatch(&self, inputs: &Table) -> Result<Vec<Vec<Tensor>>> {
        let key = self.key.map(|key| key.raw("graph", inputs.size)).transpose()?;
        let device = self.device.map(Into::into);
        let inherit = sys::OD_FALLBACK_INHERIT as i32;
        let options = sized!(od_graph_options {
            device: or_null(device.as_ref()),
            stream: Stream::raw(self.stream),
            key: or_null(key.as_ref()),
            fallback: self.fallback.map_or(inherit, |policy| policy as i32),
        });
        let rows = self.graph.count_outputs();
        let mut cells = vec![ptr::null_mut(); rows * inputs.size];
        // SAFETY: each table has a cell for every row and sample, and the inputs are borrowed.
        check(unsafe {
            sys::od_graph_run(
                self.graph.as_ptr(),
                inputs.size as i64,
                inputs.cells.as_ptr().cast(),
                narrow(inputs.rows, "inputs")?,
                cells.as_mut_ptr(),
                narrow(rows, "outputs")?,
                &options,
            )
        })?;
        Ok(take_outputs(&cells, rows))
    }
}
