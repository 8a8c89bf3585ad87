//! Plain data that Warpsmith's host, kernels, builder and simulator agree on.
#![no_std]

mod arch;
mod fingerprint;
pub mod panic;
mod shape;
mod tensor;

pub use arch::{Arch, UnknownArch};
pub use fingerprint::Fingerprint;
pub use shape::{Bounds, Dim3, MAX_BLOCK_THREADS, WARP_SIZE};
pub use tensor::TensorLayout;
