//! Asynchronous copies and their barriers. The tensor maps have boxes of 4 rows of 32 `f32`s.

use super::{LEN, rank};
use warpsmith_std::{
    ampere,
    hopper::{
        self, Barrier,
        tma::{self, TensorMap},
    },
    prelude::*,
};

const BOX_BYTES: u32 = 4 * LEN as u32;

/// Dynamic shared memory as floats, and its address.
fn tile() -> (Shared<f32>, u32) {
    let tile = shared::dynamic::<f32>();
    (tile, shared::address_of(tile.as_ptr()))
}

/// A barrier that every thread of the cluster may use.
fn new_barrier(arrivals: u32) -> Barrier {
    // SAFETY: the array serves nothing else, and is set up here before any use.
    let barrier = unsafe { Barrier::at(shared::address_of(shared![u64; 1].as_ptr())) };
    if rank() == 0 {
        barrier.init(arrivals);
        Barrier::publish();
    }
    hopper::sync_cluster();
    barrier
}

#[kernel(block = 32, arch = Sm80, shared_bytes = 512)]
pub unsafe fn copy_not_awaited(bug: bool, x: &[f32], y: &mut Sink<f32>) {
    let ((tile, address), source) = (tile(), x[4 * rank()..].as_ptr().cast());
    unsafe { ampere::copy_async::<16>(address + 16 * thread::rank(), source, 16) }; // blamed
    ampere::commit_copies();
    match bug {
        true => ampere::wait_for_copies::<1>(),
        false => ampere::wait_for_copies::<0>(),
    }
    y.set(rank(), tile.get(4 * rank())); // blamed
}

/// A wait covers only the waiting thread's copies.
#[kernel(block = 64, arch = Sm80, shared_bytes = 512)]
pub unsafe fn barrier_before_copy_wait(bug: bool, x: &[f32], y: &mut Sink<f32>) {
    let ((tile, address), source) = (tile(), x[rank()..].as_ptr().cast());
    unsafe { ampere::copy_async::<4>(address + 4 * thread::rank(), source, 4) }; // blamed
    ampere::commit_copies();
    thread::sync_threads();
    ampere::wait_for_copies::<0>();
    if !bug {
        thread::sync_threads();
    }
    y.set(rank(), tile.get(63 - rank())); // blamed
}

#[kernel(block = 64, arch = Sm90, shared_bytes = 512)]
pub unsafe fn wrong_parity(bug: bool, x: &TensorMap<f32>, y: &mut Sink<f32>) {
    let ((tile, address), full) = (tile(), new_barrier(2));
    if rank() == 32 {
        full.arrive_expecting(BOX_BYTES);
        unsafe { x.load([0; 3], address, full) }; // blamed
    }
    thread::sync_threads();
    if rank() == 0 {
        if bug {
            full.wait(1);
            y.set(0, tile.get(0)); // blamed
        }
        full.arrive();
        full.wait(0);
        y.set(0, tile.get(0));
    }
}

#[kernel(block = 32, arch = Sm90, shared_bytes = 512)]
pub unsafe fn too_many_bytes_expected(bug: bool, x: &TensorMap<f32>) {
    let ((_, address), full) = (tile(), new_barrier(1));
    if rank() == 0 {
        full.arrive_expecting(BOX_BYTES << u32::from(bug));
        unsafe { x.load([0; 3], address, full) };
    }
    full.wait(0); // blamed
}

#[kernel(block = 32, arch = Sm90, shared_bytes = 512)]
pub unsafe fn barrier_not_published(bug: bool, x: &TensorMap<f32>) {
    let full = unsafe { Barrier::at(shared::address_of(shared![u64; 1].as_ptr())) };
    if rank() == 0 {
        full.init(1); // blamed
        if !bug {
            Barrier::publish();
        }
        full.arrive_expecting(BOX_BYTES);
        unsafe { x.load([0; 3], tile().1, full) }; // blamed
        full.wait(0);
    }
}

#[kernel(block = 64, arch = Sm90, shared_bytes = 512)]
pub unsafe fn stage_refilled_early(bug: bool, x: &TensorMap<f32>, y: &mut Sink<f32>) {
    let ((tile, address), full) = (tile(), new_barrier(1));
    for round in 0..2 {
        if rank() == 0 {
            full.arrive_expecting(BOX_BYTES);
            unsafe { x.load([0; 3], address, full) }; // blamed
        }
        full.wait(round as u32);
        thread::sync_threads();
        y.set(64 * round + rank(), tile.get(rank())); // blamed
        if !bug {
            thread::sync_threads();
        }
    }
}

#[kernel(block = 128, arch = Sm90, shared_bytes = 512)]
pub unsafe fn store_without_fence(bug: bool, y: &TensorMap<f32>) {
    let (tile, address) = tile();
    tile.set(rank(), 1.0); // blamed
    if !bug {
        tma::fence_shared_writes();
    }
    thread::sync_threads();
    if rank() == 0 {
        unsafe { y.store([0; 3], address) }; // blamed
        tma::commit_stores();
        tma::wait_for_store_reads::<0>();
    }
}

#[kernel(block = 128, arch = Sm90, shared_bytes = 512)]
pub unsafe fn store_source_overwritten(bug: bool, y: &TensorMap<f32>) {
    let (tile, address) = tile();
    tile.set(rank(), 1.0);
    tma::fence_shared_writes();
    thread::sync_threads();
    if rank() == 0 {
        unsafe { y.store([0; 3], address) }; // blamed
        tma::commit_stores();
        if !bug {
            tma::wait_for_store_reads::<0>();
        }
        tile.set(5, 2.0); // blamed
        tma::wait_for_store_reads::<0>();
    }
}

#[kernel(block = 32, cluster = 2, arch = Sm90)]
pub unsafe fn block_leaves_cluster_early(bug: bool) {
    let barrier = new_barrier(1);
    if rank() == 0 && hopper::cluster_rank() == 0 {
        unsafe { barrier.arrive_in_block(1) }; // blamed
    }
    if !bug {
        hopper::sync_cluster();
    }
}

/// The second load lands in both blocks, and so must wait for the readers of both.
#[kernel(block = 32, cluster = 2, arch = Sm90, shared_bytes = 512)]
pub unsafe fn multicast_over_peers_reads(bug: bool, x: &TensorMap<f32>, y: &mut Sink<f32>) {
    let ((tile, address), full) = (tile(), new_barrier(1));
    for round in 0..2 {
        if rank() == 0 {
            full.arrive_expecting(BOX_BYTES);
        }
        if thread::global_rank() == 0 {
            unsafe { x.multicast([0; 3], address, full, 0b11) }; // blamed
        }
        full.wait(round as u32);
        hopper::sync_cluster();
        y.set(64 * round + thread::global_rank(), tile.get(rank())); // blamed
        match bug {
            true => thread::sync_threads(),
            false => hopper::sync_cluster(),
        }
    }
}
