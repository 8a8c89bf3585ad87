//! Where the calling thread is in the launch, and the barriers of its block.

mod rust_cuda;

pub use rust_cuda::*;

use crate::{Dim3, leaf};

/// The thread's position in its block: CUDA's `threadIdx`.
#[inline(always)]
pub fn thread_idx() -> Dim3 {
    leaf::thread::thread_idx()
}

/// The block's position in the grid: CUDA's `blockIdx`.
#[inline(always)]
pub fn block_idx() -> Dim3 {
    leaf::thread::block_idx()
}

/// The size of a block in threads: CUDA's `blockDim`.
#[inline(always)]
pub fn block_dim() -> Dim3 {
    leaf::thread::block_dim()
}

/// The size of the grid in blocks: CUDA's `gridDim`.
#[inline(always)]
pub fn grid_dim() -> Dim3 {
    leaf::thread::grid_dim()
}

/// The thread's number in its block, counted along x, then y, then z.
#[inline(always)]
pub fn rank() -> u32 {
    let (index, size) = (thread_idx(), block_dim());
    index.x + size.x * (index.y + size.y * index.z)
}

/// The number of threads in a block.
#[inline(always)]
pub fn count() -> u32 {
    let size = block_dim();
    size.x * size.y * size.z
}

/// The block's number in the grid, counted along x, then y, then z.
#[inline(always)]
pub fn block_rank() -> usize {
    let (index, size) = (block_idx(), grid_dim());
    index.x as usize + size.x as usize * (index.y + size.y * index.z) as usize
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn block_count() -> usize {
    let size = grid_dim();
    size.x as usize * (size.y * size.z) as usize
}

/// The thread's number in the whole grid, block after block. No two threads share one.
#[inline(always)]
pub fn global_rank() -> usize {
    block_rank() * count() as usize + rank() as usize
}

/// The number of threads in the whole grid.
#[inline(always)]
pub fn global_count() -> usize {
    block_count() * count() as usize
}

/// Waits until every thread of the block is here, and makes their earlier writes visible to each
/// other.
///
/// A GPU does not wait for threads that have returned, but the checking simulator reports them.
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    leaf::thread::barrier();
}

/// [`sync_threads`], which also counts the threads whose `vote` is true.
#[inline(always)]
#[track_caller]
pub fn count_votes(vote: bool) -> u32 {
    leaf::thread::barrier_count(vote)
}

/// Waits until `threads` threads have reached barrier number `id`.
///
/// # Safety
/// `id` is 1 to 15 and `threads` a multiple of 32. Whole warps call this together, and all who use
/// the barrier at one time give the same count.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_group(id: u32, threads: u32) {
    // SAFETY: passed on to the caller.
    unsafe { leaf::thread::named_barrier(id, threads) }
}

/// Counts towards barrier number `id` without waiting.
///
/// # Safety
/// As for [`sync_group`].
#[inline(always)]
#[track_caller]
pub unsafe fn arrive_at_group(id: u32, threads: u32) {
    // SAFETY: passed on to the caller.
    unsafe { leaf::thread::named_arrive(id, threads) }
}
