//! Float operations that the GPU has as single instructions.

macro_rules! from_std {
    ($type:ty, $fma:ident, $sqrt:ident) => {
        #[inline]
        pub fn $fma(a: $type, b: $type, c: $type) -> $type {
            a.mul_add(b, c)
        }

        #[inline]
        pub fn $sqrt(value: $type) -> $type {
            value.sqrt()
        }
    };
}

from_std!(f32, fmaf32, sqrtf32);
from_std!(f64, fmaf64, sqrtf64);
