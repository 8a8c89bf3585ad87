//! A warpgroup's multiplies for its 64 rows of one tile.

use super::{BOX_BYTES, BOX_SIDE, Shape, ring::Ring};
use crate::{job::Tile, output::update, planes::RESIDUAL_FACTOR};
use warpsmith_std::{
    NarrowFloat,
    hopper::wgmma::{self, Operand},
    prelude::*,
};

/// The warpgroup's sums, times `factor` if the planes were scaled. With one plane,
/// `meanwhile` runs during each step's multiplies.
///
/// # Safety
/// The whole warpgroup calls this, and the producer runs through the same tiles.
#[inline(always)]
pub unsafe fn multiply<
    S: Shape,
    P: NarrowFloat,
    const REGISTERS: usize,
    const A: bool,
    const B: bool,
>(
    ring: &mut Ring<S>,
    tile: &Tile,
    warpgroup: u32,
    factor: f32,
    mut meanwhile: impl FnMut(),
) -> [f32; REGISTERS] {
    let steps = tile.depth.div_ceil(BOX_SIDE);
    let stage_at = |address: u32| Stage::<P, A, B> {
        a: Operand::new(address + warpgroup * BOX_BYTES, BOX_BYTES),
        b: Operand::new(address + S::CONSUMERS * BOX_BYTES, BOX_BYTES),
        plane_bytes: S::PLANE_BYTES,
    };
    let mut sums = [0.0; REGISTERS];
    // SAFETY: a stage is read between its filling and its release, which follows the wait for its
    // multiplies. Sums are touched only after the wait that covers them.
    unsafe {
        if const { S::PLANES == 1 } {
            let mut previous = 0;
            wgmma::settle(&mut sums);
            unroll!(
                1,
                for step in 0..steps {
                    ring.wait_until_full();
                    wgmma::fence();
                    stage_at(ring.address()).multiply(&mut sums, [0, 0], true);
                    wgmma::commit();
                    wgmma::wait::<1>();
                    if step > 0 {
                        ring.release(previous);
                    }
                    previous = ring.advance(1);
                    meanwhile();
                }
            );
            wgmma::wait::<0>();
            ring.release(previous);
            wgmma::settle(&mut sums);
        } else {
            // Tensor cores truncate their sums, so each step's start afresh and are added in
            // ordinary f32. The corrections are kept apart, or the leading product would chop them.
            let (mut leading, mut corrections) = ([0.0; REGISTERS], [0.0; REGISTERS]);
            wgmma::settle(&mut leading);
            wgmma::settle(&mut corrections);
            unroll!(
                1,
                for _ in 0..steps {
                    // After the shuffle, the descriptors can be computed where wgmma reads them:
                    // in the registers that a whole warp shares.
                    let stage = stage_at(warp::ALL.shuffle(ring.address(), 0));
                    ring.wait_until_full();
                    wgmma::fence();
                    if const { S::PLANES == 3 } {
                        stage.correct::<S, REGISTERS>(&mut corrections, false);
                        stage.lead(&mut leading);
                        wgmma::wait::<1>();
                        accumulate(&mut sums, &mut corrections, 1.0);
                    } else {
                        // Two planes promise less, so their corrections may run on over all of K.
                        stage.lead(&mut leading);
                        stage.correct::<S, REGISTERS>(&mut corrections, true);
                        wgmma::wait::<1>();
                        accumulate(&mut sums, &mut leading, 1.0);
                    }
                    wgmma::wait::<0>();
                    let done = ring.advance(1);
                    ring.release(done);
                    if const { S::PLANES == 3 } {
                        accumulate(&mut sums, &mut leading, 1.0);
                    }
                }
            );
            if const { S::PLANES == 2 } {
                accumulate(&mut sums, &mut corrections, RESIDUAL_FACTOR);
                update(&mut sums, |_, sum| sum * factor);
            }
        }
    }
    sums
}

/// Adds the result of finished multiplies to `sums`, here and no later.
#[inline(always)]
fn accumulate<const REGISTERS: usize>(
    sums: &mut [f32; REGISTERS],
    part: &mut [f32; REGISTERS],
    weight: f32,
) {
    wgmma::settle(part);
    update(sums, |index, sum| GpuFloat::mul_add(part[index], weight, sum));
    wgmma::settle(sums);
}

/// The first planes of a warpgroup's operands in one stage.
struct Stage<P, const A: bool, const B: bool> {
    a: Operand<P, A>,
    b: Operand<P, B>,
    plane_bytes: u32,
}

impl<P: NarrowFloat, const A: bool, const B: bool> Stage<P, A, B> {
    /// Starts the product of the first planes, as a group of its own.
    #[inline(always)]
    unsafe fn lead<const REGISTERS: usize>(&self, sums: &mut [f32; REGISTERS]) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.multiply(sums, [0, 0], false);
            wgmma::commit();
        }
    }

    /// Starts the other products that are large enough to matter, as a group of their own.
    #[inline(always)]
    unsafe fn correct<S: Shape, const REGISTERS: usize>(
        &self,
        sums: &mut [f32; REGISTERS],
        accumulate: bool,
    ) {
        // SAFETY: passed on to the caller.
        unsafe {
            unroll!(for order in 1..S::PLANES {
                unroll!(for plane in 0..order + 1 {
                    self.multiply(sums, [plane, order - plane], accumulate || order + plane > 1);
                });
            });
            wgmma::commit();
        }
    }

    /// Starts multiplying one plane of A by one of B over the stage's depth.
    #[inline(always)]
    unsafe fn multiply<const REGISTERS: usize>(
        &self,
        sums: &mut [f32; REGISTERS],
        planes: [u32; 2],
        accumulate: bool,
    ) {
        let (a, b) = (
            self.a.offset(planes[0] * self.plane_bytes),
            self.b.offset(planes[1] * self.plane_bytes),
        );
        unroll!(for step in 0..BOX_SIDE / wgmma::DEPTH {
            // SAFETY: passed on to the caller.
            unsafe { wgmma::multiply(sums, a.step(step), b.step(step), accumulate || step > 0) };
        });
    }
}
