//! Tests against the installed library. Those of `devices` need the mock backend, named by
//! OPDOCK_EXTRA_BACKEND.

#[cfg(feature = "ndarray")]
mod arrays;
mod batches;
mod calls;
mod devices;
mod dlpack;
mod graphs;
mod kernels;
mod support;
mod tensors;
