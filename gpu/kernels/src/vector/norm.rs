//! Euclidean norms that neither overflow nor underflow on the way.

use warpsmith_std::{
    fuse::{Reducer, Sum},
    memory::array,
    number::{Accumulator, Compensated, Number},
    prelude::*,
};

/// A float type with the reducer that finds its norm.
pub trait Magnitude: Number<Wide = f64> {
    /// The reducer's type.
    type Norm: Reducer<Self, Output = Self::Sum>;
    /// The reducer.
    const NORM: Self::Norm;
}

macro_rules! magnitude {
    ($norm:ident: $($type:ty),*) => {$(
        impl Magnitude for $type {
            type Norm = $norm;
            const NORM: $norm = $norm;
        }
    )*};
}

magnitude!(HalfNorm: f16);
magnitude!(WideNorm: bf16, f32);
magnitude!(ScaledNorm: f64);

/// Takes the dot product of `f16`s with themselves. Their squares are exact in `f32`.
#[derive(Clone, Copy)]
pub struct HalfNorm;

impl Reducer<f16> for HalfNorm {
    type State = f64;
    type Output = f32;

    #[inline(always)]
    fn start(self) -> f64 {
        0.0
    }

    #[inline(always)]
    fn add(self, squares: f64, item: f16) -> f64 {
        self.add_pack(squares, [item])
    }

    #[inline(always)]
    fn add_pack<const W: usize>(self, squares: f64, items: [f16; W]) -> f64 {
        Sum.add_pack::<W>(squares, array(|offset| (items[offset], items[offset])))
    }

    #[inline(always)]
    fn merge(self, first: f64, second: f64) -> f64 {
        first + second
    }

    #[inline(always)]
    fn finish(self, squares: f64) -> f32 {
        GpuFloat::sqrt(squares) as f32
    }
}

/// Sums squares in `f64`, whose range holds the square of any narrower float.
#[derive(Clone, Copy)]
pub struct WideNorm;

impl<T: Number<Wide = f64>> Reducer<T> for WideNorm {
    type State = f64;
    type Output = T::Sum;

    #[inline(always)]
    fn start(self) -> f64 {
        0.0
    }

    #[inline(always)]
    fn add(self, squares: f64, item: T) -> f64 {
        GpuFloat::mul_add(item.to_wide(), item.to_wide(), squares)
    }

    #[inline(always)]
    fn merge(self, first: f64, second: f64) -> f64 {
        first + second
    }

    #[inline(always)]
    fn finish(self, squares: f64) -> T::Sum {
        Number::from_wide(GpuFloat::sqrt(squares))
    }
}

/// Blue's algorithm: tiny, ordinary and huge values are squared at three different scales.
#[derive(Clone, Copy)]
pub struct ScaledNorm;

/// The sums of squares of [`ScaledNorm`].
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct ScaledSquares {
    /// Of values under `TINY`, each multiplied by `UP`.
    tiny: f64,
    ordinary: Compensated,
    /// Of values over `HUGE`, each multiplied by `DOWN`.
    huge: f64,
}

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

const TINY: f64 = power_of_two(-480);
const HUGE: f64 = power_of_two(480);
const UP: f64 = power_of_two(600);
const DOWN: f64 = power_of_two(-600);

impl Reducer<f64> for ScaledNorm {
    type State = ScaledSquares;
    type Output = f64;

    #[inline(always)]
    fn start(self) -> ScaledSquares {
        ScaledSquares { tiny: 0.0, ordinary: Compensated::EMPTY, huge: 0.0 }
    }

    #[inline(always)]
    fn add(self, mut squares: ScaledSquares, item: f64) -> ScaledSquares {
        if item.abs() > HUGE {
            squares.huge = GpuFloat::mul_add(item * DOWN, item * DOWN, squares.huge);
        } else if item.abs() < TINY {
            squares.tiny = GpuFloat::mul_add(item * UP, item * UP, squares.tiny);
        } else {
            squares.ordinary = squares.ordinary.add(item * item);
        }
        squares
    }

    #[inline(always)]
    fn merge(self, first: ScaledSquares, second: ScaledSquares) -> ScaledSquares {
        ScaledSquares {
            tiny: first.tiny + second.tiny,
            ordinary: first.ordinary.merge(second.ordinary),
            huge: first.huge + second.huge,
        }
    }

    #[inline(always)]
    fn finish(self, squares: ScaledSquares) -> f64 {
        // A NaN lands among the ordinary values, and each branch passes it on.
        let ordinary = squares.ordinary.total();
        let (sum, scale) = if squares.huge > 0.0 {
            (squares.huge + ordinary * DOWN * DOWN, UP)
        } else if ordinary == 0.0 {
            (squares.tiny, DOWN)
        } else {
            (ordinary + squares.tiny * DOWN * DOWN, 1.0)
        };
        GpuFloat::sqrt(sum) * scale
    }
}
