//! The GPU's approximate `f32` instructions.
//!
//! They treat subnormals as zero. The simulator rounds the exact value instead, so its results
//! differ from a GPU's within the bounds given here.

use crate::leaf::math;
use core::f32::consts::{LN_2, LOG2_E};

/// The square root, within a relative error of 2^-22.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    math::fast_sqrt(x)
}

/// One over the square root, within a relative error of 2^-22.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    math::fast_rsqrt(x)
}

/// One over `x`, within a relative error of 2^-22.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    math::fast_recip(x)
}

/// 2 to the power `x`, within a relative error of 2^-21.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    math::fast_exp2(x)
}

/// `e` to the power `x`, within a relative error of 2^-21 + |x| 2^-23.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// The logarithm to base 2, within 2^-21 times the larger of 1 and its magnitude.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    math::fast_log2(x)
}

/// The natural logarithm, within 2^-21 times the larger of 1 and its magnitude.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// The sine, within 2^-20 for `x` from -π to π. The error grows beyond.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    math::fast_sin(x)
}

/// The cosine, within 2^-20 for `x` from -π to π. The error grows beyond.
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    math::fast_cos(x)
}
