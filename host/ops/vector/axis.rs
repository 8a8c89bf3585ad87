//! Reductions of a matrix along one axis.

use super::{Element, Float, reduce::refuse_empty};
use crate::{Error, Grid, Matrix, Result, Stream, View, ViewMut};
use warpsmith_kernels::vector::{
    across::Across,
    down::Down,
    reduce::*,
    tuning::{COLUMN_BLOCKS, ROW_BLOCKS},
};

/// The direction in which a matrix is reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Down each column, with one result per column: NumPy's axis 0.
    Down,
    /// Across each row, with one result per row: NumPy's axis 1.
    Across,
}

/// A reduction in terms of a dense row-major matrix.
struct Lines<'a, T> {
    data: View<'a, T>,
    axis: Axis,
    /// The number of results.
    count: usize,
    /// The number of elements in each.
    len: usize,
}

impl<'a, T: Element> Lines<'a, T> {
    fn new(x: Matrix<'a, T>, axis: Axis, results: usize) -> Result<Self> {
        let [_, rows, columns] = x.layout.shape;
        let (count, len) = if axis == Axis::Down { (columns, rows) } else { (rows, columns) };
        if results != count {
            return Err(Error::Shape(format!(
                "reducing {axis:?} a {rows}x{columns} matrix gives {count} results, but the \
                 output has room for {results}"
            )));
        }
        let axis = match axis {
            _ if x.layout.is_dense() => axis,
            Axis::Down if x.layout.transposed().is_dense() => Axis::Across,
            Axis::Across if x.layout.transposed().is_dense() => Axis::Down,
            _ => {
                return Err(Error::Unsupported(format!(
                    "reducing along an axis needs one matrix without gaps, not {} with strides {:?}",
                    x.layout, x.layout.strides
                )));
            }
        };
        let data = x.data.slice(..rows * columns);
        // A single column is contiguous, and so is read as a row.
        Ok(Self { data, axis: if count == 1 { Axis::Across } else { axis }, count, len })
    }
}

/// Declares reductions by their two kernels. `$empty` names one that needs an element.
macro_rules! reductions {
    ($($name:ident<$bound:ident>($($empty:literal)?) -> $output:ty =
        $whole:ident: $across:ident, $down:ident($($smallest:literal)?);)*) => {
        impl Stream {$(
            #[doc = concat!("Queues [`Self::", stringify!($whole), "`] of each column or row of `x`, into `out`.")]
            pub fn $name<'a, T: $bound>(
                &self,
                x: Matrix<'a, T>,
                axis: Axis,
                out: impl Into<ViewMut<'a, $output>>,
            ) -> Result<()> {
                let out = out.into();
                let Lines { data, axis, count, len } = Lines::new(x, axis, out.len())?;
                $(refuse_empty(len, $empty)?;)?
                if count == 0 {
                    return Ok(());
                }
                let blocks = if axis == Axis::Across { ROW_BLOCKS } else { COLUMN_BLOCKS };
                let full = (self.info().multiprocessors * blocks) as usize;
                self.with_scratch(|scratch| {
                    let arrivals = scratch.arrivals.take(self, full)?;
                    if axis == Axis::Across {
                        let plan = Across::new::<T>(count, len, full);
                        let partials = scratch.partials.take(self, full)?;
                        // SAFETY: every size is the plan's.
                        let call = unsafe { $across::<T>($($smallest,)? data, plan, arrivals, partials, out) };
                        return self.launch_vector(Grid::blocks(plan.blocks()), call);
                    }
                    let plan = Down::new::<T>(len, count, full);
                    let partials = scratch.partials.take(self, plan.partials::<T>())?;
                    // SAFETY: every size is the plan's.
                    let call = unsafe { $down::<T>($($smallest,)? data, plan, arrivals, partials, out) };
                    self.launch_vector(Grid::blocks(plan.blocks::<T>()), call)
                })
            }
        )*}
    };
}

reductions! {
    sum_axis<Element>() -> T::Sum = sum: sum_across, sum_down();
    norm_axis<Float>() -> T::Sum = norm: norm_across, norm_down();
    min_axis<Element>("minimum") -> T = min: extreme_across, extreme_down(true);
    max_axis<Element>("maximum") -> T = max: extreme_across, extreme_down(false);
    argmin_axis<Element>("argmin") -> u64 = argmin: place_across, place_down(true);
    argmax_axis<Element>("argmax") -> u64 = argmax: place_across, place_down(false);
}
