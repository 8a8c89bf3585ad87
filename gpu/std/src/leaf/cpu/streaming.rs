//! Instructions for single passes over global memory.

use crate::{Arch, arch};

#[inline]
pub fn maximum(a: f32, b: f32) -> Option<f32> {
    // As the instruction does, it ranks +0 above -0.
    let larger = if a.total_cmp(&b).is_lt() { b } else { a };
    arch().includes(Arch::Sm80).then_some(if a.is_nan() || b.is_nan() { f32::NAN } else { larger })
}

#[inline(always)]
pub fn issue_loads() {}

#[inline(always)]
pub fn pin_loads() {}

#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    value
}

#[inline]
#[track_caller]
pub unsafe fn prefetch(start: *const u8, bytes: u32) {
    assert!((start.addr() | bytes as usize).is_multiple_of(16), "a prefetch is whole packs");
}
