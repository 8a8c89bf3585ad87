//! Random data that takes milliseconds to make at any size, and that the host can still check.

use crate::{Buffer, Number, Stream, bf16, f16};
use anyhow::Result;
use rand::prelude::*;

/// A type that benchmarks draw at random.
pub trait Sample: Number {
    /// A value that is uniform in -1..1 for floats, in -1000..1000 or 0..1000 for integers.
    fn sample(random: &mut SmallRng) -> Self;
    /// The nearest value to `index`. Integers wrap.
    fn from_index(index: usize) -> Self;
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

macro_rules! samples {
    ($range:expr => $($type:ty),*) => {$(
        impl Sample for $type {
            fn sample(random: &mut SmallRng) -> Self {
                Self::from_wide(random.random_range($range))
            }

            fn from_index(index: usize) -> Self {
                Self::from_wide(index as _)
            }

            fn to_f64(self) -> f64 {
                self.to_wide() as _
            }
        }
    )*};
}

samples!(-1.0..1.0 => f16, bf16, f32, f64);
samples!(-1000..1000 => i32, i64);
samples!(0..1000 => u32, u64);

/// A buffer that repeats one random tile, with that tile on the host.
pub struct Random<T> {
    /// The data on the device.
    pub buffer: Buffer<T>,
    tile: Vec<T>,
}

impl<T: Sample> Random<T> {
    /// The tile's length: a prime, so that rows of a matrix differ.
    pub const PERIOD: usize = 65_521;

    pub(super) fn new(stream: &Stream, len: usize, seed: u64) -> Result<Self> {
        let mut random = SmallRng::seed_from_u64(seed);
        let tile: Vec<_> = (0..len.min(Self::PERIOD)).map(|_| T::sample(&mut random)).collect();
        let mut buffer = stream.alloc(len)?;
        let mut done = tile.len();
        stream.upload_to(&tile, buffer.slice_mut(..done))?;
        while done < len {
            let count = done.min(len - done);
            let (front, back) = buffer.view_mut().split_at_mut(done);
            stream.copy(front.view().slice(..count), back.slice_mut(..count))?;
            done += count;
        }
        Ok(Self { buffer, tile })
    }

    /// Element `index` of the buffer.
    pub fn at(&self, index: usize) -> f64 {
        self.tile[index % Self::PERIOD].to_f64()
    }
}
