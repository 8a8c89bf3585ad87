//! The traits that `#[kernel]` implements.

use crate::{Arch, Bounds, Fingerprint, leaf};
use core::alloc::Layout;

/// A kernel, with its generic arguments filled in.
///
/// # Safety
/// Only `#[kernel]` may implement this.
pub unsafe trait Kernel {
    /// What the kernel asks of every launch.
    const BOUNDS: Bounds;
    /// A hash of the kernel's module and its parameters' layouts.
    const LAYOUT: Fingerprint;
    /// The size and alignment of each PTX parameter.
    const SLOTS: &'static [Layout];

    /// Runs the kernel as the calling thread.
    ///
    /// # Safety
    /// `slots` points to one pointer per slot, as a `Call` of this kernel packed them, and the
    /// launch respects [`Self::BOUNDS`].
    unsafe fn run(slots: *const *const u8);
}

/// A kernel that has a PTX entry point.
///
/// # Safety
/// Only `#[kernel]` may implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not among the instances that are built for the GPU",
    note = "add its generic arguments to `#[kernel(instances(..))]`"
)]
pub unsafe trait Instance: Kernel {
    /// The entry point's name, such as `fill_f32`.
    const NAME: &'static str;
}

/// The target that the running kernel was built for. Branches on it cost nothing on the GPU.
#[inline(always)]
pub fn arch() -> Arch {
    leaf::thread::arch()
}
