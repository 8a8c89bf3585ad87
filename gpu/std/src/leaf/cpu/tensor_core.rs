//! The arithmetic of an H100 tensor core, after Khattak and Mikaitis's model.

use crate::{NarrowFloat, bf16, f16};

/// Bits kept below the largest term's leading bit: an `f32`'s 23 and two more.
const KEPT_BITS: i32 = 25;

/// A 16-bit operand with the exponent that its encoding carries.
#[derive(Clone, Copy)]
pub struct Factor {
    value: f64,
    exponent: i32,
}

impl Factor {
    pub fn decode<T: NarrowFloat>(bits: u16) -> Self {
        let (value, lowest) = match T::IS_BF16 {
            true => (bf16::from_bits(bits).widen(), -126),
            false => (f16::from_bits(bits).widen(), -14),
        };
        Self::new(value, lowest)
    }

    fn new(value: f32, lowest_exponent: i32) -> Self {
        let exponent = ((value.to_bits() >> 23 & 0xff) as i32 - 127).max(lowest_exponent);
        // A zero takes no part in the alignment.
        Self { value: value.into(), exponent: if value == 0.0 { -400 } else { exponent } }
    }
}

/// `sum + a . b`: all terms are aligned to the largest and chopped, and the total is truncated.
pub fn dot_add(sum: f32, a: &[Factor; 16], b: &[Factor; 16]) -> f32 {
    let sum = Factor::new(sum, -126);
    let terms = || a.iter().zip(b).map(|(a, b)| a.value * b.value).chain([sum.value]);
    let plain: f64 = terms().sum();
    if !plain.is_finite() {
        return plain as f32;
    }
    let largest =
        a.iter().zip(b).map(|(a, b)| a.exponent + b.exponent).fold(sum.exponent, i32::max);
    let scale = f64::from_bits(((1023 + KEPT_BITS - largest) as u64) << 52);
    let total = terms().map(|term| (term * scale) as i64).sum::<i64>() as f64 / scale;
    let nearest = total as f32;
    let rounded_up = nearest.is_finite() && f64::from(nearest).abs() > total.abs();
    f32::from_bits(nearest.to_bits() - u32::from(rounded_up))
}
