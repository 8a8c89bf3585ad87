//! Asynchronous copies and warp-wide tensor-core instructions. They need `arch = Sm80` or later.
//!
//! Shared addresses come from [`shared::address_of`](crate::shared::address_of). In the layouts
//! below, `g` is `lane / 4` and `q` is `lane % 4`.

use crate::{NarrowFloat, leaf};

/// Starts copying `BYTES` (4, 8 or 16) to shared memory, of which those from `valid` on are zeros.
///
/// Unless `valid` is 0, compute-sanitizer expects all `BYTES` to lie inside an allocation.
///
/// # Safety
/// Both addresses are aligned to `BYTES`, `source` is global memory with `valid <= BYTES` readable
/// bytes, and nobody touches the target until this thread's [`wait_for_copies`] covers the copy.
#[inline(always)]
#[track_caller]
pub unsafe fn copy_async<const BYTES: usize>(target: u32, source: *const u8, valid: u32) {
    const { assert!(matches!(BYTES, 4 | 8 | 16)) };
    // SAFETY: passed on to the caller.
    unsafe { leaf::ampere::copy_async::<BYTES>(target, source, valid) }
}

/// Closes the calling thread's copies so far into a group.
#[inline(always)]
#[track_caller]
pub fn commit_copies() {
    leaf::ampere::commit_copies();
}

/// Waits until all but the calling thread's newest `PENDING` groups of copies are done.
#[inline(always)]
#[track_caller]
pub fn wait_for_copies<const PENDING: usize>() {
    leaf::ampere::wait_for_copies::<PENDING>();
}

/// Loads four 8x8 tiles of 16-bit values (`ldmatrix`). Lane `8j + r` names row `r` of tile `j`.
///
/// Register `j` gets row `g`, columns `2q` and `2q + 1` of tile `j`, or of its transpose.
///
/// # Safety
/// The whole warp calls this together, each lane with a 16-byte-aligned row that nobody writes now.
#[inline(always)]
#[track_caller]
pub unsafe fn load_tiles<const TRANSPOSED: bool>(row: u32) -> [u32; 4] {
    // SAFETY: passed on to the caller.
    unsafe { leaf::ampere::load_tiles::<TRANSPOSED>(row) }
}

/// Adds the product of a 16x16 and a 16x8 matrix of `T` to `sums` (`mma.sync.m16n8k16`).
///
/// `a[r]` holds row `g + 8 * (r % 2)` at k = `2q + 8 * (r / 2)` and the next k. `b[r]` holds
/// column `g` at k = `2q + 8r` and the next. `sums[i]` is row `g + 8 * (i / 2)`, column `2q + i % 2`.
///
/// # Safety
/// The whole warp calls this together.
#[inline(always)]
#[track_caller]
pub unsafe fn multiply<T: NarrowFloat>(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    // SAFETY: passed on to the caller.
    unsafe { leaf::ampere::multiply::<T>(sums, a, b) }
}

/// Adds the product of a 16x8 and an 8x8 `f64` matrix to `sums`, rounding like FMAs in k order.
/// It needs `arch = Sm90`.
///
/// `a[r]` is row `g + 8 * (r % 2)` at k = `q + 4 * (r / 2)`, `b[r]` is column `g` at k = `q + 4r`,
/// and `sums` is laid out as for [`multiply`].
///
/// # Safety
/// The whole warp calls this together.
#[inline(always)]
#[track_caller]
pub unsafe fn multiply_f64(sums: &mut [f64; 4], a: [f64; 4], b: [f64; 2]) {
    // SAFETY: passed on to the caller.
    unsafe { leaf::ampere::multiply_f64(sums, a, b) }
}
