//! Warpgroup multiplies and register reallocation.

use crate::{NarrowFloat, unroll};
use core::arch::asm;
use seq_macro::seq;

#[inline(always)]
pub unsafe fn multiply<T: NarrowFloat, const REGISTERS: usize, const A: bool, const B: bool>(
    sums: &mut [f32; REGISTERS],
    a: u64,
    b: u64,
    accumulate: bool,
) {
    let sums = sums.as_mut_ptr();
    macro_rules! instruction {
        ($columns:literal, $registers:literal, $type:literal) => {
            seq!(I in 1..$registers {
                // SAFETY: passed on to the caller.
                unsafe {
                    asm!(
                        concat!(
                            "{{ .reg .pred p; setp.ne.b32 p, {accumulate}, 0; ",
                            "wgmma.mma_async.sync.aligned.m64n", $columns, "k16.f32", $type, $type,
                            " {{{}", #(", {", I, "}",)* "}}, {a}, {b}, p, 1, 1, {a_transposed}, {b_transposed}; }}",
                        ),
                        inout(reg32) *sums.add(0),
                        #(inout(reg32) *sums.add(I),)*
                        a = in(reg64) a,
                        b = in(reg64) b,
                        accumulate = in(reg32) u32::from(accumulate),
                        a_transposed = const !A as u32,
                        b_transposed = const !B as u32,
                        options(nostack),
                    )
                }
            })
        };
    }
    macro_rules! shapes {
        ($($columns:literal / $registers:literal),*) => {$(
            if const { REGISTERS == $registers && T::IS_BF16 } {
                instruction!($columns, $registers, ".bf16");
            } else if const { REGISTERS == $registers } {
                instruction!($columns, $registers, ".f16");
            }
        )*};
    }
    shapes!(8 / 4, 16 / 8, 32 / 16, 64 / 32, 96 / 48, 128 / 64, 192 / 96, 256 / 128);
}

#[inline(always)]
pub unsafe fn fence() {
    // SAFETY: passed on to the caller.
    unsafe { asm!("wgmma.fence.sync.aligned;", options(nostack)) }
}

#[inline(always)]
pub unsafe fn commit() {
    // SAFETY: passed on to the caller.
    unsafe { asm!("wgmma.commit_group.sync.aligned;", options(nostack)) }
}

#[inline(always)]
pub unsafe fn wait<const PENDING: usize>() {
    // SAFETY: passed on to the caller.
    unsafe { asm!("wgmma.wait_group.sync.aligned {};", const PENDING, options(nostack)) }
}

#[inline(always)]
pub fn settle<const REGISTERS: usize>(sums: &mut [f32; REGISTERS]) {
    unroll!(for index in 0..REGISTERS {
        // SAFETY: emits nothing.
        unsafe { asm!("/* {} */", inout(reg32) sums[index], options(nostack, nomem)) };
    });
}

#[inline(always)]
pub unsafe fn shrink_registers<const COUNT: u32>() {
    // SAFETY: passed on to the caller.
    unsafe { asm!("setmaxnreg.dec.sync.aligned.u32 {};", const COUNT, options(nostack)) }
}

#[inline(always)]
pub unsafe fn grow_registers<const COUNT: u32>() {
    // SAFETY: passed on to the caller.
    unsafe { asm!("setmaxnreg.inc.sync.aligned.u32 {};", const COUNT, options(nostack)) }
}
