//! Positions and block barriers.

use crate::{Arch, Dim3};
use warpsmith_sim::{sync, thread};

pub use thread::{block_index as block_idx, index as thread_idx};

#[inline]
pub fn block_dim() -> Dim3 {
    thread::launch().block
}

#[inline]
pub fn grid_dim() -> Dim3 {
    thread::launch().grid
}

#[inline]
pub fn arch() -> Arch {
    thread::launch().arch
}

#[track_caller]
pub fn barrier() {
    sync::block_barrier(false);
}

#[track_caller]
pub fn barrier_count(vote: bool) -> u32 {
    sync::block_barrier(vote)
}

#[track_caller]
pub unsafe fn named_barrier(id: u32, threads: u32) {
    sync::named_barrier(id, threads);
}

#[track_caller]
pub unsafe fn named_arrive(id: u32, threads: u32) {
    sync::named_arrive(id, threads);
}
