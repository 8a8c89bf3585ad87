//! The ring of stages between a block's producers and its consumers.

use super::{BOX_BYTES, BOX_SIDE, Shape, sync_blocks};
use crate::Job;
use core::marker::PhantomData;
use warpsmith_std::{
    hopper::{Barrier, tma, wgmma},
    memory,
    prelude::*,
};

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

    /// Zeroes the rows of each stage that the boxes of a thin operand never fill.
    ///
    /// # Safety
    /// All consumers call this once, before they multiply.
    #[inline(always)]
    pub unsafe fn clear_missing_rows(&self, job: &Job) {
        const PACK: u32 = memory::PACK_BYTES as u32;
        let (threads, boxes) = (S::CONSUMERS * wgmma::THREADS, S::PLANE_BYTES / BOX_BYTES);
        if job.a.box_rows().min(job.b.box_rows()) == BOX_SIDE {
            return;
        }
        unroll!(
            1,
            for index in 0..boxes {
                let rows = if index < S::CONSUMERS { job.a.box_rows() } else { job.b.box_rows() };
                let mut offset = rows * tma::ROW_BYTES + thread::rank() * PACK;
                while offset < BOX_BYTES {
                    unroll!(for plane in 0..S::STAGES * S::PLANES {
                        let place = (plane * S::PLANE_BYTES + index * BOX_BYTES + offset) as usize;
                        // SAFETY: this thread's own pack of a row that no copy writes.
                        unsafe {
                            memory::store(
                                shared::dynamic::<u8>().as_ptr().add(place).cast(),
                                [0_u32; 4],
                            )
                        };
                    });
                    offset += threads * PACK;
                }
            }
        );
        tma::fence_shared_writes();
        // SAFETY: the consumers are whole warps.
        unsafe { thread::sync_group(1, threads) };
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
    #[track_caller]
    pub fn wait_until_free(&self) {
        self.barrier(S::STAGES + self.stage).wait(self.parity ^ 1);
    }

    /// Moves on by at most a lap, and returns the stage that was current.
    #[inline(always)]
    pub fn advance(&mut self, stages: u32) -> u32 {
        let (stage, next) = (self.stage, self.stage + stages);
        (self.stage, self.parity) = if next >= S::STAGES {
            (next - S::STAGES, self.parity ^ 1)
        } else {
            (next, self.parity)
        };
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
