//! Calls that `warpsmith-build` finds in the LLVM IR and replaces. Their arguments are literals.

use crate::{Bounds, Dim3, thread};
use core::hint::assert_unchecked;

#[cfg(target_arch = "nvptx64")]
pub use crate::leaf::print::print;

#[cfg(target_arch = "nvptx64")]
unsafe extern "C" {
    pub safe fn __warpsmith_arch() -> u32;
    pub safe fn __warpsmith_unroll(count: u32);
    pub(crate) safe fn __warpsmith_static_shared(size: usize, align: usize) -> *mut u8;
    pub safe fn __warpsmith_dynamic_shared() -> *mut u8;
    pub fn __warpsmith_slot(size: usize, align: usize);
    pub fn __warpsmith_entry(
        block_x: u32,
        block_y: u32,
        block_z: u32,
        max_threads: u32,
        min_blocks: u32,
        cluster: u32,
        arch: u32,
        layout: u64,
    );
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
pub fn __warpsmith_unroll(_count: u32) {}

pub const fn block_or_zeros(bounds: Bounds) -> Dim3 {
    if let Some(block) = bounds.block { block } else { Dim3::new(0, 0, 0) }
}

pub const fn slot_of<T: Copy>() -> core::alloc::Layout {
    core::alloc::Layout::new::<T>()
}

/// Lets the optimiser fold a declared block size into index arithmetic.
///
/// # Safety
/// The launch respects `bounds`.
#[inline(always)]
pub unsafe fn assume_block(bounds: Bounds) {
    let Some(block) = bounds.block else { return };
    let (size, index) = (thread::block_dim(), thread::thread_idx());
    // SAFETY: passed on to the caller.
    let assume = |size, index, declared| unsafe {
        assert_unchecked(size == declared);
        assert_unchecked(index < declared);
    };
    assume(size.x, index.x, block.x);
    assume(size.y, index.y, block.y);
    assume(size.z, index.z, block.z);
}

/// Declares the calling function an entry point with these bounds, fingerprint and slots.
///
/// It needs an `unsafe` block, in a function that takes one pointer for each slot.
#[doc(hidden)]
#[macro_export]
macro_rules! declare_entry {
    ($bounds:expr, $layout:expr, $($slot:expr),*) => {
        $crate::marker::__warpsmith_entry(
            const { $crate::marker::block_or_zeros($bounds).x },
            const { $crate::marker::block_or_zeros($bounds).y },
            const { $crate::marker::block_or_zeros($bounds).z },
            const { $bounds.max_threads },
            const { $bounds.min_blocks },
            const { $bounds.cluster },
            const { $bounds.arch as u32 },
            const { $layout.0 },
        );
        $($crate::marker::__warpsmith_slot(const { $slot.size() }, const { $slot.align() });)*
        // The entry point requires this block size, and the driver refuses any other.
        $crate::marker::assume_block($bounds);
    };
}

/// Unrolls a `for` loop completely, or fails the build.
///
/// An array stays in registers only if every index into it is a constant, which needs its loops
/// unrolled. `unroll!(4, for ..)` unrolls by a factor instead, and `unroll!(1, for ..)` not at all.
///
/// ```
/// let mut squares = [0; 8];
/// warpsmith_std::unroll!(for index in 0..8 {
///     squares[index] = index * index;
/// });
/// assert_eq!(squares[7], 49);
/// ```
#[macro_export]
macro_rules! unroll {
    (for $item:pat in $($range_and_body:tt)+) => {
        $crate::unroll!(@split 0, $item, [] $($range_and_body)+)
    };
    (@split $count:expr, $item:pat, [$($range:tt)+] $body:block) => {
        #[allow(clippy::needless_range_loop)]
        for $item in $($range)+ {
            $body
            $crate::marker::__warpsmith_unroll(const { $count });
        }
    };
    (@split $count:expr, $item:pat, [$($range:tt)*] $next:tt $($rest:tt)+) => {
        $crate::unroll!(@split $count, $item, [$($range)* $next] $($rest)+)
    };
    ($count:expr, for $item:pat in $($range_and_body:tt)+) => {
        $crate::unroll!(@split $count, $item, [] $($range_and_body)+)
    };
}
