//! The types that matrices hold, and the types that their products are summed in.

use core::ops::{Add, Mul, Neg, Sub};
use warpsmith_std::{NarrowFloat, memory, prelude::*};

/// The element type of A and B: `f16`, `bf16`, `f32` or `f64`.
pub trait Input: DeviceCopy {
    /// The type that products are summed in.
    type Sum: Real;
    /// Positive zero.
    const NOTHING: Self;
    /// Whether the type is narrower than its sums.
    const IS_NARROW: bool = size_of::<Self>() < size_of::<Self::Sum>();

    /// The same value as a sum.
    fn to_sum(self) -> Self::Sum;
    /// The nearest values to some sums.
    fn from_sums<const N: usize>(sums: [Self::Sum; N]) -> [Self; N];
}

/// `f32` or `f64`.
pub trait Real:
    Input<Sum = Self>
    + GpuFloat
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    /// Adding this rounds a small value to an integer, which lands in the low bits of the sum.
    const ROUNDER: Self;

    /// The nearest value.
    fn of(value: f64) -> Self;
    /// Multiplies by 2 to the integer in the low bits of `rounded`. Both ends must be normal.
    fn scale(self, rounded: Self) -> Self;
}

macro_rules! real {
    ($($type:ty),*) => {$(
        impl Input for $type {
            type Sum = Self;
            const NOTHING: Self = 0.0;

            #[inline(always)]
            fn to_sum(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_sums<const N: usize>(sums: [Self; N]) -> [Self; N] {
                sums
            }
        }

        impl Real for $type {
            const ROUNDER: Self = (3_u64 << (Self::MANTISSA_DIGITS - 2)) as Self;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn scale(self, rounded: Self) -> Self {
                Self::from_bits(self.to_bits().wrapping_add(rounded.to_bits() << (Self::MANTISSA_DIGITS - 1)))
            }
        }
    )*};
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        impl Input for $type {
            type Sum = f32;
            const NOTHING: Self = Self::ZERO;

            #[inline(always)]
            fn to_sum(self) -> f32 {
                self.widen()
            }

            #[inline(always)]
            fn from_sums<const N: usize>(sums: [f32; N]) -> [Self; N] {
                let mut pair = [Self::ZERO; 2];
                memory::array(|index| {
                    if index % 2 == 0 {
                        pair = Self::narrow_pair([sums[index], sums[(index + 1) % N]]);
                    }
                    pair[index % 2]
                })
            }
        }
    )*};
}

real!(f32, f64);
narrow!(f16, bf16);
