//! What a host needs, over `opdock.h`.

#[cfg(feature = "ndarray")]
mod arrays;
mod batch;
mod description;
mod device;
mod dlpack;
mod explanation;
mod graph;
mod key;
mod op;
mod plugins;
mod run;
mod settings;
mod stream;
mod support;
mod tensor;
mod view;

pub use batch::{Batch, BatchMut};
pub use description::{ArgInfo, AttrInfo, ExampleInfo, KernelInfo, OpInfo};
pub use device::{devices, Device, DeviceInfo};
pub use explanation::{CopyNote, Explanation, KernelChoice};
pub use graph::{Graph, GraphRun};
pub use op::{ops, Op, Prepared};
pub use plugins::{init, plugins, Plugin, PluginInfo};
pub use run::Run;
pub use settings::{
    clear_log, fallback, num_threads, set_fallback, set_log, set_num_threads, version, Fallback,
    Level,
};
pub use stream::Stream;
pub use tensor::Tensor;
pub use view::{AsView, AsViewMut, View, ViewMut};
