//! Collectives over all threads of a block, of any size and shape.
//!
//! Every thread of the block must make the same call. Each collective has its own shared memory
//! and may be called again at once.

use crate::{DeviceCopy, WARP_SIZE, shared, thread, warp};

/// Combines the `value`s of all threads, in rank order and in a fixed tree.
///
/// Only thread 0 gets the result.
#[inline(always)]
#[track_caller]
pub fn reduce_to_first<T: DeviceCopy>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let of_warps = shared![T; WARP_SIZE as usize];
    let warps = thread::count().div_ceil(WARP_SIZE);
    let of_warp = warp::reduce_to_first(value, warp::lane_count(), &combine);
    if warp::lane_id() == 0 {
        of_warps.set((warp::index() % WARP_SIZE) as usize, of_warp);
    }
    thread::sync_threads();
    let mut total = of_warp;
    if thread::rank() < warps {
        total = of_warps.get(warp::lane_id() as usize);
    }
    thread::sync_threads();
    if warp::index() == 0 {
        total = warp::reduce_to_first(total, warps, &combine);
    }
    total
}

/// Combines the `value`s of all threads, in rank order and in a fixed tree.
///
/// Every thread gets the result.
#[inline(always)]
#[track_caller]
pub fn reduce<T: DeviceCopy>(value: T, combine: impl Fn(T, T) -> T) -> T {
    broadcast(reduce_to_first(value, combine), 0)
}

/// The `value` of the thread whose rank is `source`.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: DeviceCopy>(value: T, source: u32) -> T {
    let mailbox = shared![T; 1];
    if thread::rank() == source {
        mailbox.set(0, value);
    }
    thread::sync_threads();
    let received = mailbox.get(0);
    thread::sync_threads();
    received
}
