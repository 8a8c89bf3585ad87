//! An epilogue of one's own, built into the tuned matmul kernels.
#![no_std]

use warpsmith_matmul::{Epilogue, matmul_kernels};
use warpsmith_std::prelude::*;

/// Limits scores to `-limit..=limit`, and rules out for each row the class of the same number.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Scores {
    /// The largest size of a score.
    pub limit: f32,
}

impl Epilogue<f32> for Scores {
    #[inline(always)]
    fn apply(self, value: f32, row: usize, column: usize) -> f32 {
        if row == column { -self.limit } else { value.min(self.limit).max(-self.limit) }
    }
}

matmul_kernels!(
    /// The `f32` matmul kernels that end in [`Scores`].
    pub Scoring: f32, Scores
);
