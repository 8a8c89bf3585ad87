//! Instructions for single passes over global memory.

use crate::{Arch, arch};
use core::arch::asm;

/// The larger value, or NaN if either is one, where one instruction gives it.
#[inline(always)]
pub fn maximum(a: f32, b: f32) -> Option<f32> {
    arch().includes(Arch::Sm80).then(|| {
        let larger;
        // SAFETY: arithmetic between registers.
        unsafe {
            asm!("max.NaN.f32 {}, {}, {};", out(reg32) larger, in(reg32) a, in(reg32) b, options(pure, nomem, nostack))
        };
        larger
    })
}

/// Keeps the compiler from moving earlier loads down to their uses, where they would run in turn.
#[inline(always)]
pub fn issue_loads() {
    // SAFETY: emits nothing.
    unsafe { asm!("", options(nostack)) }
}

/// Keeps ptxas too from moving them, which it does into a branch that holds a load's only use.
#[inline(always)]
pub fn pin_loads() {
    // Older targets have too few registers to spare.
    if !arch().includes(Arch::Sm90) {
        return issue_loads();
    }
    let lanes_here;
    // SAFETY: only writes a register.
    unsafe { asm!("activemask.b32 {};", out(reg32) lanes_here, options(nomem, nostack)) };
    super::warp::sync(lanes_here);
}

/// The same value, which the compiler can no longer relate to any other.
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    let copy;
    // SAFETY: a register move.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) value, options(nomem, nostack)) };
    copy
}

#[inline(always)]
pub unsafe fn prefetch(start: *const u8, bytes: u32) {
    if arch().includes(Arch::Sm90) {
        // SAFETY: the caller vouches for the range, and nothing in it changes.
        unsafe {
            asm!("cp.async.bulk.prefetch.L2.global [{}], {};", in(reg64) start, in(reg32) bytes, options(nostack))
        }
    }
}
