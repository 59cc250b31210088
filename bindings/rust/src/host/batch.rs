//! The samples of one input or output.

use std::iter;
use std::ptr::NonNull;

use super::support::narrow;
use super::tensor::Tensor;
use crate::error::fail;
use crate::{sys, AsView, AsViewMut, Result, View, ViewMut};

/// The samples of one input: a `Vec`, an array or a slice of them. They have one dtype and rank,
/// and any shapes. A batch of one beside a batch of another size is shared by all samples.
pub trait Batch {
    /// Borrows each sample.
    fn views(&self) -> Result<Vec<View<'_>>>;
}

/// The samples of one output. A per-batch output has one.
pub trait BatchMut {
    /// Borrows each sample.
    fn views_mut(&mut self) -> Result<Vec<ViewMut<'_>>>;
}

macro_rules! batches {
    ($([$($parameter:tt)*] $shared:ty, $exclusive:ty;)*) => {$(
        impl<T: AsView, $($parameter)*> Batch for $shared {
            fn views(&self) -> Result<Vec<View<'_>>> {
                self.iter().map(T::as_view).collect()
            }
        }

        impl<T: AsViewMut, $($parameter)*> BatchMut for $exclusive {
            fn views_mut(&mut self) -> Result<Vec<ViewMut<'_>>> {
                self.iter_mut().map(T::as_view_mut).collect()
            }
        }
    )*};
}

batches! {
    [] Vec<T>, Vec<T>;
    [] &[T], &mut [T];
    [const N: usize] [T; N], [T; N];
}

/// The inputs of a call, and the table of them that `od_run_batch` takes.
pub(super) struct Table<'a> {
    pub(super) size: usize,
    pub(super) rows: usize,
    pub(super) cells: Vec<*mut sys::od_tensor>,
    /// What the cells point to.
    _views: Vec<Vec<View<'a>>>,
}

impl<'a> Table<'a> {
    /// `size` is that of the batch where no input tells it. `name` is for messages.
    pub(super) fn new(name: &str, inputs: &[&'a dyn Batch], size: usize) -> Result<Self> {
        let views = inputs.iter().map(|batch| batch.views());
        let mut views = views.collect::<Result<Vec<_>>>()?;
        let mut sizes = views.iter().map(Vec::len).filter(|&size| size != 1);
        let size = sizes.next().unwrap_or(size);
        if let Some(other) = sizes.find(|&other| other != size) {
            fail!(Value, "{name}: the inputs are batches of {size} and {other} samples");
        }
        narrow(size, "samples")?;
        let mut cells = Vec::new();
        for samples in &mut views {
            match samples.as_mut_slice() {
                // The runtime knows a shared input by its repeated pointer.
                [shared] => cells.extend(iter::repeat_n(shared.0.link(), size)),
                samples => cells.extend(samples.iter_mut().map(|sample| sample.0.link())),
            }
        }
        Ok(Self { size, rows: views.len(), cells, _views: views })
    }
}

/// Takes the samples of each of `rows` outputs from the cells that a call has filled.
pub(super) fn take_outputs(cells: &[*mut sys::od_tensor], rows: usize) -> Vec<Vec<Tensor>> {
    let size = cells.len().checked_div(rows).unwrap_or(0);
    let owned = |&cell| NonNull::new(cell).map(Tensor);
    let samples = |row: usize| cells[row * size..][..size].iter().filter_map(owned).collect();
    (0..rows).map(samples).collect()
}
