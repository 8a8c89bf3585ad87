//! Floating-point functions that `core` lacks, as methods and as free functions.
//!
//! The free functions give the same bits on the GPU and on the simulator, NaN payloads apart. So
//! do the methods whose results are exact. For the others, such as `x.sin()`, the compiler prefers
//! `std`'s method on the simulator, which can differ in the last place.
//!
//! Rust never fuses `a * b + c`. Call `mul_add` where speed matters.

pub mod fast;

use crate::leaf;
use libm::Libm;

/// Declares each function as a method of both floats.
macro_rules! functions {
    ($($(#[$doc:meta])* fn $name:ident($x:ident $(, $more:ident: $type:ty)*) -> $result:ty $body:block)*) => {
        /// Methods of `f32` and `f64` for `no_std` kernels. An ulp is a unit in the last place.
        pub trait GpuFloat: Copy + PartialOrd {$(
            $(#[$doc])*
            fn $name(self $(, $more: $type)*) -> $result;
        )*}

        functions!(@impl f32, fmaf32, sqrtf32; $($name($x $(, $more: $type)*) -> $result $body)*);
        functions!(@impl f64, fmaf64, sqrtf64; $($name($x $(, $more: $type)*) -> $result $body)*);
    };
    (@impl $float:ident, $fma:ident, $sqrt:ident;
        $($name:ident($x:ident $(, $more:ident: $type:ty)*) -> $result:ty $body:block)*) => {
        const _: () = {
            use leaf::math::{$fma as fused, $sqrt as root};
            type Lib = Libm<$float>;

            impl GpuFloat for $float {$(
                #[inline(always)]
                fn $name(self $(, $more: $type)*) -> $result {
                    let $x = self;
                    $body
                }
            )*}
        };
    };
}

functions! {
    /// `self * factor + addend`, rounded once.
    fn mul_add(x, factor: Self, addend: Self) -> Self { fused(x, factor, addend) }
    /// The square root, correctly rounded.
    fn sqrt(x) -> Self { root(x) }
    /// The magnitude.
    fn abs(x) -> Self { Self::abs(x) }
    /// 1 or -1 by the sign, or NaN.
    fn signum(x) -> Self { Self::signum(x) }
    /// The magnitude of `self` with the sign of `sign`.
    fn copysign(x, sign: Self) -> Self { Self::copysign(x, sign) }
    /// The nearest whole number that is not above.
    fn floor(x) -> Self { Lib::floor(x) }
    /// The nearest whole number that is not below.
    fn ceil(x) -> Self { Lib::ceil(x) }
    /// The nearest whole number, with halves away from zero.
    fn round(x) -> Self { Lib::round(x) }
    /// The nearest whole number, with halves to the even one.
    fn round_ties_even(x) -> Self { Lib::rint(x) }
    /// The whole part.
    fn trunc(x) -> Self { Lib::trunc(x) }
    /// What is left beside the whole part.
    fn fract(x) -> Self { x - Lib::trunc(x) }
    /// The quotient that goes with `rem_euclid`.
    fn div_euclid(x, divisor: Self) -> Self {
        let quotient = Lib::trunc(x / divisor);
        if x % divisor < 0.0 { quotient - Self::signum(divisor) } else { quotient }
    }
    /// The remainder that is not negative.
    fn rem_euclid(x, divisor: Self) -> Self {
        let remainder = x % divisor;
        if remainder < 0.0 { remainder + Self::abs(divisor) } else { remainder }
    }
    /// A whole power by repeated squaring, within `exponent` ulps if nothing overflows.
    fn powi(x, exponent: i32) -> Self {
        let (mut power, mut square, mut bits) = (1.0, x, exponent.unsigned_abs());
        while bits != 0 {
            power *= if bits & 1 == 1 { square } else { 1.0 };
            (square, bits) = (square * square, bits >> 1);
        }
        if exponent < 0 { 1.0 / power } else { power }
    }
    /// A power, within 1 ulp.
    fn powf(x, exponent: Self) -> Self { Lib::pow(x, exponent) }
    /// The cube root, within 1 ulp.
    fn cbrt(x) -> Self { Lib::cbrt(x) }
    /// The length of `(self, other)`, within 2 ulps.
    fn hypot(x, other: Self) -> Self { Lib::hypot(x, other) }
    /// `e` to this power, within 1 ulp.
    fn exp(x) -> Self { Lib::exp(x) }
    /// 2 to this power, within 1 ulp.
    fn exp2(x) -> Self { Lib::exp2(x) }
    /// `exp() - 1`, within 1 ulp also near zero.
    fn exp_m1(x) -> Self { Lib::expm1(x) }
    /// The natural logarithm, within 1 ulp.
    fn ln(x) -> Self { Lib::log(x) }
    /// `ln(1 + self)`, within 1 ulp also near zero.
    fn ln_1p(x) -> Self { Lib::log1p(x) }
    /// The logarithm to base 2, within 1 ulp.
    fn log2(x) -> Self { Lib::log2(x) }
    /// The logarithm to base 10, within 2 ulps.
    fn log10(x) -> Self { Lib::log10(x) }
    /// The logarithm to `base`, within 4 ulps.
    fn log(x, base: Self) -> Self { Lib::log(x) / Lib::log(base) }
    /// The sine, within 1 ulp.
    fn sin(x) -> Self { Lib::sin(x) }
    /// The cosine, within 1 ulp.
    fn cos(x) -> Self { Lib::cos(x) }
    /// The sine and the cosine, within 1 ulp.
    fn sin_cos(x) -> (Self, Self) { Lib::sincos(x) }
    /// The tangent, within 1 ulp.
    fn tan(x) -> Self { Lib::tan(x) }
    /// The arcsine, within 1 ulp.
    fn asin(x) -> Self { Lib::asin(x) }
    /// The arccosine, within 1 ulp.
    fn acos(x) -> Self { Lib::acos(x) }
    /// The arctangent, within 1 ulp.
    fn atan(x) -> Self { Lib::atan(x) }
    /// The angle of the point `(other, self)`, within 2 ulps.
    fn atan2(x, other: Self) -> Self { Lib::atan2(x, other) }
    /// The hyperbolic sine, within 3 ulps.
    fn sinh(x) -> Self { Lib::sinh(x) }
    /// The hyperbolic cosine, within 2 ulps.
    fn cosh(x) -> Self { Lib::cosh(x) }
    /// The hyperbolic tangent, within 3 ulps.
    fn tanh(x) -> Self { Lib::tanh(x) }
    /// The inverse hyperbolic sine, within 2 ulps.
    fn asinh(x) -> Self { Lib::asinh(x) }
    /// The inverse hyperbolic cosine, within 3 ulps.
    fn acosh(x) -> Self {
        // libm ignores the sign of a large argument.
        if x < 1.0 { Self::NAN } else { Lib::acosh(x) }
    }
    /// The inverse hyperbolic tangent, within 2 ulps.
    fn atanh(x) -> Self { Lib::atanh(x) }
    /// The error function, within 2 ulps.
    fn erf(x) -> Self { Lib::erf(x) }
}

macro_rules! free_functions {
    ($($name:ident($($argument:ident),*))*) => {$(
        #[doc = concat!("[`GpuFloat::", stringify!($name), "`], with the same bits on every device.")]
        #[inline(always)]
        pub fn $name<T: GpuFloat>($($argument: T),*) -> T {
            T::$name($($argument),*)
        }
    )*};
}

free_functions! {
    powf(base, exponent) cbrt(x) hypot(x, y) exp(x) exp2(x) exp_m1(x) ln(x) ln_1p(x) log2(x)
    log10(x) log(x, base) sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) atan2(y, x) sinh(x) cosh(x)
    tanh(x) asinh(x) acosh(x) atanh(x) erf(x)
}
