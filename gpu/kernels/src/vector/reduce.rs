//! Reductions of whole arrays to one number, and of a matrix along an axis.

use super::{
    across::{self, Across},
    down::{self, Down},
    extreme::{Extreme, Place},
    norm::Magnitude,
    tuning::{AXIS_THREADS, COLUMN_BLOCKS, COLUMN_INDEX_BLOCKS, ROW_BLOCKS},
    wait_for_inputs,
};
use warpsmith_std::{
    fuse::{REDUCE_BLOCKS_PER_MULTIPROCESSOR, REDUCE_THREADS, RawTotal, Sum},
    number::Number,
    prelude::*,
};

/// Room for the state of any reducer.
pub type Slot = [u8; RawTotal::MAX_BYTES];

/// The sum of the products of `x` and `y`.
#[kernel(block = REDUCE_THREADS, min_blocks = REDUCE_BLOCKS_PER_MULTIPROCESSOR,
    instances(f16, bf16, f32, f64, i32, u32, i64, u64))]
pub fn dot<T: Number>(x: &[T], y: &[T], total: &mut Total<T::Sum>) {
    wait_for_inputs();
    x.zip(y).reduce(Sum, total);
}

/// The sum of `(x - y)^2`, written as a user would. The benchmarks measure fusion with it.
#[kernel]
pub fn squared_distance(x: &[f32], y: &[f32], total: &mut Total<f32>) {
    x.zip(y).map(|(x, y)| (x - y) * (x - y)).sum(total);
}

/// Declares one reduction's kernels: of a whole array, of each row and of each column.
///
/// `$item` makes the reducer's item from an element and its index along the axis.
macro_rules! reduction {
    ($what:literal, [$whole:ident, $across:ident, $down:ident], $column_blocks:ident, $bound:ident $types:tt,
        ($($flag:ident)?) -> $output:ty, $reducer:expr, $item:expr) => {
        #[doc = concat!($what, " of `x`.")]
        #[kernel(block = REDUCE_THREADS, min_blocks = REDUCE_BLOCKS_PER_MULTIPROCESSOR, instances $types)]
        pub fn $whole<T: $bound>($($flag: bool,)? x: &[T], total: &mut Total<$output>) {
            wait_for_inputs();
            x.enumerate().map($item).reduce($reducer, total);
        }

        reduction!(@axis $what, "row", $across, across, Across, ROW_BLOCKS, $bound $types, ($($flag)?) -> $output, $reducer, $item);
        reduction!(@axis $what, "column", $down, down, Down, $column_blocks, $bound $types, ($($flag)?) -> $output, $reducer, $item);
    };
    (@axis $what:literal, $line:literal, $name:ident, $module:ident, $plan:ident, $blocks:expr, $bound:ident $types:tt,
        ($($flag:ident)?) -> $output:ty, $reducer:expr, $item:expr) => {
        #[doc = concat!($what, " of each ", $line, " of `x`.")]
        ///
        /// # Safety
        /// `x`, `out`, the grid and the scratch memory have the sizes that `plan` gives.
        #[kernel(block = AXIS_THREADS, min_blocks = $blocks, instances $types)]
        pub unsafe fn $name<T: $bound>(
            $($flag: bool,)?
            x: &[T],
            plan: $plan,
            arrivals: *mut u32,
            partials: *mut Slot,
            out: &mut Sink<$output>,
        ) {
            wait_for_inputs();
            // SAFETY: passed on to the caller.
            unsafe { $module::reduce(x, plan, arrivals, partials.cast(), $item, $reducer, out) }
        }
    };
}

reduction!("The sum", [sum, sum_across, sum_down], COLUMN_BLOCKS,
    Number(f16, bf16, f32, f64, i32, u32, i64, u64),
    () -> T::Sum, Sum, |(_, element): (usize, T)| element);

reduction!("The Euclidean norm", [norm, norm_across, norm_down], COLUMN_BLOCKS,
    Magnitude(f16, bf16, f32, f64),
    () -> T::Sum, T::NORM, |(_, element): (usize, T)| element);

reduction!("The largest or smallest element", [extreme, extreme_across, extreme_down], COLUMN_BLOCKS,
    Number(f16, bf16, f32, f64, i32, u32, i64, u64),
    (smallest) -> T, Extreme::<T>::new(smallest), |(_, element): (usize, T)| element);

reduction!("The index of the largest or smallest element", [place, place_across, place_down], COLUMN_INDEX_BLOCKS,
    Number(f16, bf16, f32, f64, i32, u32, i64, u64),
    (smallest) -> u64, Place(Extreme::<T>::new(smallest)), |indexed: (usize, T)| indexed);
