//! Stores a consumer warp's 16 rows. With TMA the warp moves on while they are written.

use super::Shape;
use crate::{Epilogue, Input, Job, job::Tile, patch};
use core::marker::PhantomData;
use warpsmith_std::{
    hopper::{self, tma},
    memory,
    prelude::*,
};

/// A warp's own patches of shared memory, which it uses in turn.
pub struct Patches<S> {
    warp: u32,
    /// How many have been sent.
    sent: u32,
    shape: PhantomData<S>,
}

impl<S: Shape> Patches<S> {
    #[inline(always)]
    pub fn new(warp: u32) -> Self {
        Self { warp, sent: 0, shape: PhantomData }
    }

    #[inline(always)]
    fn next(&self) -> *mut u8 {
        let index = self.warp * S::PATCHES_PER_WARP + self.sent % S::PATCHES_PER_WARP;
        shared::dynamic::<u8>().as_ptr().wrapping_add((S::FIRST_PATCH + index * patch::BYTES) as usize)
    }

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
        let (output, [top, left]) = (&job.output, [tile.row + self.warp * patch::ROWS, tile.column]);
        if top >= output.size[0] {
            return;
        }
        // SAFETY: the patches and the rows are this warp's own.
        unsafe {
            if !output.mapped {
                let (patch, origin) = (self.next(), [top, left]);
                return patch::drain::<T, REGISTERS>(output, function, patch, tile.matrix, origin, S::COLUMNS, sums);
            }
            output.scale(&mut sums);
            output.finish(function, &mut sums, |index| {
                let [row, column] = patch::position(index);
                [top + row, left + column]
            });
            let corner = [left, top, tile.matrix];
            if output.is_narrow::<T>() {
                self.send::<T>(job, corner, &sums, stage_narrow::<T>);
            } else {
                self.send::<f32>(job, corner, &sums, patch::stage);
            }
        }
    }

    /// Passes `sums` to TMA as patches of `E`, each of which `stage` writes.
    #[inline(always)]
    unsafe fn send<E: DeviceCopy>(&mut self, job: &Job, corner: [u32; 3], sums: &[f32], stage: unsafe fn(*mut u8, &[f32])) {
        let columns = patch::columns::<E>();
        unroll!(for index in 0..S::COLUMNS / columns {
            match S::PATCHES_PER_WARP {
                2 => tma::wait_for_store_reads::<1>(),
                _ => tma::wait_for_store_reads::<3>(),
            }
            warp::ALL.sync();
            // SAFETY: the store that last read the patch is past, and its new contents are fenced
            // and synchronised before the next.
            unsafe {
                stage(self.next(), &sums[(index * columns / 2) as usize..]);
                tma::fence_shared_writes();
                warp::ALL.sync();
                if warp::lane_id() == 0 {
                    let position = [corner[0] + index * columns, corner[1], corner[2]];
                    job.map::<E>(2).store(position.map(u32::cast_signed), shared::address_of(self.next()));
                    tma::commit_stores();
                }
            }
            self.sent = self.sent.wrapping_add(1);
        });
    }
}

/// Rounds the first 64 columns of `sums` to 16 bits and writes them to `patch`.
#[inline(always)]
unsafe fn stage_narrow<T: Input<Sum = f32>>(patch: *mut u8, sums: &[f32]) {
    let (row, half) = (warp::lane_id() % 16, warp::lane_id() / 16);
    unroll!(for block in 0..4 {
        let rounded: [T; 8] = T::from_sums(memory::array(|index| sums[8 * block + index]));
        let offset = tma::swizzle(row * tma::ROW_BYTES + 16 * (2 * block as u32 + half));
        // SAFETY: the values fill at least four registers, and each lane names its own row of a tile.
        unsafe {
            hopper::store_tiles(
                shared::address_of(patch) + offset,
                core::mem::transmute_copy(&rounded),
            )
        };
    });
}
