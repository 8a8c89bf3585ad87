//! A model of warpgroup multiplies. A multiply completes at once.

use super::{
    ampere::group_and_place,
    memory::shared_pointer,
    tensor_core::{Factor, dot_add},
    warp::sync,
};
use crate::{
    NarrowFloat,
    hopper::tma::{ROW_BYTES, swizzle},
    warp,
};

/// The 16 values along k of row or column `line` of an operand.
#[track_caller]
unsafe fn read_line<T: NarrowFloat>(descriptor: u64, k_major: bool, line: u32) -> [Factor; 16] {
    let [start, leading, stride] = [0, 16, 32].map(|bit| (descriptor >> bit & 0x3fff) as u32 * 16);
    core::array::from_fn(|k| {
        let k = k as u32;
        let offset = match k_major {
            true => line / 8 * stride + line % 8 * ROW_BYTES + 2 * k,
            false => line / 64 * leading + k / 8 * stride + k % 8 * ROW_BYTES + line % 64 * 2,
        };
        // SAFETY: passed on to the caller.
        Factor::decode::<T>(unsafe { shared_pointer::<u16>(swizzle(start + offset)).read() })
    })
}

#[track_caller]
pub unsafe fn multiply<T: NarrowFloat, const REGISTERS: usize, const A: bool, const B: bool>(
    sums: &mut [f32; REGISTERS],
    a: u64,
    b: u64,
    accumulate: bool,
) {
    let (g, q) = group_and_place();
    let first_row = warp::index() % 4 * 16 + g as u32;
    // SAFETY: passed on to the caller.
    let rows = [first_row, first_row + 8].map(|row| unsafe { read_line::<T>(a, A, row) });
    for pair in 0..REGISTERS / 2 {
        // SAFETY: passed on to the caller.
        let column = unsafe { read_line::<T>(b, B, (pair / 2 * 8 + 2 * q + pair % 2) as u32) };
        for (half, row) in rows.iter().enumerate() {
            let sum = &mut sums[pair / 2 * 4 + 2 * half + pair % 2];
            *sum = dot_add(if accumulate { *sum } else { 0.0 }, row, &column);
        }
    }
}

pub unsafe fn fence() {}

pub unsafe fn commit() {}

/// Once one lane is past the wait, its whole warp has read the operands.
#[track_caller]
pub unsafe fn wait<const PENDING: usize>() {
    sync(u32::MAX);
}

pub fn settle<const REGISTERS: usize>(_: &mut [f32; REGISTERS]) {}

pub unsafe fn shrink_registers<const COUNT: u32>() {}

pub unsafe fn grow_registers<const COUNT: u32>() {}
