//! Running sums.

use super::Element;
use crate::{Error, Grid, Result, Stream, View, ViewMut};
use warpsmith_kernels::vector::{
    scan::{scan, tiles, tree_words},
    tuning::SCAN_PREFETCH_BYTES,
};

impl Stream {
    /// Queues setting `out[i]` to the sum of `x[..=i]`, in the type of [`Self::sum`].
    ///
    /// Floats are added in a fixed tree, so the same call gives the same bits.
    pub fn scan<'a, T: Element>(
        &self,
        x: impl Into<View<'a, T>>,
        out: impl Into<ViewMut<'a, T::Sum>>,
    ) -> Result<()> {
        self.scan_with(false, x.into(), out.into())
    }

    /// Like [`Self::scan`], but `out[i]` is the sum of `x[..i]`, which starts at zero.
    pub fn exclusive_scan<'a, T: Element>(
        &self,
        x: impl Into<View<'a, T>>,
        out: impl Into<ViewMut<'a, T::Sum>>,
    ) -> Result<()> {
        self.scan_with(true, x.into(), out.into())
    }

    fn scan_with<T: Element>(
        &self,
        exclusive: bool,
        x: View<'_, T>,
        out: ViewMut<'_, T::Sum>,
    ) -> Result<()> {
        Error::check_lengths("a scan", x.len(), out.len())?;
        let tiles = tiles(out.view().as_ptr(), x.len());
        let ahead =
            self.info().multiprocessors as usize * SCAN_PREFETCH_BYTES / size_of::<T::Sum>();
        self.with_scratch(|scratch| {
            let mut tree = scratch.tree.take(self, tree_words::<T::Sum>(tiles))?;
            if tiles > 1 {
                self.fill_with(&mut tree, 0)?;
            }
            // SAFETY: the lengths are equal, the grid is `tiles`, and the tree was just cleared.
            let call = unsafe { scan::<T>(exclusive, x, ahead, tree, out) };
            self.launch_vector(Grid::blocks(tiles), call)
        })
    }
}
