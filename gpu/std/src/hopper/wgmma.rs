//! Asynchronous multiplies by a warpgroup: four adjacent warps, the first a multiple of 4.
//!
//! All 128 threads must reach each call together. A multiply adds the product of a 64x16 tile of
//! A and a 16xN tile of B to N / 2 registers in each thread. In warp `w`, with `g = lane / 4` and
//! `q = lane % 4`, register `i` is row `16w + g + 8 * (i / 2 % 2)`, column `8 * (i / 4) + 2q + i % 2`.

use super::tma::ROW_BYTES;
use crate::{NarrowFloat, leaf};
use core::marker::PhantomData;

/// Threads in a warpgroup.
pub const THREADS: u32 = 128;
/// Rows of A and of the result in one multiply.
pub const ROWS: u32 = 64;
/// The length along k of one multiply.
pub const DEPTH: u32 = 16;

/// An operand in shared memory, in the swizzled 128-byte rows that TMA writes.
///
/// With `K_MAJOR` a row holds 64 values along k. Otherwise it holds 64 along m or n, and the next
/// 64 are in another box.
#[derive(Clone, Copy)]
pub struct Operand<T, const K_MAJOR: bool> {
    descriptor: u64,
    element: PhantomData<T>,
}

impl<T: NarrowFloat, const K_MAJOR: bool> Operand<T, K_MAJOR> {
    /// The tile at a 1024-byte-aligned shared `address`. `box_bytes` is the distance between boxes
    /// along m or n, which only matters without `K_MAJOR`.
    #[inline(always)]
    pub fn new(address: u32, box_bytes: u32) -> Self {
        const SWIZZLE_128_BYTES: u64 = 1 << 62;
        let field = |bytes: u32| u64::from(bytes >> 4 & 0x3fff);
        let leading = if K_MAJOR { 1 } else { field(box_bytes) };
        let descriptor = field(address) | leading << 16 | field(8 * ROW_BYTES) << 32;
        Self { descriptor: descriptor | SWIZZLE_128_BYTES, element: PhantomData }
    }

    /// The same tile, `bytes` further on in shared memory. `bytes` is a multiple of 16.
    #[inline(always)]
    pub fn offset(self, bytes: u32) -> Self {
        let low = (self.descriptor as u32).wrapping_add(bytes >> 4);
        Self { descriptor: self.descriptor & !u64::from(u32::MAX) | u64::from(low), ..self }
    }

    /// The tile `steps` multiplies further along k.
    #[inline(always)]
    pub fn step(self, steps: u32) -> Self {
        self.offset(steps * DEPTH * if K_MAJOR { size_of::<T>() as u32 } else { ROW_BYTES })
    }
}

/// Starts `sums = a * b`, or `sums += a * b` if `accumulate`. N is twice `REGISTERS`, and one of
/// 8, 16, 32, 64, 96, 128, 192 and 256.
///
/// # Safety
/// [`fence`] came after any other access to `sums`. Neither `sums` nor the operands are touched,
/// except by further multiplies of this shape, until a [`wait`] and [`settle`] cover this one.
#[inline(always)]
#[track_caller]
pub unsafe fn multiply<T: NarrowFloat, const REGISTERS: usize, const A: bool, const B: bool>(
    sums: &mut [f32; REGISTERS],
    a: Operand<T, A>,
    b: Operand<T, B>,
    accumulate: bool,
) {
    const { assert!(matches!(2 * REGISTERS, 8 | 16 | 32 | 64 | 96 | 128 | 192 | 256)) };
    // SAFETY: passed on to the caller.
    unsafe {
        leaf::wgmma::multiply::<T, REGISTERS, A, B>(sums, a.descriptor, b.descriptor, accumulate)
    }
}

/// Orders earlier accesses to registers before the multiplies that follow.
///
/// # Safety
/// The whole warpgroup calls this together.
#[inline(always)]
#[track_caller]
pub unsafe fn fence() {
    // SAFETY: passed on to the caller.
    unsafe { leaf::wgmma::fence() }
}

/// Closes the multiplies so far into a group.
///
/// # Safety
/// The whole warpgroup calls this together.
#[inline(always)]
#[track_caller]
pub unsafe fn commit() {
    // SAFETY: passed on to the caller.
    unsafe { leaf::wgmma::commit() }
}

/// Waits until all but the newest `PENDING` groups are done.
///
/// # Safety
/// The whole warpgroup calls this together.
#[inline(always)]
#[track_caller]
pub unsafe fn wait<const PENDING: usize>() {
    // SAFETY: passed on to the caller.
    unsafe { leaf::wgmma::wait::<PENDING>() }
}

/// Keeps the compiler from moving accesses to `sums` across this point. Call it after [`wait`].
#[inline(always)]
#[track_caller]
pub fn settle<const REGISTERS: usize>(sums: &mut [f32; REGISTERS]) {
    leaf::wgmma::settle(sums);
}

/// Lowers each thread's registers to `COUNT`, a multiple of 8 from 24 up, freeing them for others.
///
/// # Safety
/// The whole warpgroup calls this together, in a kernel that declares `block` and `min_blocks`.
#[inline(always)]
pub unsafe fn shrink_registers<const COUNT: u32>() {
    // SAFETY: passed on to the caller.
    unsafe { leaf::wgmma::shrink_registers::<COUNT>() }
}

/// Raises each thread's registers to `COUNT`, a multiple of 8 up to 256, once others freed them.
///
/// # Safety
/// As for [`shrink_registers`].
#[inline(always)]
pub unsafe fn grow_registers<const COUNT: u32>() {
    // SAFETY: passed on to the caller.
    unsafe { leaf::wgmma::grow_registers::<COUNT>() }
}
