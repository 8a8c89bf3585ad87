//! The one thread that keeps a block's stages full.

use super::{BOX_BYTES, BOX_SIDE, Shape, ring::Ring};
use crate::matmul::{Job, Operand};
use warpsmith_std::prelude::*;

/// # Safety
/// The job's maps describe planes of `P`, and the consumers run through the same tiles.
#[inline(always)]
pub unsafe fn produce<S: Shape, P: DeviceCopy>(job: &Job, mut ring: Ring<S>) {
    let rank = thread::block_idx().x % S::CLUSTER;
    for tile in S::tiles(job) {
        let position = |operand: &Operand, line: u32, k: u32, plane: u32| {
            let [inner, outer] = operand.axes([line, tile.first_k + k]);
            let matrix = if operand.batch_stride == 0 { 0 } else { tile.batch };
            [inner as i32, outer as i32, (matrix * S::PLANES + plane) as i32]
        };
        unroll!(
            1,
            for step in 0..tile.depth.div_ceil(BOX_SIDE) {
                ring.wait_until_free();
                // The count includes the boxes that the cluster's other blocks send.
                ring.full().arrive_expecting(S::STAGE_BYTES);
                unroll!(for plane in 0..S::PLANES {
                    let target =
                        |index: u32| ring.address() + plane * S::PLANE_BYTES + index * BOX_BYTES;
                    unroll!(for index in 0..S::CONSUMERS {
                        let position =
                            position(&job.a, tile.row + index * BOX_SIDE, step * BOX_SIDE, plane);
                        // SAFETY: the stage is free.
                        unsafe { job.map::<P>(0).load(position, target(index), ring.full()) };
                    });
                    unroll!(for index in 0..S::COLUMNS / BOX_SIDE {
                        let position = position(
                            &job.b,
                            tile.column + index * BOX_SIDE,
                            step * BOX_SIDE,
                            plane,
                        );
                        let (map, target) = (job.map::<P>(1), target(S::CONSUMERS + index));
                        // SAFETY: the stage is free in every block of the cluster.
                        unsafe {
                            if S::CLUSTER == 1 {
                                map.load(position, target, ring.full());
                            } else if index % S::CLUSTER == rank {
                                map.multicast(position, target, ring.full(), (1 << S::CLUSTER) - 1);
                            }
                        }
                    });
                });
                ring.advance();
            }
        );
    }
    // The block must not end while others may still arrive at its barriers.
    if S::CLUSTER > 1 {
        for _ in 0..S::STAGES {
            ring.wait_until_free();
            ring.advance();
        }
    }
}
