//! Clusters, `mbarrier` and `stmatrix`, through the simulator's models.

use warpsmith_sim::model::{mbarrier, warp_matrix};

pub use warpsmith_sim::{
    model::mbarrier::publish as publish_barriers,
    sync::{cluster_barrier as sync_cluster, wait_for_previous_kernel},
    thread::block_rank as cluster_rank,
};

/// Simulated kernels never overlap, though the checks treat them as if they might.
pub fn release_next_kernel() {}

#[track_caller]
pub unsafe fn store_tiles(row: u32, tiles: [u32; 4]) {
    warp_matrix::store_tiles(row, tiles);
}

#[track_caller]
pub unsafe fn barrier_init(barrier: u32, arrivals: u32) {
    mbarrier::init(barrier, arrivals);
}

#[track_caller]
pub unsafe fn barrier_arrive(barrier: u32) {
    mbarrier::arrive(cluster_rank(), barrier, 0);
}

#[track_caller]
pub unsafe fn barrier_arrive_expecting(barrier: u32, bytes: u32) {
    mbarrier::arrive(cluster_rank(), barrier, bytes);
}

#[track_caller]
pub unsafe fn barrier_arrive_in_block(barrier: u32, rank: u32) {
    mbarrier::arrive(rank, barrier, 0);
}

#[track_caller]
pub unsafe fn barrier_wait(barrier: u32, parity: u32) {
    mbarrier::wait(barrier, parity);
}
