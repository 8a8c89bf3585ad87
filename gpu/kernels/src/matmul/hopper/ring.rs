//! The ring of stages between a block's producer and its consumers.

use super::{Shape, sync_blocks};
use crate::matmul::Job;
use core::marker::PhantomData;
use warpsmith_std::{hopper::Barrier, prelude::*};

/// A thread's position in the ring. Each stage has a barrier for being full and one for being free.
pub struct Ring<S> {
    /// The shared address of the first stage.
    start: u32,
    stage: u32,
    /// The parity of the lap.
    parity: u32,
    shape: PhantomData<S>,
}

impl<S: Shape> Ring<S> {
    /// # Safety
    /// Every thread of the cluster calls this once, and the block has the shape's shared memory.
    #[inline(always)]
    pub unsafe fn set_up(job: &Job) -> Self {
        let start = shared::address_of(shared::dynamic::<u8>().as_ptr());
        let ring = Self { start, stage: 0, parity: 0, shape: PhantomData };
        let rank = thread::rank();
        if rank < S::STAGES {
            ring.barrier(rank).init(1);
            // A stage is refilled by every block of the cluster, so all their warps must free it.
            ring.barrier(S::STAGES + rank).init(S::WARPS * S::CLUSTER);
            Barrier::publish();
        } else if rank == 32 * S::WARPS {
            job.map::<u16>(0).prefetch();
            job.map::<u16>(1).prefetch();
        } else if rank == 32 && job.output.mapped {
            job.map::<u16>(2).prefetch();
        }
        sync_blocks::<S>();
        ring
    }

    #[inline(always)]
    fn barrier(&self, index: u32) -> Barrier {
        // SAFETY: the shape sets these bytes aside, and `set_up` runs before any other use.
        unsafe { Barrier::at(self.start + S::FIRST_BARRIER + index * Barrier::BYTES) }
    }

    /// The shared address of the current stage.
    #[inline(always)]
    pub fn address(&self) -> u32 {
        self.start + self.stage * S::STAGE_BYTES
    }

    /// The barrier that the current stage's copies count towards.
    #[inline(always)]
    pub fn full(&self) -> Barrier {
        self.barrier(self.stage)
    }

    #[inline(always)]
    pub fn wait_until_full(&self) {
        self.full().wait(self.parity);
    }

    /// Passes at once on the first lap.
    #[inline(always)]
    pub fn wait_until_free(&self) {
        self.barrier(S::STAGES + self.stage).wait(self.parity ^ 1);
    }

    /// Moves on, and returns the stage that was current.
    #[inline(always)]
    pub fn advance(&mut self) -> u32 {
        let stage = self.stage;
        (self.stage, self.parity) =
            if stage + 1 == S::STAGES { (0, self.parity ^ 1) } else { (stage + 1, self.parity) };
        stage
    }

    /// Tells every producer in the cluster that the calling warp is done with `stage`.
    #[inline(always)]
    pub fn release(&self, stage: u32) {
        let (free, lane) = (self.barrier(S::STAGES + stage), warp::lane_id());
        if S::CLUSTER == 1 && lane == 0 {
            free.arrive();
        } else if S::CLUSTER > 1 && lane < S::CLUSTER {
            // SAFETY: a producer stays until all its stages are free, which needs this arrival.
            unsafe { free.arrive_in_block(lane) };
        }
    }
}
