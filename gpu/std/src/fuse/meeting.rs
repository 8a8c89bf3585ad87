//! How several blocks combine their results within one launch.

use super::{MAX_STAMPED_WORDS, PACKS_IN_FLIGHT, Stamped, opaque};
use crate::{
    DeviceCopy,
    atomic::{Atomic, Order, Scope},
    block, memory, thread, unroll,
};

/// Room for one block's state in a [`Meeting`].
pub type Slot = [u64; MAX_STAMPED_WORDS];

/// Blocks that each leave a partial result in global memory. The last to arrive merges them.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    /// A counter that only this meeting uses. It is zero before, and again after.
    pub arrivals: *mut u32,
    /// Which of the blocks the caller's is.
    pub part: u32,
    /// How many blocks meet.
    pub parts: u32,
}

impl Meeting {
    const FILLED: u32 = 1;

    /// Whether this block is the last to arrive. If so, it sees what the others' first threads
    /// wrote or saw before they arrived.
    ///
    /// # Safety
    /// The fields are as described, and every thread of each block calls this once.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrives_last(self) -> bool {
        // SAFETY: passed on to the caller.
        unsafe { self.is_last(self.arrive(Order::AcqRel)) }
    }

    /// Runs `work` in every thread of these blocks, and merges its states in a fixed order. One
    /// thread gets the result.
    ///
    /// A block arrives before its work, which hides that trip to memory. The last to arrive then
    /// waits for the others' states. They have all started, so each is sure to come.
    ///
    /// # Safety
    /// As for [`Self::arrives_last`]. `slots` has one for each block, which nobody else uses. They
    /// are zero before, and again after.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn merge<S: DeviceCopy>(
        self,
        slots: *mut Slot,
        work: impl FnOnce() -> S,
        empty: S,
        merge: impl Fn(S, S) -> S + Copy,
    ) -> Option<S> {
        // SAFETY: passed on to the caller.
        let earlier = unsafe { self.arrive(Order::Relaxed) };
        let mut state = block::reduce_to_first(work(), merge);
        if self.parts > 1 {
            // SAFETY: the caller provides a slot for each part, and a place is no larger than one.
            let place = |part: u32| unsafe { Stamped::<S>::nth(slots.cast(), part as usize) };
            if thread::rank() == 0 {
                place(self.part).write(state, Self::FILLED, Scope::Device);
            }
            // SAFETY: passed on to the caller.
            if !unsafe { self.is_last(earlier) } {
                return None;
            }
            // Several large states in flight would spill registers.
            state = if const { size_of::<S>() <= memory::PACK_BYTES } {
                self.collect::<S, PACKS_IN_FLIGHT>(place, empty, merge)
            } else {
                self.collect::<S, 1>(place, empty, merge)
            };
            state = block::reduce_to_first(state, merge);
        }
        (thread::rank() == 0).then_some(state)
    }

    /// For a block's first thread, the number of blocks that arrived before. Otherwise zero.
    ///
    /// # Safety
    /// The fields are as described.
    #[inline(always)]
    #[track_caller]
    unsafe fn arrive(self, order: Order) -> u32 {
        // If ptxas sees one address for all lanes, it adds a shuffle that waits for the answer here.
        let arrivals = self.arrivals.wrapping_add(opaque(thread::rank()) as usize);
        if thread::rank() != 0 || self.parts == 1 {
            return 0;
        }
        // SAFETY: the rank is zero, the caller provides the counter, and only atomics touch it.
        unsafe { Atomic::from_ptr(arrivals) }.with(order, Scope::Device).fetch_add(1)
    }

    /// Tells the whole block whether it arrived last, and if so resets the counter.
    ///
    /// # Safety
    /// The fields are as described, and every thread passes what [`Self::arrive`] gave it.
    #[inline(always)]
    #[track_caller]
    unsafe fn is_last(self, earlier: u32) -> bool {
        let is_last = thread::rank() == 0 && earlier == self.parts - 1;
        if is_last {
            // SAFETY: the caller provides the counter, and only atomics touch it.
            unsafe { Atomic::from_ptr(self.arrivals) }.store(0);
        }
        // A block that has lost threads would leave slots uncleared, so it must give no result.
        thread::count_votes(is_last || thread::rank() != 0) == thread::count()
    }

    /// Waits for the calling thread's share of the states, `DEPTH` at a time, and clears them.
    #[inline(always)]
    #[track_caller]
    fn collect<S: DeviceCopy, const DEPTH: usize>(
        self,
        place: impl Fn(u32) -> Stamped<S>,
        mut state: S,
        merge: impl Fn(S, S) -> S,
    ) -> S {
        let mut first = thread::rank();
        while first < self.parts {
            let part = |step: usize| first + step as u32 * thread::count();
            // Steps past the end read the first place again, so that no load waits behind a branch.
            let own = |step| place(if part(step) < self.parts { part(step) } else { first });
            let found: [_; DEPTH] = memory::array(|step| own(step).read(Self::FILLED));
            let mut is_complete = true;
            unroll!(for step in 0..DEPTH {
                is_complete &= found[step].is_some();
            });
            if is_complete {
                unroll!(for step in 0..DEPTH {
                    if let Some(theirs) = found[step].filter(|_| part(step) < self.parts) {
                        state = merge(state, theirs);
                        own(step).clear();
                    }
                });
                first = part(DEPTH);
            }
        }
        state
    }
}
