//! Reductions of whole arrays to one number.

use super::norm::Magnitude;
use warpsmith_std::{
    fuse::{Fold, REDUCE_BLOCKS_PER_MULTIPROCESSOR, REDUCE_THREADS, Sum},
    number::Number,
    prelude::*,
};

/// Declares kernels with the launch bounds that reductions are tuned to.
macro_rules! reductions {
    ($types:tt $($kernel:item)*) => {$(
        #[kernel(block = REDUCE_THREADS, min_blocks = REDUCE_BLOCKS_PER_MULTIPROCESSOR, instances $types)]
        $kernel
    )*};
}

reductions! { (f16, bf16, f32, f64, i32, u32, i64, u64)
    /// The sum of `x`.
    pub fn sum<T: Number>(x: &[T], total: &mut Total<T::Sum>) {
        x.sum(total);
    }

    /// The sum of the products of `x` and `y`.
    pub fn dot<T: Number>(x: &[T], y: &[T], total: &mut Total<T::Sum>) {
        x.zip(y).reduce(Sum, total);
    }

    /// The smallest element of `x`, or NaN if there is one.
    pub fn minimum<T: Number>(x: &[T], total: &mut Total<T>) {
        x.reduce(Fold(T::HIGHEST, T::lesser), total);
    }

    /// The largest element of `x`, or NaN if there is one.
    pub fn maximum<T: Number>(x: &[T], total: &mut Total<T>) {
        x.reduce(Fold(T::LOWEST, T::greater), total);
    }
}

reductions! { (f16, bf16, f32, f64)
    /// The Euclidean norm of `x`.
    pub fn norm<T: Magnitude>(x: &[T], total: &mut Total<T::Sum>) {
        x.reduce(T::NORM, total);
    }
}
