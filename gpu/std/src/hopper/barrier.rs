//! `mbarrier`: a barrier in shared memory that counts both arrivals and copied bytes.

use crate::leaf;

/// A barrier whose phase ends when its arrivals are complete and its expected bytes have landed.
#[derive(Clone, Copy, Debug)]
pub struct Barrier(pub(super) u32);

impl Barrier {
    /// The shared memory that one barrier takes, and its alignment.
    pub const BYTES: u32 = 8;

    /// The barrier at a shared address.
    ///
    /// # Safety
    /// Those 8 aligned bytes serve no other purpose. [`Self::init`], [`Self::publish`] and a block
    /// or cluster barrier come before any other use, and no phase gets more than its arrivals.
    #[inline(always)]
    pub unsafe fn at(address: u32) -> Self {
        Self(address)
    }

    /// Starts phase 0, with `arrivals` needed in each phase. One thread calls it.
    #[inline(always)]
    #[track_caller]
    pub fn init(self, arrivals: u32) {
        // SAFETY: `at` vouches for the address.
        unsafe { leaf::hopper::barrier_init(self.0, arrivals) }
    }

    /// Makes the calling thread's `init`s visible to the cluster and to tensor copies.
    #[inline(always)]
    pub fn publish() {
        leaf::hopper::publish_barriers();
    }

    /// Arrives once.
    #[inline(always)]
    #[track_caller]
    pub fn arrive(self) {
        // SAFETY: `at` vouches for the barrier.
        unsafe { leaf::hopper::barrier_arrive(self.0) }
    }

    /// Arrives once, and holds the phase open until `bytes` more have been copied.
    #[inline(always)]
    #[track_caller]
    pub fn arrive_expecting(self, bytes: u32) {
        // SAFETY: `at` vouches for the barrier.
        unsafe { leaf::hopper::barrier_arrive_expecting(self.0, bytes) }
    }

    /// Arrives once at this barrier's twin in block `rank` of the cluster.
    ///
    /// # Safety
    /// That block exists, has set up its barrier and has not ended.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrive_in_block(self, rank: u32) {
        // SAFETY: passed on to the caller.
        unsafe { leaf::hopper::barrier_arrive_in_block(self.0, rank) }
    }

    /// Waits for the end of the phase whose number has this `parity`, 0 or 1.
    ///
    /// Only the current and the previous phase can be told apart. On a new barrier, 1 passes.
    #[inline(always)]
    #[track_caller]
    pub fn wait(self, parity: u32) {
        // SAFETY: `at` vouches for the barrier.
        unsafe { leaf::hopper::barrier_wait(self.0, parity) }
    }
}
