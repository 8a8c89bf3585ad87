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
    reduce_in_tree::<T, false>(value, combine)
}

/// [`reduce_to_first`], which with `COUNTS` panics if some threads have left it out.
#[inline(always)]
#[track_caller]
pub(crate) fn reduce_in_tree<T: DeviceCopy, const COUNTS: bool>(
    value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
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
    if COUNTS {
        let is_whole = thread::count_votes(true) == thread::count();
        assert!(is_whole, "some threads of this block left out the reduction");
    } else {
        thread::sync_threads();
    }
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

/// The `value` of the thread whose rank is `source`. Panics if there is none.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: DeviceCopy>(value: T, source: u32) -> T {
    assert!(source == 0 || source < thread::count(), "the block has no thread {source}");
    let mailbox = shared![T; 1];
    if thread::rank() == source {
        mailbox.set(0, value);
    }
    thread::sync_threads();
    let received = mailbox.get(0);
    thread::sync_threads();
    received
}

/// One thread's share of a [`scan`].
#[derive(Clone, Copy, Debug)]
pub struct Scan<T> {
    /// The values of the threads before this one, combined. Thread 0 has the scan's `empty`.
    pub exclusive: T,
    /// The values of the threads up to and including this one, combined.
    pub inclusive: T,
    /// The values of all threads, combined.
    pub total: T,
}

/// Prefix sums of the `value`s of all threads, in rank order and in a fixed tree.
///
/// `combine` must be associative. It need not commute, and is never given `empty`.
#[inline(always)]
#[track_caller]
pub fn scan<T: DeviceCopy>(value: T, empty: T, combine: impl Fn(T, T) -> T) -> Scan<T> {
    let of_warps = shared![T; WARP_SIZE as usize];
    let (lane, own_warp) = (warp::lane_id(), warp::index() % WARP_SIZE);
    let in_warp = warp::inclusive_scan(value, &combine);
    let below = warp::ALL.shuffle_up(in_warp, 1);
    if lane == warp::lane_count() - 1 {
        of_warps.set(own_warp as usize, in_warp);
    }
    thread::sync_threads();
    let (mut before, mut total) = (empty, of_warps.get(0));
    for other in 1..thread::count().div_ceil(WARP_SIZE).min(WARP_SIZE) {
        if other == own_warp {
            before = total;
        }
        total = combine(total, of_warps.get(other as usize));
    }
    thread::sync_threads();
    let from_start = |in_warp| if own_warp == 0 { in_warp } else { combine(before, in_warp) };
    let exclusive = if lane == 0 { before } else { from_start(below) };
    Scan { exclusive, inclusive: from_start(in_warp), total }
}
