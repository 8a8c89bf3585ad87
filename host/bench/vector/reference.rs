//! What the outputs should be. The data repeats, so the host never needs more than one period.

use crate::bench::{Random, Sample};
use anyhow::{Result, ensure};

const PERIOD: usize = Random::<f32>::PERIOD;

/// A value, and how far from it a result may be.
#[derive(Clone, Copy)]
pub struct Expected {
    value: f64,
    tolerance: f64,
}

impl Expected {
    /// The peers add in `f32`, one term after another.
    pub const PEER_SLACK: f64 = 1000.0;

    pub fn exactly(value: f64) -> Self {
        Self { value, tolerance: 0.0 }
    }

    pub fn rounded<T: Sample>(index: usize) -> Self {
        Self::exactly(T::from_index(index).to_f64())
    }

    pub fn sqrt(self) -> Self {
        Self { value: self.value.sqrt(), tolerance: self.tolerance / self.value.sqrt() }
    }

    /// With the tolerance widened `slack` times.
    pub fn check(self, found: impl Sample, slack: f64) -> Result<()> {
        let (found, Self { value, tolerance }) = (found.to_f64(), self);
        let is_close = found == value || (found - value).abs() <= tolerance * slack;
        ensure!(is_close, "found {found}, but expected {value}");
        Ok(())
    }
}

/// The sum of `len` terms that repeat as the data does, give or take a few `f32` roundings.
pub fn sum_of(len: usize, term: impl Fn(usize) -> f64) -> Expected {
    let (mut value, mut magnitude) = (0.0, 0.0);
    for index in 0..len.min(PERIOD) {
        let repeated = term(index) * (len - index).div_ceil(PERIOD) as f64;
        (value, magnitude) = (value + repeated, magnitude + repeated.abs());
    }
    Expected { value, tolerance: magnitude * f64::from(f32::EPSILON) }
}

/// The first index with the highest score.
pub fn first_best(len: usize, score: impl Fn(usize) -> f64) -> usize {
    (0..len.min(PERIOD))
        .fold(0, |best, index| if score(index) > score(best) { index } else { best })
}
