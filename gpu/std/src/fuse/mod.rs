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

mod meeting;
mod reducer;
mod source;
mod team;
mod total;
mod tuning;
mod walk;

pub use meeting::Meeting;
pub use reducer::{Fold, Reducer, Sum, pairwise};
pub use source::{Indices, Map, Source, Zip, indices};
pub use team::Team;
pub use total::{RawTotal, Total};
pub use tuning::*;
pub use walk::Alignment;

/// Keeps the compiler from moving earlier loads down to their uses, where they would run in turn.
#[inline(always)]
pub fn issue_loads() {
    crate::leaf::streaming::issue_loads();
}

/// The same value, hidden from the compiler, so that what follows from it is computed here and in
/// 32 bits. That saves the registers that would hold it from earlier.
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    crate::leaf::streaming::opaque(value)
}

/// Starts bringing `elements` into the L2 cache, on Hopper and later. One thread calls it.
///
/// # Safety
/// They are in global memory, and take less than 4 GiB.
#[inline(always)]
pub unsafe fn prefetch<T>(elements: &[T]) {
    let (start, pack) = (elements.as_ptr().cast::<u8>(), crate::memory::PACK_BYTES);
    let head = start.addr().wrapping_neg() % pack;
    let bytes = size_of_val(elements).saturating_sub(head) / pack * pack;
    if bytes > 0 {
        // SAFETY: whole, aligned packs within the elements.
        unsafe { crate::leaf::streaming::prefetch(start.add(head), bytes as u32) }
    }
}
