//! The eight element types of the built-in operations, and the wider types they are computed in.

use crate::{DeviceCopy, NarrowFloat, bf16, f16, leaf, math::GpuFloat};

/// `f16`, `bf16`, `f32`, `f64`, `i32`, `u32`, `i64` or `u64`.
pub trait Number: DeviceCopy + PartialOrd + core::fmt::Debug {
    /// The type that it is compared in: `f32` for 16-bit floats, otherwise itself.
    type Native: Native;
    /// The type of a sum or dot product: `f32` for 16-bit floats, 64 bits for integers.
    type Sum: Native<Wide = Self::Wide>;
    /// The 64-bit type that holds every value: `f64`, `i64` or `u64`.
    type Wide: Wide;
    /// What a running sum is kept in.
    type Accumulator: Accumulator<Self::Wide>;

    /// The type's name in Rust.
    const NAME: &'static str;
    /// The value that nothing is below: negative infinity for floats.
    const LOWEST: Self;
    /// The value that nothing is above: infinity for floats.
    const HIGHEST: Self;

    /// The same value in the native type.
    fn to_native(self) -> Self::Native;
    /// The nearest value.
    fn from_native(native: Self::Native) -> Self;
    /// The same value in the type of a sum.
    fn to_sum(self) -> Self::Sum;
    /// The same value in the wide type.
    fn to_wide(self) -> Self::Wide;
    /// Rounds a float (a 16-bit one by way of `f32`), or wraps an integer.
    fn from_wide(wide: Self::Wide) -> Self;
}

/// A [`Number`] of 32 or 64 bits. Integer arithmetic wraps.
pub trait Native: Number {
    /// Zero.
    const ZERO: Self;

    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
    /// If `reverse`, a float's negative or an integer's complement, which sort the other way round.
    fn reversed_if(self, reverse: bool) -> Self;
    /// The larger value, or a NaN if either is one.
    fn greater(self, other: Self) -> Self;
}

/// `f64`, `i64` or `u64`.
pub trait Wide: Native<Wide = Self> {
    /// `self + index * step`, rounded once. `index` is below 2^52.
    fn advance(self, step: Self, index: usize) -> Self;
}

/// A running sum of `W`s.
pub trait Accumulator<W>: DeviceCopy {
    /// The empty sum.
    const EMPTY: Self;

    /// Adds one term.
    fn add(self, term: W) -> Self;
    /// Adds another running sum.
    fn merge(self, other: Self) -> Self;
    /// The sum so far.
    fn total(self) -> W;
}

impl<W: Wide> Accumulator<W> for W {
    const EMPTY: Self = W::ZERO;

    #[inline(always)]
    fn add(self, term: W) -> Self {
        self.plus(term)
    }

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        self.plus(other)
    }

    #[inline(always)]
    fn total(self) -> W {
        self
    }
}

/// An `f64` sum that also adds up its own rounding errors, so that they do not grow with length.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Compensated {
    sum: f64,
    error: f64,
}

impl Accumulator<f64> for Compensated {
    const EMPTY: Self = Self { sum: 0.0, error: 0.0 };

    #[inline(always)]
    fn add(self, term: f64) -> Self {
        // Knuth's two-sum: `lost` is exactly what rounding took from `sum`.
        let sum = self.sum + term;
        let kept = sum - self.sum;
        let lost = (self.sum - (sum - kept)) + (term - kept);
        Self { sum, error: self.error + lost }
    }

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self { error: self.error + other.error, ..self }.add(other.sum)
    }

    #[inline(always)]
    fn total(self) -> f64 {
        // An infinite sum makes the error NaN.
        if self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

macro_rules! number {
    ($type:ident: $native:ty, $sum:ty, $wide:ty, $accumulator:ty, $lowest:ident..$highest:ident,
        $widen:expr, $narrow:expr) => {
        impl Number for $type {
            type Native = $native;
            type Sum = $sum;
            type Wide = $wide;
            type Accumulator = $accumulator;

            const NAME: &'static str = stringify!($type);
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;

            #[inline(always)]
            fn to_native(self) -> $native {
                $widen(self)
            }

            #[inline(always)]
            fn from_native(native: $native) -> Self {
                $narrow(native)
            }

            #[inline(always)]
            fn to_sum(self) -> $sum {
                self.to_native().into()
            }

            #[inline(always)]
            fn to_wide(self) -> $wide {
                self.to_native().into()
            }

            #[inline(always)]
            fn from_wide(wide: $wide) -> Self {
                Self::from_native(wide as _)
            }
        }
    };
}

use core::convert::identity as same;
number!(f16: f32, f32, f64, f64, NEG_INFINITY..INFINITY, f16::widen, f16::narrow);
number!(bf16: f32, f32, f64, f64, NEG_INFINITY..INFINITY, bf16::widen, bf16::narrow);
number!(f32: f32, f32, f64, f64, NEG_INFINITY..INFINITY, same, same);
number!(f64: f64, f64, f64, Compensated, NEG_INFINITY..INFINITY, same, same);
number!(i32: i32, i64, i64, i64, MIN..MAX, same, same);
number!(u32: u32, u64, u64, u64, MIN..MAX, same, same);
number!(i64: i64, i64, i64, i64, MIN..MAX, same, same);
number!(u64: u64, u64, u64, u64, MIN..MAX, same, same);

macro_rules! native {
    ($type:ty, $plus:path, $times:path, $reversed_if:expr, $greater:expr) => {
        impl Native for $type {
            const ZERO: Self = 0 as _;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            #[inline(always)]
            fn reversed_if(self, reverse: bool) -> Self {
                $reversed_if(self, reverse)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                $greater(self, other)
            }
        }
    };
}

macro_rules! native_float {
    ($type:ty, $instruction:expr) => {
        native!(
            $type,
            core::ops::Add::add,
            core::ops::Mul::mul,
            |value: Self, reverse| value * if reverse { -1.0 } else { 1.0 },
            |a: Self, b: Self| $instruction(a, b).unwrap_or(if (b > a) | b.is_nan() {
                b
            } else {
                a
            })
        );
    };
}

native_float!(f32, leaf::streaming::maximum);
native_float!(f64, |_, _| None);

macro_rules! native_integers {
    ($($type:ty),*) => {$(
        native!($type, Self::wrapping_add, Self::wrapping_mul,
            |value: Self, reverse| value ^ Self::from(reverse).wrapping_neg(), Ord::max);
    )*};
}

native_integers!(i32, u32, i64, u64);

impl Wide for f64 {
    #[inline(always)]
    fn advance(self, step: Self, index: usize) -> Self {
        // The index becomes the fraction of 2^52, because a GPU converts slowly.
        const BASE: f64 = (1_u64 << 52) as f64;
        GpuFloat::mul_add(Self::from_bits(BASE.to_bits() | index as u64) - BASE, step, self)
    }
}

macro_rules! wide_integers {
    ($($type:ty),*) => {$(
        impl Wide for $type {
            #[inline(always)]
            fn advance(self, step: Self, index: usize) -> Self {
                self.plus(step.times(index as Self))
            }
        }
    )*};
}

wide_integers!(i64, u64);
