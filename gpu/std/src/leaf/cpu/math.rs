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

/// The GPU's approximations read and write subnormals as zero.
fn flushed(value: f32) -> f32 {
    if value.is_subnormal() { 0_f32.copysign(value) } else { value }
}

macro_rules! approximations {
    ($($name:ident = $exact:expr),*) => {$(
        #[inline]
        pub fn $name(value: f32) -> f32 {
            flushed($exact(f64::from(flushed(value))) as f32)
        }
    )*};
}

approximations!(
    fast_sqrt = f64::sqrt,
    fast_rsqrt = |value: f64| value.sqrt().recip(),
    fast_recip = f64::recip,
    fast_exp2 = libm::exp2,
    fast_log2 = libm::log2,
    fast_sin = libm::sin,
    fast_cos = libm::cos
);
