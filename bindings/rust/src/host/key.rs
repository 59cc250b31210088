//! What fixes the random values of a call.

use std::ptr;

use crate::error::fail;
use crate::ffi::sized;
use crate::{sys, Result};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Key<'a> {
    pub(super) seed: u64,
    pub(super) epoch: u32,
    pub(super) node: u32,
    pub(super) indices: Option<&'a [u64]>,
}

impl Key<'_> {
    /// For a batch of that size. It points to the indices; `name` is for messages.
    pub(super) fn raw(self, name: &str, size: usize) -> Result<sys::od_random_key> {
        let Self { seed, epoch, node, indices } = self;
        if let Some(count) = indices.map(<[u64]>::len).filter(|&count| count != size) {
            fail!(Value, "{name}: there are {count} indices for {size} samples");
        }
        let indices = indices.map_or(ptr::null(), <[u64]>::as_ptr);
        Ok(sized!(od_random_key { seed, epoch, node, indices }))
    }
}
