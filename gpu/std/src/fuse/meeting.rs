//! How several blocks combine their results within one launch, without waiting for each other.

use super::{PACKS_IN_FLIGHT, REDUCE_THREADS};
use crate::{
    DeviceCopy,
    atomic::{Atomic, Order, Scope},
    block, memory, thread, unroll,
};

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
    /// Whether this block is the last to arrive. If so, it sees what the others' first threads
    /// wrote or saw before they arrived.
    ///
    /// # Safety
    /// The fields are as described, and every thread of each block calls this once.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrives_last(self) -> bool {
        // SAFETY: the caller provides the counter, and only atomics touch it.
        let arrivals = unsafe { Atomic::from_ptr(self.arrivals) };
        let is_last = thread::rank() == 0
            && arrivals.with(Order::AcqRel, Scope::Device).fetch_add(1) == self.parts - 1;
        if is_last {
            arrivals.store(0);
        }
        thread::count_votes(is_last) != 0
    }

    /// Merges the `state` of each block's first thread, in a fixed order. One thread gets it.
    ///
    /// # Safety
    /// As for [`Self::arrives_last`]. `partials` has a slot for each block, which nobody else uses.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn merge<S: DeviceCopy>(
        self,
        partials: *mut S,
        mut state: S,
        empty: S,
        merge: impl Fn(S, S) -> S + Copy,
    ) -> Option<S> {
        if self.parts > 1 {
            if thread::rank() == 0 {
                // SAFETY: this block's own slot.
                unsafe { memory::store(partials.add(self.part as usize), [state]) };
            }
            // SAFETY: passed on to the caller.
            if !unsafe { self.arrives_last() } {
                return None;
            }
            state = empty;
            // All threads take the same turns. A warp that splits here runs its shuffles slowly.
            let mut first = 0;
            while first < self.parts {
                let slot = |step: usize| first + step as u32 * thread::count() + thread::rank();
                let address = |step| partials.wrapping_add(slot(step).min(self.parts - 1) as usize);
                // SAFETY: every block stored its slot before the arrival that this one acquired.
                let load = |step| unsafe { memory::load_fresh(address(step)) };
                let loaded: [_; PACKS_IN_FLIGHT] = memory::array(load);
                unroll!(for step in 0..PACKS_IN_FLIGHT {
                    if slot(step) < self.parts {
                        state = merge(state, loaded[step]);
                    }
                });
                first += PACKS_IN_FLIGHT as u32 * thread::count();
                crate::marker::__warpsmith_unroll(1);
            }
            state = block::reduce_to_first(state, merge);
        }
        (thread::rank() == 0).then_some(state)
    }

    /// Merges the states of several blocks in one thread, to the very bits that [`Self::merge`]
    /// gives. The blocks have [`REDUCE_THREADS`] threads, and are at most that many.
    #[inline]
    pub fn merge_alone<S: Copy>(states: &mut [S], empty: S, merge: impl Fn(S, S) -> S) -> S {
        states.iter_mut().for_each(|state| *state = merge(empty, *state));
        // Each level of the block's tree joins neighbours. `idle` is what the other threads hold.
        let (mut len, mut idle) = (states.len(), empty);
        for _ in 0..REDUCE_THREADS.ilog2() {
            for pair in 0..len / 2 {
                states[pair] = merge(states[2 * pair], states[2 * pair + 1]);
            }
            if len % 2 == 1 {
                states[len / 2] = merge(states[len - 1], idle);
            }
            (len, idle) = (len.div_ceil(2), merge(idle, idle));
        }
        states[0]
    }
}
