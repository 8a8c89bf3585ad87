//! Barriers of blocks, groups of warps and clusters.
//!
//! As on a GPU, threads that have ended are not waited for. Checks report that for a block.

use crate::{
    Caller, Fault, FaultKind, StepKind,
    check::{Agent, Knowledge},
    launch::ThreadId,
    thread::{self, Reason, Thread, fail},
};
use std::{
    cell::{Cell, RefCell},
    panic::Location,
};
use warpsmith_abi::WARP_SIZE;

/// Barriers in a block. Number 0 is the one that spans the whole block.
pub(crate) const NAMED_BARRIERS: usize = 16;

#[derive(Default)]
pub(crate) struct Barrier {
    arrived: Cell<u32>,
    votes: Cell<u32>,
    generation: Cell<u64>,
    last_votes: Cell<u32>,
    /// The rest is kept only when checked. Who arrived first, where, and expecting how many.
    first: Cell<Option<(ThreadId, Caller, u32)>>,
    /// At a named barrier: the threads that wait, and what the others left for them.
    waiters: RefCell<Vec<ThreadId>>,
    released: RefCell<Knowledge>,
}

impl Barrier {
    pub fn reset(&self) {
        self.arrived.set(0);
        self.votes.set(0);
        self.first.set(None);
        self.waiters.borrow_mut().clear();
        self.released.take();
    }

    fn open(&self) {
        self.last_votes.set(self.votes.get());
        self.generation.update(|generation| generation + 1);
        self.reset();
    }

    /// Arrives and waits. Whichever thread finds `expected` reached calls `opening` first.
    #[inline]
    #[track_caller]
    fn pass(&self, thread: &Thread, why: Reason, expected: impl Fn() -> u32, opening: impl Fn()) {
        let generation = self.generation.get();
        self.arrived.update(|arrived| arrived + 1);
        thread.wait_until(why, || {
            if self.generation.get() == generation && self.arrived.get() >= expected() {
                opening();
                self.open();
            }
            self.generation.get() != generation
        });
    }

    /// The first arrival, which may be this one.
    #[track_caller]
    fn first_arrival(&self, thread: &Thread, threads: u32) -> (ThreadId, Caller, u32) {
        let first = self.first.get().unwrap_or((thread.id, Location::caller(), threads));
        self.first.set(Some(first));
        first
    }
}

/// Waits for the whole block, and returns how many of its threads voted true.
#[track_caller]
pub fn block_barrier(vote: bool) -> u32 {
    let (thread, at) = (thread::current(), Location::caller());
    if thread.omits(StepKind::BlockBarrier) {
        return vote.into();
    }
    let barrier = &thread.block.barriers[0];
    if thread.is_checked() {
        let (first, first_at, _) = barrier.first_arrival(thread, 0);
        if !std::ptr::eq(first_at, at) && first_at != at {
            let message = "the threads of a block wait at different barriers";
            let other = thread.cluster.site(first, first_at, "waits here");
            let fault = Fault::new(FaultKind::Divergence, message, thread.here("waits here"));
            fail(fault.and(other).help("move the barrier out of the branch or uneven loop"));
        }
    }
    barrier.votes.update(|votes| votes + u32::from(vote));
    let opening = || {
        thread.check(|checker| {
            let (launch, live) = (&thread.cluster.launch, thread.block.live_threads.get());
            let all = launch.block_threads();
            if live < all {
                let message = format!("only {live} of the block's {all} threads reach a barrier");
                let site = thread.cluster.site(thread.id, at, "waits, but others have returned");
                let help = "keep every thread to the last barrier, and guard only its accesses";
                return Err(Fault::new(FaultKind::Divergence, message, site).help(help));
            }
            checker.order.synchronise(launch.ids_of(thread.block_rank), Knowledge::default());
            checker.measure_patterns();
            Ok(())
        });
    };
    barrier.pass(thread, Reason::BlockBarrier, || thread.block.live_threads.get(), opening);
    barrier.last_votes.get()
}

#[track_caller]
fn named(thread: &Thread, id: u32, threads: u32) -> &Barrier {
    let all = thread.cluster.launch.id_stride();
    let counts = || format!("counts {threads} threads at barrier {id}");
    let is_named = (1..NAMED_BARRIERS as u32).contains(&id);
    if !is_named || !(1..=all).contains(&threads) || !threads.is_multiple_of(WARP_SIZE) {
        let message = format!("barriers are 1 to 15, and count whole warps, up to {all} threads");
        fail(Fault::new(FaultKind::BarrierMisuse, message, thread.here(counts())));
    }
    let barrier = &thread.block.barriers[id as usize];
    if thread.is_checked() {
        let (first, at, expected) = barrier.first_arrival(thread, threads);
        if expected != threads {
            let message = format!("threads disagree on the count of barrier {id}");
            let other = thread.cluster.site(first, at, format!("counts {expected}"));
            fail(Fault::new(FaultKind::BarrierMisuse, message, thread.here(counts())).and(other));
        }
    }
    barrier
}

/// Counts the calling warp, as one, towards barrier `id`. Returns the generation that it joined.
#[track_caller]
fn arrive_as_warp(thread: &Thread, id: u32, threads: u32, waits: bool) -> u64 {
    let mut generation = 0;
    let barrier = named(thread, id, threads);
    thread.warp().meeting.attend(thread, &mut generation, |lanes| {
        lanes.into_iter().for_each(|generation| *generation = barrier.generation.get());
        barrier.arrived.update(|arrived| arrived + WARP_SIZE);
        let is_reached = barrier.arrived.get() >= threads;
        thread.tell(|checker| {
            let (mut waiters, first) = (barrier.waiters.borrow_mut(), thread.id - thread.lane());
            for id in first..first + WARP_SIZE {
                match waits {
                    true => waiters.push(id),
                    false => barrier.released.borrow_mut().join(&checker.order.release(id)),
                }
            }
            if is_reached {
                waiters.sort_unstable();
                checker.order.synchronise(waiters.iter().copied(), barrier.released.take());
            }
        });
        if is_reached {
            barrier.open();
        }
    });
    generation
}

/// Waits until `threads` threads have arrived at barrier `id`.
#[track_caller]
pub fn named_barrier(id: u32, threads: u32) {
    let thread = thread::current();
    if !thread.omits(StepKind::GroupBarrier) {
        let joined = arrive_as_warp(thread, id, threads, true);
        let generation = &thread.block.barriers[id as usize].generation;
        thread.wait_until(Reason::GroupBarrier { id, threads }, || generation.get() != joined);
    }
}

/// Counts towards barrier `id` without waiting for it.
#[track_caller]
pub fn named_arrive(id: u32, threads: u32) {
    arrive_as_warp(thread::current(), id, threads, false);
}

/// Waits for every block of the cluster.
#[track_caller]
pub fn cluster_barrier() {
    let thread = thread::current();
    if thread.omits(StepKind::ClusterBarrier) {
        return;
    }
    let cluster = &thread.cluster;
    let live = || cluster.blocks.iter().map(|block| block.live_threads.get()).sum();
    let everyone = || 0..cluster.launch.cluster * cluster.launch.id_stride();
    let opening =
        || thread.tell(|checker| checker.order.synchronise(everyone(), Knowledge::default()));
    cluster.barrier.pass(thread, Reason::ClusterBarrier, live, opening);
}

/// Waits for the stream's previous kernel, which here has always ended.
#[track_caller]
pub fn wait_for_previous_kernel() {
    let thread = thread::current();
    if thread.cluster.launch.overlaps && !thread.omits(StepKind::KernelWait) {
        thread.tell(|it| it.order.known_mut(thread.id).learn(Agent::PreviousKernel, 0, 1));
    }
}
