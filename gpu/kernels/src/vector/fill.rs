//! Constant and sequential fill.

use super::wait_for_inputs;
use warpsmith_std::{
    fuse::{STORE_THREADS, indices},
    number::{Number, Wide},
    prelude::*,
};

/// Sets element `i` to `start + i * step`, computed in 64 bits from `i` so that it cannot drift.
#[kernel(block = STORE_THREADS, instances(f16, bf16, f32, f64, i32, u32, i64, u64))]
pub fn fill<T: Number>(start: T::Wide, step: T::Wide, out: &mut Sink<T>) {
    wait_for_inputs();
    indices(out.len()).map(|index| T::from_wide(start.advance(step, index))).store(out);
}

/// Sets every element to `value`.
#[kernel(block = STORE_THREADS, instances(f16, bf16, f32, f64, i32, u32, i64, u64))]
pub fn fill_with<T: Number>(value: T, out: &mut Sink<T>) {
    wait_for_inputs();
    indices(out.len()).map(|_| value).store(out);
}
