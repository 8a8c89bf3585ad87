//! Stores a consumer warp's 16 rows. With TMA the warp moves on while they are written.

use super::Shape;
use crate::matmul::{Epilogue, Input, Job, job::Tile, patch};
use warpsmith_std::{
    hopper::{self, tma},
    memory,
    prelude::*,
};

/// # Safety
/// The whole warp calls this, and the job's output describes live memory.
#[inline(always)]
pub unsafe fn store<S: Shape, T: Input<Sum = f32>, const REGISTERS: usize>(
    job: &Job,
    function: impl Epilogue<f32>,
    tile: &Tile,
    mut sums: [f32; REGISTERS],
) {
    let (output, [top, left]) =
        (&job.output, [tile.row + warp::index() * patch::ROWS, tile.column]);
    let own = S::FIRST_PATCH + warp::index() * S::PATCHES_PER_WARP * patch::BYTES;
    let patches = shared::dynamic::<u8>().as_ptr().wrapping_add(own as usize);
    if top >= output.size[0] {
        return;
    }
    // SAFETY: the patches and the rows are this warp's own.
    unsafe {
        if !output.mapped {
            return patch::drain::<T, REGISTERS>(
                output,
                function,
                patches,
                tile.matrix,
                [top, left],
                S::COLUMNS,
                sums,
            );
        }
        output.scale(&mut sums);
        output.finish(function, &mut sums, |index| {
            let [row, column] = patch::position(index);
            [top + row, left + column]
        });
        let corner = [left, top, tile.matrix];
        if output.is_narrow::<T>() {
            send::<S, T>(job, patches, corner, &sums, stage_narrow::<T>);
        } else {
            send::<S, f32>(job, patches, corner, &sums, patch::stage);
        }
    }
}

/// Passes `sums` to TMA as patches of `E`, each of which `stage` writes.
#[inline(always)]
unsafe fn send<S: Shape, E: DeviceCopy>(
    job: &Job,
    patches: *mut u8,
    corner: [u32; 3],
    sums: &[f32],
    stage: unsafe fn(*mut u8, &[f32]),
) {
    let (columns, is_sender) = (patch::columns::<E>(), warp::lane_id() == 0);
    unroll!(for index in 0..S::COLUMNS / columns {
        let patch = patches.wrapping_add((index % S::PATCHES_PER_WARP * patch::BYTES) as usize);
        // A patch is reused once the store that last read it is past.
        if index == 0 || index >= S::PATCHES_PER_WARP {
            match (index, S::PATCHES_PER_WARP) {
                (0, _) => tma::wait_for_store_reads::<0>(),
                (_, 2) => tma::wait_for_store_reads::<1>(),
                _ => tma::wait_for_store_reads::<3>(),
            }
            warp::ALL.sync();
        }
        // SAFETY: the patch is free, and its writes are fenced and synchronised before the store.
        unsafe {
            stage(patch, &sums[(index * columns / 2) as usize..]);
            tma::fence_shared_writes();
            warp::ALL.sync();
            if is_sender {
                let position = [corner[0] + index * columns, corner[1], corner[2]]
                    .map(|coordinate| coordinate as i32);
                job.map::<E>(2).store(position, shared::address_of(patch));
                tma::commit_stores();
            }
        }
    });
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
