//! The threads that keep a block's stages full.

use super::{BOX_BYTES, BOX_SIDE, Shape, ring::Ring};
use crate::{Job, Operand, job::Tile};
use warpsmith_std::{hopper::tma::ROW_BYTES, prelude::*};

/// Fills every `PRODUCERS`-th stage, beginning with number `turn`.
///
/// # Safety
/// One thread of each `turn` calls this. The job's maps describe planes of `P`, and the consumers
/// run through the same tiles.
#[inline(always)]
pub unsafe fn produce<S: Shape, P: DeviceCopy>(job: &Job, mut ring: Ring<S>, turn: u32) {
    let mut step = turn;
    ring.advance(turn);
    for tile in S::tiles(job) {
        let steps = tile.depth.div_ceil(BOX_SIDE);
        while step < steps {
            ring.wait_until_free();
            // SAFETY: the stage is free in every block of the cluster.
            unsafe { fill::<S, P>(job, &ring, &tile, tile.first_k + step * BOX_SIDE) };
            ring.advance(S::PRODUCERS);
            step += S::PRODUCERS;
        }
        step -= steps;
    }
    // The block must not end while others may still arrive at its barriers.
    while S::CLUSTER > 1 && step < S::STAGES {
        ring.wait_until_free();
        ring.advance(S::PRODUCERS);
        step += S::PRODUCERS;
    }
}

#[inline(always)]
unsafe fn fill<S: Shape, P: DeviceCopy>(job: &Job, ring: &Ring<S>, tile: &Tile, k: u32) {
    let position = |operand: &Operand, line: u32, plane: u32| {
        // Any box will do for lines that are not stored, and one that exists loads faster.
        let [inner, outer] = operand.axes([if line < operand.lines { line } else { 0 }, k]);
        let matrix = if operand.batch_stride == 0 { 0 } else { tile.batch };
        [inner as i32, outer as i32, (matrix * S::PLANES + plane) as i32]
    };
    // The count includes the boxes that the cluster's other blocks send.
    let rows = S::CONSUMERS * job.a.box_rows() + S::COLUMNS / BOX_SIDE * job.b.box_rows();
    ring.full().arrive_expecting(S::PLANES * rows * ROW_BYTES);
    // Unrolled, the planes would need more registers than a producer keeps.
    unroll!(
        1,
        for plane in 0..S::PLANES {
            let target = |index: u32| ring.address() + plane * S::PLANE_BYTES + index * BOX_BYTES;
            unroll!(for index in 0..S::CONSUMERS {
                let position = position(&job.a, tile.row + index * BOX_SIDE, plane);
                // SAFETY: passed on to the caller.
                unsafe { job.map::<P>(0).load(position, target(index), ring.full()) };
            });
            unroll!(for index in 0..S::COLUMNS / BOX_SIDE {
                let position = position(&job.b, tile.column + index * BOX_SIDE, plane);
                let (map, target) = (job.map::<P>(1), target(S::CONSUMERS + index));
                // SAFETY: passed on to the caller.
                unsafe {
                    if S::CLUSTER == 1 {
                        map.load(position, target, ring.full());
                    } else if index % S::CLUSTER == thread::block_idx().x % S::CLUSTER {
                        map.multicast(position, target, ring.full(), (1 << S::CLUSTER) - 1);
                    }
                }
            });
        }
    );
}
