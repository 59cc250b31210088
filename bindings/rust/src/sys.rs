//! The C API and DLPack, generated from the headers, which state the contracts.

#![allow(missing_docs, nonstandard_style, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]

include!("generated.rs");
