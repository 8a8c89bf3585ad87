//! Barriers and warp exchanges. As on a GPU, threads that have ended are not waited for.

use crate::thread::{self, Thread};
use std::{cell::Cell, mem::MaybeUninit};
use warpsmith_abi::WARP_SIZE;

/// Barriers in a block. Number 0 is the one that spans the whole block.
pub const NAMED_BARRIERS: usize = 16;

const LANES: usize = WARP_SIZE as usize;

/// A register's worth of a value, which may be padding.
pub type Word = MaybeUninit<u32>;

#[derive(Default)]
pub(crate) struct Barrier {
    arrived: Cell<u32>,
    votes: Cell<u32>,
    generation: Cell<u64>,
    last_votes: Cell<u32>,
}

impl Barrier {
    pub fn reset(&self) {
        self.arrived.set(0);
        self.votes.set(0);
    }

    /// Returns the generation that the arrival counts towards.
    fn arrive(&self, vote: bool) -> u64 {
        self.arrived.update(|arrived| arrived + 1);
        self.votes.update(|votes| votes + u32::from(vote));
        self.generation.get()
    }

    fn open_if_reached(&self, expected: u32) {
        if self.arrived.get() >= expected {
            self.last_votes.set(self.votes.get());
            self.generation.update(|generation| generation + 1);
            self.reset();
        }
    }

    #[track_caller]
    fn pass(&self, thread: &Thread<'_>, vote: bool, expected: impl Fn() -> u32) -> u32 {
        let generation = self.arrive(vote);
        thread.cluster.progressed.set(true);
        thread.wait_until(|| {
            if self.generation.get() == generation {
                self.open_if_reached(expected());
            }
            self.generation.get() != generation
        });
        self.last_votes.get()
    }
}

/// Waits for the whole block, and returns how many of its threads voted true.
#[track_caller]
pub fn block_barrier(vote: bool) -> u32 {
    let thread = thread::current();
    thread.block.barriers[0].pass(thread, vote, || thread.block.live_threads.get())
}

/// Waits until `threads` threads have arrived at barrier `id`.
#[track_caller]
pub fn named_barrier(id: u32, threads: u32) {
    let thread = thread::current();
    thread.block.barriers[id as usize].pass(thread, false, || threads);
}

/// Counts towards barrier `id` without waiting for it.
pub fn named_arrive(id: u32, threads: u32) {
    let thread = thread::current();
    let barrier = &thread.block.barriers[id as usize];
    barrier.arrive(false);
    barrier.open_if_reached(threads);
    thread.cluster.progressed.set(true);
}

/// Waits for every block of the cluster.
#[track_caller]
pub fn cluster_barrier() {
    let thread = thread::current();
    let live = || thread.cluster.blocks.iter().map(|block| block.live_threads.get()).sum();
    thread.cluster.barrier.pass(thread, false, live);
}

pub(crate) struct Warp {
    live: Cell<u32>,
    /// Lanes that have offered a word and wait for the rest of their mask.
    arrived: Cell<u32>,
    masks: [Cell<u32>; LANES],
    offered: [Cell<Word>; LANES],
    /// For each lane, the words of its last completed exchange.
    received: [Cell<[Word; LANES]>; LANES],
}

impl Default for Warp {
    fn default() -> Self {
        Self {
            live: Cell::new(0),
            arrived: Cell::new(0),
            masks: Default::default(),
            offered: [const { Cell::new(Word::new(0)) }; LANES],
            received: [const { Cell::new([Word::new(0); LANES]) }; LANES],
        }
    }
}

impl Warp {
    pub fn reset(&self, lanes: u32) {
        self.live.set(u32::MAX >> (WARP_SIZE - lanes));
        self.arrived.set(0);
    }

    pub fn retire(&self, lane: u32) {
        self.live.update(|live| live & !(1 << lane));
    }

    /// Hands out the words if every live lane of `mask` has arrived with that same mask.
    fn complete_if_reached(&self, mask: u32) {
        let members = mask & self.live.get();
        let lanes = || (0..LANES).filter(move |lane| members >> lane & 1 == 1);
        if members & !self.arrived.get() != 0 || lanes().any(|lane| self.masks[lane].get() != mask)
        {
            return;
        }
        let mut words = [Word::new(0); LANES];
        lanes().for_each(|lane| words[lane] = self.offered[lane].get());
        lanes().for_each(|lane| self.received[lane].set(words));
        self.arrived.update(|arrived| arrived & !members);
    }
}

/// Waits for the lanes of `mask` and returns the word that each offered; other lanes read as 0.
#[track_caller]
pub fn warp_exchange(mask: u32, word: Word) -> [Word; LANES] {
    let thread = thread::current();
    let (warp, lane) = (thread.warp(), thread.lane() as usize);
    assert!(mask >> lane & 1 == 1, "lane {lane} is not in its own mask {mask:#010x}");
    warp.masks[lane].set(mask);
    warp.offered[lane].set(word);
    warp.arrived.update(|arrived| arrived | 1 << lane);
    thread.cluster.progressed.set(true);
    let waiting = || warp.arrived.get() >> lane & 1 == 1;
    thread.wait_until(|| {
        if waiting() {
            warp.complete_if_reached(mask);
        }
        !waiting()
    });
    warp.received[lane].get()
}
