//! Fills, reductions and scans.

mod axis;
mod element;
mod fill;
mod reduce;
mod scan;

pub use axis::Axis;
pub use element::{Element, Float};

use crate::{Call, Grid, Instance, Result, Stream};

impl Stream {
    fn launch_vector<K: Instance>(&self, grid: Grid, call: Call<'_, K>) -> Result<()> {
        // SAFETY: every vector kernel starts by waiting for the previous one.
        self.submit(&self.0.built_in, unsafe { grid.overlapping() }, call)
    }
}
