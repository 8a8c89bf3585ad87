//! Hopper's clusters, transaction barriers, tensor copies and warpgroup multiplies.
//!
//! They need `arch = Sm90`, and [`wgmma`] needs `arch = Sm90a`. Shared addresses come from
//! [`shared::address_of`](crate::shared::address_of).

mod barrier;
pub mod tma;
pub mod wgmma;

pub use barrier::Barrier;

use crate::leaf;

/// The position of the calling block in its cluster.
#[inline(always)]
pub fn cluster_rank() -> u32 {
    leaf::hopper::cluster_rank()
}

/// Waits for every thread of the cluster that has not returned, and makes their writes visible.
#[inline(always)]
#[track_caller]
pub fn sync_cluster() {
    leaf::hopper::sync_cluster();
}

/// Lets the stream's next kernel start early, if it was launched to overlap with this one.
#[inline(always)]
pub fn release_next_kernel() {
    leaf::hopper::release_next_kernel();
}

/// Waits until the stream's previous kernel has ended and its writes are visible. A kernel that
/// was launched to overlap must call this before it touches global memory.
#[inline(always)]
pub fn wait_for_previous_kernel() {
    leaf::hopper::wait_for_previous_kernel();
}

/// Stores four 8x8 tiles (`stmatrix`): the inverse of [`load_tiles`](crate::ampere::load_tiles).
///
/// # Safety
/// The whole warp calls this together, each lane with a 16-byte-aligned row that nobody else uses.
#[inline(always)]
#[track_caller]
pub unsafe fn store_tiles(row: u32, tiles: [u32; 4]) {
    // SAFETY: passed on to the caller.
    unsafe { leaf::hopper::store_tiles(row, tiles) }
}
