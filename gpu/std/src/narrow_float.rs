//! Conversions between `f32` and the 16-bit floats, as single instructions.

use crate::{DeviceCopy, bf16, f16, leaf};

/// `f16` or `bf16`. On the GPU, `half`'s own conversions are software; these are not.
pub trait NarrowFloat: DeviceCopy + leaf::Sealed {
    /// Whether this is `bf16`.
    const IS_BF16: bool;

    /// The same value as an `f32`.
    fn widen(self) -> f32;

    /// The nearest values to two `f32`s, ties to even, converted together.
    fn narrow_pair(values: [f32; 2]) -> [Self; 2];

    /// The nearest value, ties to even.
    #[inline(always)]
    fn narrow(value: f32) -> Self {
        Self::narrow_pair([value, 0.0])[0]
    }
}

impl leaf::Sealed for f16 {}
impl leaf::Sealed for bf16 {}

impl NarrowFloat for f16 {
    const IS_BF16: bool = false;

    #[inline(always)]
    fn widen(self) -> f32 {
        leaf::convert::f16_to_f32(self)
    }

    #[inline(always)]
    fn narrow_pair(values: [f32; 2]) -> [Self; 2] {
        leaf::convert::f32_to_f16(values)
    }
}

impl NarrowFloat for bf16 {
    const IS_BF16: bool = true;

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn narrow_pair(values: [f32; 2]) -> [Self; 2] {
        leaf::convert::f32_to_bf16(values)
    }
}
