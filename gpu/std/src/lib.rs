//! The device library: what a GPU kernel written in `no_std` Rust can call.
//!
//! A kernel crate is compiled twice. `warpsmith-build` turns it into PTX, and the host links it
//! as an ordinary dependency, which gives it typed launches and lets the simulator run the same
//! source. Only the private `leaf` module differs between the two.
//!
//! ```
//! use warpsmith_std::prelude::*;
//!
//! #[kernel]
//! pub fn saxpy(a: f32, x: &[f32], y: &mut Out<f32>) {
//!     for (index, y) in y.iter_mut() {
//!         *y += a * x[index];
//!     }
//! }
//! ```
#![no_std]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, core_intrinsics, link_llvm_intrinsics, repr_simd)
)]

extern crate alloc;
extern crate self as warpsmith_std;
#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod ampere;
pub mod atomic;
pub mod block;
#[cfg(not(target_arch = "nvptx64"))]
pub mod call;
mod device_copy;
pub mod fuse;
#[cfg(feature = "glam")]
mod glam_types;
pub mod hopper;
mod kernel;
mod leaf;
#[doc(hidden)]
pub mod marker;
pub mod math;
pub mod memory;
mod narrow_float;
pub mod number;
mod output;
#[cfg(target_arch = "nvptx64")]
mod panic;
pub mod param;
#[cfg(target_arch = "nvptx64")]
mod runtime;
pub mod shared;
pub mod thread;
pub mod warp;

pub use device_copy::DeviceCopy;
#[cfg(feature = "glam")]
pub use glam;
pub use half::{self, bf16, f16};
pub use math::GpuFloat;
pub use param::ByValue;
// Being `std`'s own, these do not clash with it in a crate that has it.
pub use core::{assert_eq, assert_ne};
pub use kernel::{Instance, Kernel, arch};
pub use narrow_float::NarrowFloat;
pub use output::{Out, Out2d, Sink, Tile, Tiles};
#[cfg(not(target_arch = "nvptx64"))]
pub use std::{print, println};
pub use warpsmith_abi::{Arch, Bounds, Dim3, Fingerprint, WARP_SIZE};
pub use warpsmith_macros::{ByValue, DeviceCopy, address_space};

/// Where Rust-CUDA keeps [`GpuFloat`].
pub mod float {
    pub use crate::GpuFloat;
}

/// Makes a function a GPU kernel.
///
/// On the host the name becomes a function that takes buffers where the kernel takes slices and
/// outputs, and returns a call to launch. It is `unsafe` if the kernel is.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 256`, `block = (16, 16)` | the only block size that launches accept, and their default |
/// | `max_threads = 512` | the largest block, when the size is free |
/// | `min_blocks = 2` | blocks that must fit on a multiprocessor; caps registers |
/// | `cluster = 2` | blocks in a cluster, along x; needs `arch = Sm90` or later |
/// | `shared_bytes = N` | dynamic shared memory that every launch gets at least |
/// | `arch = Sm80` | the oldest [`Arch`] that the kernel is built for |
/// | `instances(f32, <f64, 4>)` | the generic arguments to build the kernel for |
///
/// The numbers are constant expressions and may use the kernel's generic parameters.
pub use warpsmith_macros::kernel;

/// What most kernels need.
pub mod prelude {
    pub use crate::{
        ByValue, DeviceCopy, Out, Out2d, Sink, Tiles,
        atomic::Atomic,
        bf16, block, f16,
        fuse::{Source, Total},
        kernel,
        math::{self, GpuFloat},
        print, println, shared,
        shared::Shared,
        thread, unroll, warp,
    };
    pub use alloc::{
        borrow::ToOwned,
        boxed::Box,
        format,
        rc::Rc,
        string::{String, ToString},
        vec::Vec,
    };
}
