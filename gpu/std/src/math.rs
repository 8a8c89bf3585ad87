//! Floating-point functions that `core` lacks.
//!
//! Rust never fuses `a * b + c`, so CPU and GPU agree. Call `mul_add` where speed matters.

use crate::leaf;

/// Methods of `f32` and `f64` for `no_std` kernels.
pub trait GpuFloat: Copy {
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The square root, correctly rounded.
    fn sqrt(self) -> Self;
}

macro_rules! gpu_float {
    ($type:ty, $fma:ident, $sqrt:ident) => {
        impl GpuFloat for $type {
            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                leaf::math::$fma(self, factor, addend)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                leaf::math::$sqrt(self)
            }
        }
    };
}

gpu_float!(f32, fmaf32, sqrtf32);
gpu_float!(f64, fmaf64, sqrtf64);
