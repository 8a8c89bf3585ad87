//! The main loop for `sm_80` and later: `mma.sync` on stages that `cp.async` fills.
//!
//! A step is 128 bytes deep. Stages are laid out as TMA would: in swizzled boxes of 128-byte rows.

mod fragments;
mod loader;

use super::{Epilogue, Input, Job, Scheme, Tiling, Unit, for_layout, job::Tile, patch};
use fragments::Fragments;
use loader::Loader;
use warpsmith_std::{WARP_SIZE, ampere, hopper::tma::ROW_BYTES, memory, prelude::*};

/// A block is `DOWN` by `ACROSS` warps. Each has `REGISTERS` sums a thread, in rows `WIDTH` wide.
pub struct Mma<
    const DOWN: u32,
    const ACROSS: u32,
    const WIDTH: u32,
    const REGISTERS: usize,
    const STAGES: u32,
    const BLOCKS: u32,
>;

impl<
    T: Fragments,
    const DOWN: u32,
    const ACROSS: u32,
    const WIDTH: u32,
    const REGISTERS: usize,
    const STAGES: u32,
    const BLOCKS: u32,
> Scheme<T> for Mma<DOWN, ACROSS, WIDTH, REGISTERS, STAGES, BLOCKS>
{
    const TILING: Tiling = Tiling {
        unit: Unit::Mma,
        rows: Self::ROWS,
        columns: Self::COLUMNS,
        depth: loader::side::<T>(),
        planes: 1,
        stages: STAGES,
        cluster: 1,
        threads: Self::THREADS,
        blocks: BLOCKS,
        shared_bytes: STAGES * Self::STAGE_BYTES,
    };

    #[inline(always)]
    unsafe fn run(job: &Job, function: impl Epilogue<T::Sum>) {
        let tile = job.tile(&<Self as Scheme<T>>::TILING, thread::block_idx().x, 0);
        let corner = [warp::index() / ACROSS * Self::HEIGHT, warp::index() % ACROSS * WIDTH];
        super::join_stream();
        // SAFETY: passed on to the caller. After the barrier the stages are free to hold patches.
        unsafe {
            let sums = for_layout!(job, Self::multiply[T,](job, &tile, corner));
            thread::sync_threads();
            let own_patch =
                shared::dynamic::<u8>().as_ptr().add((warp::index() * patch::BYTES) as usize);
            let origin = [tile.row + corner[0], tile.column + corner[1]];
            patch::drain::<T, REGISTERS>(
                &job.output,
                function,
                own_patch,
                tile.matrix,
                origin,
                WIDTH,
                sums,
            );
        }
    }
}

impl<
    const DOWN: u32,
    const ACROSS: u32,
    const WIDTH: u32,
    const REGISTERS: usize,
    const STAGES: u32,
    const BLOCKS: u32,
> Mma<DOWN, ACROSS, WIDTH, REGISTERS, STAGES, BLOCKS>
{
    const HEIGHT: u32 = REGISTERS as u32 * WARP_SIZE / WIDTH;
    const ROWS: u32 = DOWN * Self::HEIGHT;
    const COLUMNS: u32 = ACROSS * WIDTH;
    const THREADS: u32 = DOWN * ACROSS * WARP_SIZE;
    const A_BYTES: u32 = Self::ROWS * ROW_BYTES;
    const STAGE_BYTES: u32 = Self::A_BYTES + Self::COLUMNS * ROW_BYTES;

    /// The sums of the warp whose part of the tile starts at `corner`.
    #[inline(always)]
    unsafe fn multiply<T: Fragments, const A: bool, const B: bool>(
        job: &Job,
        tile: &Tile,
        corner: [u32; 2],
    ) -> [T::Sum; REGISTERS] {
        let first_stage = shared::address_of(shared::dynamic::<u8>().as_ptr());
        let steps = tile.depth.div_ceil(loader::side::<T>());
        let mut a = Loader::<T, A>::new(&job.a, tile, tile.row, Self::ROWS, Self::THREADS);
        let mut b = Loader::<T, B>::new(&job.b, tile, tile.column, Self::COLUMNS, Self::THREADS);
        let mut fill = |stage: u32| {
            // SAFETY: the callers below name a stage that no warp reads any more.
            unsafe {
                a.copy_step(first_stage + stage * Self::STAGE_BYTES);
                b.copy_step(first_stage + stage * Self::STAGE_BYTES + Self::A_BYTES);
            }
            ampere::commit_copies();
        };
        unroll!(
            1,
            for stage in 0..STAGES - 1 {
                fill(stage);
            }
        );

        let mut sums = [T::Sum::NOTHING; REGISTERS];
        let (mut stage, mut free_stage) = (0, STAGES - 1);
        unroll!(
            1,
            for _ in 0..steps {
                wait_for_oldest::<STAGES>();
                thread::sync_threads();
                unroll!(for part in 0..T::PARTS {
                    // SAFETY: whole warps are here, and the barrier saw this stage's copies land.
                    unsafe {
                        Self::multiply_part::<T, A, B>(
                            &mut sums,
                            stage * Self::STAGE_BYTES,
                            corner,
                            part,
                        )
                    };
                    // Later than the first multiplies, which hide the cost of issuing the copies.
                    if part == 0 {
                        fill(free_stage);
                    }
                });
                (free_stage, stage) = (stage, if stage + 1 == STAGES { 0 } else { stage + 1 });
            }
        );
        sums
    }

    /// Multiplies one instruction's depth of the stage at offset `stage`.
    #[inline(always)]
    unsafe fn multiply_part<T: Fragments, const A: bool, const B: bool>(
        sums: &mut [T::Sum; REGISTERS],
        stage: u32,
        corner: [u32; 2],
        part: u32,
    ) {
        const MAX_BLOCKS: usize = 4;
        let (fragments, blocks_across) = (sums.as_chunks_mut::<4>().0, WIDTH / 16);
        // SAFETY: the blocks of 16 lines are inside the stage, and the caller brings the whole warp.
        unsafe {
            let load_b = |block: u32| {
                T::load::<B, false>(stage + Self::A_BYTES, corner[1] + 16 * block, part)
            };
            let first = load_b(0);
            let from_b: [_; MAX_BLOCKS] = memory::array(|block| {
                if (1..blocks_across).contains(&(block as u32)) {
                    load_b(block as u32)
                } else {
                    first
                }
            });
            unroll!(for row in 0..Self::HEIGHT / 16 {
                let from_a = T::load::<A, true>(stage, corner[0] + 16 * row, part);
                unroll!(for column in 0..2 * blocks_across as usize {
                    let pair = from_b[column / 2].as_chunks::<2>().0[column % 2];
                    T::multiply(
                        &mut fragments[(row * 2 * blocks_across) as usize + column],
                        from_a,
                        pair,
                    );
                });
            });
        }
    }
}

/// Waits until only the copies of the `STAGES - 2` newest stages are under way.
#[inline(always)]
fn wait_for_oldest<const STAGES: u32>() {
    match STAGES {
        ..=3 => ampere::wait_for_copies::<1>(),
        4 => ampere::wait_for_copies::<2>(),
        5.. => ampere::wait_for_copies::<3>(),
    }
    const { assert!(STAGES >= 3) };
}
