//! Conversions of 16-bit floats.

use crate::{bf16, f16};

#[inline]
pub fn f16_to_f32(value: f16) -> f32 {
    value.to_f32()
}

#[inline]
pub fn f32_to_f16(values: [f32; 2]) -> [f16; 2] {
    values.map(f16::from_f32)
}

#[inline]
pub fn f32_to_bf16(values: [f32; 2]) -> [bf16; 2] {
    values.map(bf16::from_f32)
}
