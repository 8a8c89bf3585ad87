//! Tuned skeletons for whole-array work. A kernel describes its elements as a [`Source`] and ends
//! in [`Source::store`] or [`Source::reduce`], which make one pass at memory speed.
//!
//! ```
//! use warpsmith_std::prelude::*;
//!
//! #[kernel]
//! pub fn squared_distance(x: &[f32], y: &[f32], total: &mut Total<f32>) {
//!     x.zip(y).map(|(x, y)| (x - y) * (x - y)).sum(total);
//! }
//! ```
//!
//! Every thread of the grid must make the same call. The grid may have any size.

mod reducer;
mod source;
mod total;
mod tuning;
mod walk;

pub use reducer::{Fold, Reducer, Sum};
pub use source::{Indices, Map, Source, Zip, indices};
pub use total::{RawTotal, Total};
pub use tuning::*;
pub use walk::Alignment;
