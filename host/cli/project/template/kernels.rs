//! Compiled twice: to PTX for the GPU, and as an ordinary dependency of the host.
#![no_std]

use warpsmith_std::prelude::*;

/// Adds `a` times `x` to `y`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut Out<f32>) {
    for (index, y) in y.iter_mut() {
        *y += a * x[index];
    }
}
