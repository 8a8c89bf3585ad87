//! Stores a consumer warp's 16 rows through TMA.
//!
//! A 16-bit result takes half the registers of its sums. So it is held back, and sent piece by
//! piece while the tensor cores work on the next tile.

use super::Shape;
use crate::{
    Epilogue, Input, Job,
    job::Tile,
    output::{advance, update},
    patch,
};
use core::marker::PhantomData;
use warpsmith_std::{
    hopper::{self, tma},
    memory,
    prelude::*,
};

/// The registers that hold the widest tile in 16 bits, and those of one patch.
const MAX_PAIRS: usize = 64;
const PATCH_PAIRS: usize = 16;

/// A warp's own patches of shared memory, which it uses in turn.
pub struct Patches<S> {
    warp: u32,
    /// How many have been sent.
    sent: u32,
    /// The column, row and matrix of the next.
    position: [u32; 3],
    /// How many are still held in `pairs`.
    held: u32,
    pairs: [u32; MAX_PAIRS],
    shape: PhantomData<S>,
}

impl<S: Shape> Patches<S> {
    #[inline(always)]
    pub fn new(warp: u32) -> Self {
        Self { warp, sent: 0, position: [0; 3], held: 0, pairs: [0; MAX_PAIRS], shape: PhantomData }
    }

    #[inline(always)]
    fn next(&self) -> *mut u8 {
        let index = self.warp * S::PATCHES_PER_WARP + self.sent % S::PATCHES_PER_WARP;
        shared::dynamic::<u8>()
            .as_ptr()
            .wrapping_add((S::FIRST_PATCH + index * patch::BYTES) as usize)
    }

    /// Stores a tile's sums, or holds them back.
    ///
    /// # Safety
    /// The whole warp calls this, and the job's output describes live memory.
    #[inline(always)]
    pub unsafe fn store<T: Input<Sum = f32>, const REGISTERS: usize>(
        &mut self,
        job: &Job,
        function: impl Epilogue<f32>,
        tile: &Tile,
        mut sums: [f32; REGISTERS],
    ) {
        let (output, [top, left]) =
            (&job.output, [tile.row + self.warp * patch::ROWS, tile.column]);
        // SAFETY: the patches and the rows are this warp's own.
        unsafe {
            self.send_all_held(job);
            // Frees the registers for what follows.
            self.pairs = [0; MAX_PAIRS];
            if top >= output.size[0] {
                return;
            }
            if !output.mapped {
                let (patch, origin) = (self.next(), [top, left]);
                return patch::drain::<T, REGISTERS>(
                    output,
                    function,
                    patch,
                    tile.matrix,
                    origin,
                    S::COLUMNS,
                    sums,
                );
            }
            output.scale(&mut sums);
            output.finish(function, &mut sums, |index| {
                let [row, column] = patch::position(index);
                [top + row, left + column]
            });
            self.position = [left, top, tile.matrix];
            if output.is_narrow::<T>() {
                let round = |index: usize| T::from_sums([sums[2 * index], sums[2 * index + 1]]);
                update(&mut self.pairs[..REGISTERS / 2], |index, _| {
                    core::mem::transmute_copy(&round(index))
                });
                self.held = S::COLUMNS / patch::columns::<u16>();
            } else {
                unroll!(for index in 0..REGISTERS / 16 {
                    patch::stage(self.claim(), &sums[16 * index..]);
                    self.send::<f32>(job);
                });
            }
        }
    }

    /// Sends one of the patches that are held back, if there are any.
    ///
    /// # Safety
    /// As for [`Self::store`].
    #[inline(always)]
    pub unsafe fn send_held(&mut self, job: &Job) {
        if S::PLANES > 1 || self.held == 0 {
            return;
        }
        let (patch, row, half) =
            (shared::address_of(self.claim()), warp::lane_id() % 16, warp::lane_id() / 16);
        // SAFETY: the patch is free, and each lane names its own row of a tile in it.
        unsafe {
            unroll!(for block in 0..PATCH_PAIRS / 4 {
                let offset = tma::swizzle(row * tma::ROW_BYTES + 16 * (2 * block as u32 + half));
                hopper::store_tiles(
                    patch + offset,
                    memory::array(|index| self.pairs[4 * block + index]),
                );
            });
            self.send::<u16>(job);
        }
        advance(&mut self.pairs[..S::COLUMNS as usize / 4], PATCH_PAIRS);
        self.held -= 1;
    }

    /// # Safety
    /// As for [`Self::store`].
    #[inline(always)]
    pub unsafe fn send_all_held(&mut self, job: &Job) {
        unroll!(
            1,
            for _ in 0..self.held {
                // SAFETY: passed on to the caller.
                unsafe { self.send_held(job) };
            }
        );
    }

    /// The next patch, once the store that last read it is past.
    #[inline(always)]
    fn claim(&self) -> *mut u8 {
        match S::PATCHES_PER_WARP {
            2 => tma::wait_for_store_reads::<1>(),
            _ => tma::wait_for_store_reads::<3>(),
        }
        warp::ALL.sync();
        self.next()
    }

    /// Passes the patch that the warp has just filled with `E`s to TMA.
    #[inline(always)]
    unsafe fn send<E: DeviceCopy>(&mut self, job: &Job) {
        tma::fence_shared_writes();
        warp::ALL.sync();
        if warp::lane_id() == 0 {
            // SAFETY: the patch's writes are fenced and synchronised, and `claim` guards its reuse.
            unsafe {
                job.map::<E>(2)
                    .store(self.position.map(u32::cast_signed), shared::address_of(self.next()))
            };
            tma::commit_stores();
        }
        self.position[0] += patch::columns::<E>();
        self.sent = self.sent.wrapping_add(1);
    }
}
