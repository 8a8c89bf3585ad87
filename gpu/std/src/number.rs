//! The eight element types of the built-in operations, and the wide types they are summed in.

use crate::{DeviceCopy, NarrowFloat, bf16, f16, math::GpuFloat};

/// `f16`, `bf16`, `f32`, `f64`, `i32`, `u32`, `i64` or `u64`.
pub trait Number: DeviceCopy + PartialOrd + core::fmt::Debug {
    /// The 64-bit type that holds every value: `f64`, `i64` or `u64`.
    type Wide: Wide;
    /// The type of a sum or dot product: `f32` for 16-bit floats, 64 bits for integers.
    type Sum: Number<Wide = Self::Wide>;
    /// What a running sum is kept in.
    type Accumulator: Accumulator<Self::Wide>;

    /// The type's name in Rust.
    const NAME: &'static str;
    /// The value that nothing is below: negative infinity for floats.
    const LOWEST: Self;
    /// The value that nothing is above: infinity for floats.
    const HIGHEST: Self;

    /// The same value in the wide type.
    fn to_wide(self) -> Self::Wide;
    /// Rounds a float (a 16-bit one by way of `f32`), or wraps an integer.
    fn from_wide(wide: Self::Wide) -> Self;
    /// The smaller value, or a NaN if either is one.
    fn lesser(self, other: Self) -> Self;
    /// The larger value, or a NaN if either is one.
    fn greater(self, other: Self) -> Self;
}

/// `f64`, `i64` or `u64`. Integer arithmetic wraps.
pub trait Wide: Number<Wide = Self> {
    /// Zero.
    const ZERO: Self;

    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
    /// `self + index * step`, rounded once.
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
    ($type:ident: $wide:ty, $sum:ty, $accumulator:ty, $lowest:ident..$highest:ident,
        $comparable:expr, $narrow:expr) => {
        impl Number for $type {
            type Wide = $wide;
            type Sum = $sum;
            type Accumulator = $accumulator;

            const NAME: &'static str = stringify!($type);
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;

            #[inline(always)]
            fn to_wide(self) -> $wide {
                $comparable(self).into()
            }

            #[inline(always)]
            fn from_wide(wide: $wide) -> Self {
                $narrow(wide as _)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                if replaces($comparable(other), $comparable(self), PartialOrd::lt) {
                    other
                } else {
                    self
                }
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                if replaces($comparable(other), $comparable(self), PartialOrd::gt) {
                    other
                } else {
                    self
                }
            }
        }
    };
}

/// Whether `new` beats `old` or is NaN.
#[inline(always)]
fn replaces<T: PartialOrd>(new: T, old: T, beats: impl Fn(&T, &T) -> bool) -> bool {
    beats(&new, &old) | new.partial_cmp(&new).is_none()
}

use core::convert::identity as same;
number!(f16: f64, f32, f64, NEG_INFINITY..INFINITY, f16::widen, f16::narrow);
number!(bf16: f64, f32, f64, NEG_INFINITY..INFINITY, bf16::widen, bf16::narrow);
number!(f32: f64, f32, f64, NEG_INFINITY..INFINITY, same, same);
number!(f64: f64, f64, Compensated, NEG_INFINITY..INFINITY, same, same);
number!(i32: i64, i64, i64, MIN..MAX, same, same);
number!(u32: u64, u64, u64, MIN..MAX, same, same);
number!(i64: i64, i64, i64, MIN..MAX, same, same);
number!(u64: u64, u64, u64, MIN..MAX, same, same);

impl Wide for f64 {
    const ZERO: Self = 0.0;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn advance(self, step: Self, index: usize) -> Self {
        GpuFloat::mul_add(index as f64, step, self)
    }
}

macro_rules! wide_integer {
    ($($type:ty),*) => {$(
        impl Wide for $type {
            const ZERO: Self = 0;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn advance(self, step: Self, index: usize) -> Self {
                self.plus(step.times(index as Self))
            }
        }
    )*};
}

wide_integer!(i64, u64);
