//! Models of clusters, `mbarrier` and `stmatrix`.

use super::{
    ampere::group_and_place,
    memory::shared_pointer,
    warp::{gather, sync},
};
use warpsmith_sim::{shared, thread};

pub use warpsmith_sim::{
    sync::cluster_barrier as sync_cluster, thread::block_rank as cluster_rank,
};

/// Simulated kernels never overlap.
pub fn release_next_kernel() {}

pub fn wait_for_previous_kernel() {}

#[track_caller]
pub unsafe fn store_tiles(row: u32, tiles: [u32; 4]) {
    assert!(row.is_multiple_of(16), "shared address {row} is not aligned to 16 bytes");
    let (rows, (g, q)) = (gather(u32::MAX, row), group_and_place());
    for (tile, pair) in tiles.into_iter().enumerate() {
        // SAFETY: inside a row that the caller vouches for.
        unsafe { shared_pointer::<u32>(rows[8 * tile + g] + 4 * q as u32).write(pair) };
    }
    sync(u32::MAX);
}

/// A barrier's eight bytes.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct State {
    pending_bytes: i32,
    pending_arrivals: u16,
    /// Twice the arrivals of a phase, plus the parity of the current one.
    arrivals_and_parity: u16,
}

/// Counts arrivals and bytes on the barrier in block `rank`, and ends the phase if none are left.
#[track_caller]
pub(super) unsafe fn count(rank: u32, barrier: u32, arrivals: u16, bytes: i32) {
    // SAFETY: the caller vouches for the barrier, and only this OS thread touches the cluster.
    let state = unsafe { &mut *shared::pointer_to(rank, barrier).cast::<State>() };
    state.pending_bytes += bytes;
    state.pending_arrivals =
        state.pending_arrivals.checked_sub(arrivals).expect("too many arrivals in one phase");
    if state.pending_bytes == 0 && state.pending_arrivals == 0 {
        state.arrivals_and_parity ^= 1;
        state.pending_arrivals = state.arrivals_and_parity >> 1;
    }
}

#[track_caller]
pub unsafe fn barrier_init(barrier: u32, arrivals: u32) {
    let arrivals = arrivals as u16;
    let state =
        State { pending_bytes: 0, pending_arrivals: arrivals, arrivals_and_parity: arrivals << 1 };
    // SAFETY: passed on to the caller.
    unsafe { shared_pointer::<State>(barrier).write(state) };
}

pub fn publish_barriers() {}

#[track_caller]
pub unsafe fn barrier_arrive(barrier: u32) {
    // SAFETY: passed on to the caller.
    unsafe { count(cluster_rank(), barrier, 1, 0) }
}

#[track_caller]
pub unsafe fn barrier_arrive_expecting(barrier: u32, bytes: u32) {
    // SAFETY: passed on to the caller.
    unsafe { count(cluster_rank(), barrier, 1, bytes as i32) }
}

#[track_caller]
pub unsafe fn barrier_arrive_in_block(barrier: u32, rank: u32) {
    // SAFETY: passed on to the caller.
    unsafe { count(rank, barrier, 1, 0) }
}

#[track_caller]
pub unsafe fn barrier_wait(barrier: u32, parity: u32) {
    let state = shared_pointer::<State>(barrier);
    // SAFETY: passed on to the caller.
    thread::wait_until(|| u32::from(unsafe { state.read() }.arrivals_and_parity & 1) != parity);
}
