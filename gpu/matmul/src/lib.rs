//! Matrix multiplication: `C = function(activation(alpha * A * B + beta * C + bias))`.
//!
//! Every kernel takes the same [`Job`] and differs in its [`Scheme`]: one main loop per hardware
//! generation, with tile sizes from [`tuning`]. The host plans which to launch.
//!
//! This crate has no entry points of its own. [`matmul_kernels!`] makes them.
#![no_std]

mod activation;
mod ampere;
mod combine;
mod element;
mod family;
mod hopper;
mod job;
mod matvec;
mod output;
mod patch;
pub mod planes;
mod portable;
pub mod repack;
pub mod tuning;

pub use activation::Activation;
pub use element::{Input, Real};
pub use family::{Family, Scheme, Tiling, Unit, Visitor};
pub use job::{Job, Operand};
pub use output::{Epilogue, Identity, Output};

use warpsmith_std::{Arch, arch};

/// Waits for the previous kernel, and lets the next set itself up. Every matmul kernel calls
/// this before it touches global memory, so that all can be launched to overlap.
#[inline(always)]
fn join_stream() {
    if arch().includes(Arch::Sm90) {
        warpsmith_std::hopper::wait_for_previous_kernel();
        warpsmith_std::hopper::release_next_kernel();
    }
}

/// Calls `$function::<.., A, B>` with whether each operand of `$job` is K-major.
macro_rules! for_layout {
    ($job:expr, $($function:ident)::+ [$($generic:tt)*] $arguments:tt) => {
        match ($job.a.is_k_major(), $job.b.is_k_major()) {
            (true, true) => $($function)::+::<$($generic)* true, true> $arguments,
            (true, false) => $($function)::+::<$($generic)* true, false> $arguments,
            (false, true) => $($function)::+::<$($generic)* false, true> $arguments,
            (false, false) => $($function)::+::<$($generic)* false, false> $arguments,
        }
    };
}
use for_layout;

/// Lets kernels take a `repr(C)` struct of raw pointers and numbers by reference.
macro_rules! raw_param {
    ($type:ident) => {
        // SAFETY: the struct is made of types that have one layout on every 64-bit target.
        unsafe impl warpsmith_std::param::Param for $type {
            type Raw = Self;
            const LAYOUT: warpsmith_std::Fingerprint =
                warpsmith_std::Fingerprint::of::<Self>(stringify!($type));
        }

        impl warpsmith_std::param::ByRef for $type {
            #[inline(always)]
            unsafe fn borrow(raw: &Self) -> &Self {
                raw
            }
        }
    };
}
use raw_param;
