//! Rust-CUDA's names for the functions of [`thread`](crate::thread).

use crate::{
    Dim3, WARP_SIZE,
    atomic::{Scope, fence},
    leaf,
    thread::{block_dim, block_idx, count_votes, global_rank, grid_dim, thread_idx},
};

macro_rules! by_axis {
    ($($whole:ident: $($name:ident . $axis:ident),*;)*) => {$($(
        #[doc = concat!("The `", stringify!($axis), "` of [`", stringify!($whole), "`].")]
        #[inline(always)]
        pub fn $name() -> u32 {
            $whole().$axis
        }
    )*)*};
}

by_axis! {
    thread_idx: thread_idx_x.x, thread_idx_y.y, thread_idx_z.z;
    block_idx: block_idx_x.x, block_idx_y.y, block_idx_z.z;
    block_dim: block_dim_x.x, block_dim_y.y, block_dim_z.z;
    grid_dim: grid_dim_x.x, grid_dim_y.y, grid_dim_z.z;
}

/// The low 32 bits of [`global_rank`].
#[inline(always)]
pub fn index() -> u32 {
    global_rank() as u32
}

/// The thread's position in the grid along x. It repeats in a launch that has other dimensions.
#[inline(always)]
pub fn index_1d() -> u32 {
    index_3d().x
}

/// The thread's position in the grid along x and y, with a `z` of zero.
#[inline(always)]
pub fn index_2d() -> Dim3 {
    Dim3 { z: 0, ..index_3d() }
}

/// The thread's position in the grid. Along x it wraps after 2^32 threads.
#[inline(always)]
pub fn index_3d() -> Dim3 {
    let (thread, block, size) = (thread_idx(), block_idx(), block_dim());
    let x = block.x.wrapping_mul(size.x).wrapping_add(thread.x);
    Dim3::new(x, block.y * size.y + thread.y, block.z * size.z + thread.z)
}

/// Whether this is thread 0 of block 0.
#[inline(always)]
pub fn first() -> bool {
    global_rank() == 0
}

/// [`WARP_SIZE`].
#[inline(always)]
pub fn warp_size() -> u32 {
    WARP_SIZE
}

/// A barrier that counts the threads whose `vote` is not zero.
#[inline(always)]
#[track_caller]
pub fn sync_threads_count(vote: u32) -> u32 {
    count_votes(vote != 0)
}

/// A barrier that gives 1 if no thread's `vote` is zero, and else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_and(vote: u32) -> u32 {
    (count_votes(vote == 0) == 0).into()
}

/// A barrier that gives 1 if any thread's `vote` is not zero, and else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_or(vote: u32) -> u32 {
    (count_votes(vote != 0) != 0).into()
}

/// A [`fence`] among all threads of the grid, which is the same as [`device_fence`].
#[inline(always)]
#[track_caller]
pub fn grid_fence() {
    fence(Scope::Device);
}

/// A [`fence`] among all threads on this GPU.
#[inline(always)]
#[track_caller]
pub fn device_fence() {
    fence(Scope::Device);
}

/// A [`fence`] among all GPUs and the host.
#[inline(always)]
#[track_caller]
pub fn system_fence() {
    fence(Scope::System);
}

/// Suspends the thread for up to twice this long, and at most a millisecond.
#[inline(always)]
#[track_caller]
pub fn nanosleep(nanoseconds: u32) {
    leaf::timing::sleep(nanoseconds);
}
