//! Constant and sequential fill.

use super::Element;
use crate::{Grid, Result, Stream, ViewMut};
use warpsmith_kernels::vector::fill::{fill, fill_with};
use warpsmith_std::{fuse::PACKS_IN_FLIGHT, memory::pack_width};

impl Stream {
    /// Queues setting element `i` to `start + i * step`.
    ///
    /// Floats are computed in `f64` from the index. Integers that would leave their type are an error.
    pub fn fill<'a, T: Element>(
        &self,
        target: impl Into<ViewMut<'a, T>>,
        start: T::Step,
        step: T::Step,
    ) -> Result<()> {
        let target = target.into();
        let [start, step] = T::sequence(start, step, target.len())?;
        self.launch_vector(grid::<T>(target.len()), fill::<T>(start, step, target))
    }

    /// Queues setting every element to `value`.
    pub fn fill_with<'a, T: Element>(
        &self,
        target: impl Into<ViewMut<'a, T>>,
        value: T,
    ) -> Result<()> {
        let target = target.into();
        self.launch_vector(grid::<T>(target.len()), fill_with::<T>(value, target))
    }
}

fn grid<T>(len: usize) -> Grid {
    Grid::threads(len.div_ceil(pack_width::<T>() * PACKS_IN_FLIGHT))
}
