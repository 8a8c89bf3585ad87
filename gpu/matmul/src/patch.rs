//! Writes a warp's tensor-core fragments to any output, by way of shared memory.
//!
//! A fragment is four registers of a 16x8 block. A patch is the fragments that fill 16 rows of 128
//! bytes, kept swizzled so that both its writing and its reading avoid most bank conflicts.

use super::{Epilogue, Input, Output, output::advance};
use warpsmith_std::{
    WARP_SIZE,
    hopper::tma::{ROW_BYTES, swizzle},
    memory,
    prelude::*,
};

pub const ROWS: u32 = 16;
pub const BYTES: u32 = ROWS * ROW_BYTES;

/// The columns in a patch of `S`.
pub const fn columns<S>() -> u32 {
    ROW_BYTES / size_of::<S>() as u32
}

/// The row and column of the calling lane's register `index`, among fragments that lie side by side.
#[inline(always)]
pub fn position(index: usize) -> [u32; 2] {
    let (lane, index) = (warp::lane_id(), index as u32);
    [lane / 4 + index / 2 % 2 * 8, lane % 4 * 2 + index / 4 * 8 + index % 2]
}

/// Writes the first patch of `sums` to `patch`.
///
/// # Safety
/// `patch` is 1024-byte-aligned shared memory that no other lane reads now.
#[inline(always)]
pub unsafe fn stage<S: Copy>(patch: *mut u8, sums: &[S]) {
    unroll!(for pair in 0..columns::<S>() as usize / 4 {
        let [row, column] = position(2 * pair);
        let offset = swizzle(row * ROW_BYTES + column * size_of::<S>() as u32);
        // SAFETY: this lane's own, aligned place in the patch.
        unsafe {
            memory::store(patch.add(offset as usize).cast(), [sums[2 * pair], sums[2 * pair + 1]])
        };
    });
}

/// Stores a warp's `sums`, which are rows of fragments `width` columns wide from `origin` on.
///
/// # Safety
/// The whole warp calls this. `patch` is its own 1024-byte-aligned shared memory, the output
/// describes live memory, and no other warp stores these elements.
#[inline(always)]
pub unsafe fn drain<T: Input, const REGISTERS: usize>(
    output: &Output,
    function: impl Epilogue<T::Sum>,
    patch: *mut u8,
    matrix: u32,
    origin: [u32; 2],
    width: u32,
    mut sums: [T::Sum; REGISTERS],
) {
    let columns = columns::<T::Sum>();
    let (per_patch, across, has_packs) = (columns / 2, width / columns, output.has_packs::<T>());
    unroll!(
        1,
        for index in 0..REGISTERS as u32 / per_patch {
            let corner = [origin[0] + index / across * ROWS, origin[1] + index % across * columns];
            if corner[0] < output.size[0] && corner[1] < output.size[1] {
                // SAFETY: the syncs part the patch's writes from its reads, and those from the next writes.
                unsafe {
                    stage(patch, &sums);
                    warp::ALL.sync();
                    if const { size_of::<T::Sum>() == 4 } {
                        if has_packs {
                            empty::<T, 4, 4>(output, function, patch, matrix, corner);
                        } else {
                            empty::<T, 1, 16>(output, function, patch, matrix, corner);
                        }
                    } else if has_packs {
                        empty::<T, 2, 4>(output, function, patch, matrix, corner);
                    } else {
                        empty::<T, 1, 8>(output, function, patch, matrix, corner);
                    }
                    warp::ALL.sync();
                }
            }
            advance(&mut sums, per_patch as usize);
        }
    );
}

/// Stores a full patch at `corner`. Each lane takes `RUNS` runs of `W` sums, beside its neighbours'.
#[inline(always)]
unsafe fn empty<T: Input, const W: usize, const RUNS: usize>(
    output: &Output,
    function: impl Epilogue<T::Sum>,
    patch: *mut u8,
    matrix: u32,
    corner: [u32; 2],
) {
    let lanes_across = columns::<T::Sum>() / W as u32;
    let row = |run: usize| run as u32 * (WARP_SIZE / lanes_across) + warp::lane_id() / lanes_across;
    let column = warp::lane_id() % lanes_across * W as u32;
    let place = |run| swizzle(row(run) * ROW_BYTES + column * size_of::<T::Sum>() as u32);
    // SAFETY: inside the patch, and each lane has its own elements.
    unsafe {
        let runs = memory::array(|run| memory::load(patch.add(place(run) as usize).cast()));
        let position = |run| [corner[0] + row(run), corner[1] + column];
        output.store::<T, W, RUNS>(function, matrix, runs, position);
    }
}
