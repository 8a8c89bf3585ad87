//! Exchanges among the lanes of a mask. As on a GPU, lanes that have ended are not waited for.

use super::Meeting;
use crate::{
    Caller, Fault, FaultKind, StepKind,
    check::Knowledge,
    thread::{self, Reason, Thread, fail},
};
use std::{cell::Cell, mem::MaybeUninit, panic::Location};
use warpsmith_abi::WARP_SIZE;

pub(crate) const LANES: usize = WARP_SIZE as usize;

/// A register's worth of a value, which may be padding.
pub type Word = MaybeUninit<u32>;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Barrier,
    Shuffle,
    Exchange,
}

#[derive(Clone, Copy)]
struct Offer {
    operation: Operation,
    mask: u32,
    word: Word,
    /// The lane that a shuffle reads.
    source: u32,
    at: Caller,
}

pub(crate) struct Warp {
    /// The lanes that the block's size gives it, and those of them that have not ended.
    present: Cell<u32>,
    live: Cell<u32>,
    /// Lanes that have made an offer and wait for the rest of their mask.
    arrived: Cell<u32>,
    offers: [Cell<Offer>; LANES],
    /// For each lane, the members and words of its last completed operation. A shuffle sets only
    /// the first word.
    members: [Cell<u32>; LANES],
    received: [Cell<[Word; LANES]>; LANES],
    pub meeting: Meeting<LANES>,
}

impl Default for Warp {
    fn default() -> Self {
        let (operation, word, at) = (Operation::Barrier, Word::new(0), Location::caller());
        let offer = Offer { operation, mask: 0, word, source: 0, at };
        Self {
            present: Cell::new(0),
            live: Cell::new(0),
            arrived: Cell::new(0),
            offers: std::array::from_fn(|_| Cell::new(offer)),
            members: Default::default(),
            received: [const { Cell::new([Word::new(0); LANES]) }; LANES],
            meeting: Meeting::default(),
        }
    }
}

fn has(mask: u32, lane: u32) -> bool {
    mask >> lane & 1 == 1
}

impl Warp {
    pub fn reset(&self, lanes: u32) {
        self.present.set(u32::MAX >> (WARP_SIZE - lanes));
        self.live.set(self.present.get());
        self.arrived.set(0);
    }

    pub fn retire(&self, lane: u32) {
        self.live.update(|live| live & !(1 << lane));
    }

    fn first_word(&self, lane: u32) -> &Cell<Word> {
        &self.received[lane as usize].as_array_of_cells()[0]
    }

    /// Hands out the words if every live lane of the offer's mask has arrived with that same mask.
    fn complete_if_reached(&self, thread: &Thread, own: &Offer) {
        let members = own.mask & self.live.get();
        let lanes = || (0..WARP_SIZE).filter(move |&lane| has(members, lane));
        let offer = |lane: u32| self.offers[lane as usize].get();
        if members & !self.arrived.get() != 0 || lanes().any(|lane| offer(lane).mask != own.mask) {
            return;
        }
        let first_id = thread.id - thread.lane();
        if let Some(lane) = lanes().find(|&lane| offer(lane).operation != own.operation) {
            let site = |lane, at| thread.cluster.site(first_id + lane, at, "takes part here");
            let message = "the lanes of one mask run different warp operations";
            let fault = Fault::new(FaultKind::WrongMask, message, site(thread.lane(), own.at));
            fail(fault.and(site(lane, offer(lane).at)));
        }
        let mut words = [Word::new(0); LANES];
        lanes().for_each(|lane| words[lane as usize] = offer(lane).word);
        for lane in lanes() {
            self.members[lane as usize].set(members);
            match own.operation {
                Operation::Barrier => {}
                Operation::Shuffle => self.first_word(lane).set(words[offer(lane).source as usize]),
                Operation::Exchange => self.received[lane as usize].set(words),
            }
        }
        if own.operation == Operation::Barrier {
            let ids = lanes().map(move |lane| first_id + lane);
            thread.tell(|checker| checker.order.synchronise(ids, Knowledge::default()));
        }
        self.arrived.update(|arrived| arrived & !members);
    }
}

#[inline]
#[track_caller]
fn take_part(thread: &Thread, operation: Operation, mask: u32, word: Word, source: u32) -> &Warp {
    let (warp, lane) = (thread.warp(), thread.lane());
    if !has(mask, lane) {
        let message = format!("lane {lane} is not in its own mask {mask:#010x}");
        fail(Fault::new(FaultKind::WrongMask, message, thread.here("takes part")));
    }
    let offer = Offer { operation, mask, word, source, at: Location::caller() };
    warp.offers[lane as usize].set(offer);
    warp.arrived.update(|arrived| arrived | 1 << lane);
    let waiting = || has(warp.arrived.get(), lane);
    thread.wait_until(Reason::Lanes { mask }, || {
        if waiting() && mask & warp.live.get() & !warp.arrived.get() == 0 {
            warp.complete_if_reached(thread, &offer);
        }
        !waiting()
    });
    warp
}

/// Waits for the lanes of `mask`, and orders their accesses to memory.
#[track_caller]
pub fn warp_barrier(mask: u32) {
    let thread = thread::current();
    if !thread.omits(StepKind::WarpBarrier) {
        take_part(thread, Operation::Barrier, mask, Word::new(0), 0);
    }
}

/// Waits for the lanes of `mask` and returns the word that each offered; other lanes read as 0.
#[track_caller]
pub fn warp_exchange(mask: u32, word: Word) -> [Word; LANES] {
    let thread = thread::current();
    take_part(thread, Operation::Exchange, mask, word, 0).received[thread.lane() as usize].get()
}

/// Waits for the lanes of `mask` and returns the word of lane `source`, modulo 32.
///
/// `shifts` says that every lane reads at one distance, so that those at the mask's edge read
/// outside it by design.
#[track_caller]
pub fn warp_shuffle(mask: u32, word: Word, source: u32, shifts: bool) -> Word {
    let (thread, source) = (thread::current(), source % WARP_SIZE);
    let warp = take_part(thread, Operation::Shuffle, mask, word, source);
    if has(warp.members[thread.lane() as usize].get(), source) {
        return warp.first_word(thread.lane()).get();
    }
    if thread.is_checked() && has(warp.present.get(), source) && (has(mask, source) || !shifts) {
        let why = if has(mask, source) { "has returned" } else { "is not in the mask" };
        let message = format!("a shuffle with mask {mask:#010x} reads lane {source}, which {why}");
        let fault = Fault::new(FaultKind::WrongMask, message, thread.here("gets garbage"));
        fail(fault.help("keep every lane to the last shuffle, giving idle ones a neutral value"));
    }
    Word::new(u32::MAX)
}
