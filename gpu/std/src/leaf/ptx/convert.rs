//! Conversions of 16-bit floats.

use crate::{Arch, arch, bf16, f16};
use core::{arch::asm, mem::transmute};

#[inline(always)]
pub fn f16_to_f32(value: f16) -> f32 {
    let wide;
    // SAFETY: a conversion between registers.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) value.to_bits(), options(pure, nomem, nostack))
    };
    wide
}

/// The instruction puts its first operand in the high half.
macro_rules! convert_pair {
    ($opcode:literal, $values:ident, $narrow:ty) => {{
        let pair: u32;
        // SAFETY: a conversion between registers, and any 32 bits are two 16-bit floats.
        unsafe {
            asm!(concat!($opcode, " {}, {}, {};"), out(reg32) pair, in(reg32) $values[1],
                in(reg32) $values[0], options(pure, nomem, nostack));
            transmute::<u32, [$narrow; 2]>(pair)
        }
    }};
}

#[inline(always)]
pub fn f32_to_f16(values: [f32; 2]) -> [f16; 2] {
    if arch().includes(Arch::Sm80) {
        return convert_pair!("cvt.rn.f16x2.f32", values, f16);
    }
    values.map(|value| {
        let bits;
        // SAFETY: a conversion between registers.
        unsafe { asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack)) };
        f16::from_bits(bits)
    })
}

#[inline(always)]
pub fn f32_to_bf16(values: [f32; 2]) -> [bf16; 2] {
    if arch().includes(Arch::Sm80) {
        return convert_pair!("cvt.rn.bf16x2.f32", values, bf16);
    }
    values.map(bf16::from_f32)
}
