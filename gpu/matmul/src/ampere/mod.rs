//! The main loop for `sm_80` and later: `mma.sync` on stages that `cp.async` fills.
//!
//! A step is 128 bytes deep. Stages are laid out as TMA would: in swizzled boxes of 128-byte rows.

mod fragments;
mod loader;

use super::{Epilogue, Input, Job, Scheme, Tiling, Unit, for_layout, job::Tile, patch};
use fragments::Fragments;
use loader::Loader;
use warpsmith_std::{WARP_SIZE, ampere, hopper::tma::ROW_BYTES, prelude::*};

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
            for stage in 0..STAGES {
                fill(stage);
            }
        );
        wait_for_oldest(STAGES);
        thread::sync_threads();

        // Fragments are loaded one part ahead of their multiplies, also across steps.
        let (mut sums, mut stage) = ([T::Sum::NOTHING; REGISTERS], 0);
        // SAFETY: whole warps are here, and a stage is read only after the barrier that saw its copies land.
        unsafe {
            let mut next = Self::load::<T, A, B>(stage, corner, 0);
            unroll!(
                1,
                for step in 1..steps + 1 {
                    unroll!(for part in 1..T::PARTS {
                        let current = core::mem::replace(
                            &mut next,
                            Self::load::<T, A, B>(stage, corner, part),
                        );
                        Self::accumulate::<T>(&mut sums, current);
                    });
                    wait_for_oldest(STAGES - 1);
                    thread::sync_threads();
                    let (current, free_stage) = (next, stage);
                    // After the last step this reads its stage again, which spares a branch.
                    stage = if step == steps {
                        stage
                    } else if stage + 1 == STAGES {
                        0
                    } else {
                        stage + 1
                    };
                    next = Self::load::<T, A, B>(stage, corner, 0);
                    Self::accumulate::<T>(&mut sums, current);
                    fill(free_stage);
                }
            );
        }
        sums
    }

    /// The warp's fragments of A and of B for one instruction's depth of `stage`.
    #[inline(always)]
    unsafe fn load<T: Fragments, const A: bool, const B: bool>(
        stage: u32,
        corner: [u32; 2],
        part: u32,
    ) -> [Blocks<T>; 2] {
        let [mut from_a, mut from_b]: [Blocks<T>; 2] = [[[Default::default(); 4]; 4]; 2];
        let start = stage * Self::STAGE_BYTES;
        // SAFETY: the blocks are inside the stage, and the caller brings the whole warp.
        unsafe {
            unroll!(for block in 0..Self::HEIGHT / 16 {
                from_a[block as usize] = T::load::<A, true>(start, corner[0] + 16 * block, part);
            });
            unroll!(for block in 0..WIDTH / 16 {
                from_b[block as usize] =
                    T::load::<B, false>(start + Self::A_BYTES, corner[1] + 16 * block, part);
            });
        }
        [from_a, from_b]
    }

    #[inline(always)]
    unsafe fn accumulate<T: Fragments>(
        sums: &mut [T::Sum; REGISTERS],
        [from_a, from_b]: [Blocks<T>; 2],
    ) {
        let (fragments, across) = (sums.as_chunks_mut::<4>().0, WIDTH as usize / 8);
        unroll!(for index in 0..REGISTERS / 4 {
            let pair = from_b.as_flattened().as_chunks::<2>().0[index % across];
            // SAFETY: the caller brings the whole warp.
            unsafe { T::multiply(&mut fragments[index], from_a[index / across], pair) };
        });
    }
}

/// A warp's registers for up to four blocks of 16 lines.
type Blocks<T> = [[<T as Fragments>::Register; 4]; 4];

/// Waits for the oldest of `stages` groups of copies, or for more.
#[inline(always)]
#[track_caller]
fn wait_for_oldest(stages: u32) {
    match stages {
        ..=1 => ampere::wait_for_copies::<0>(),
        2 => ampere::wait_for_copies::<1>(),
        3 => ampere::wait_for_copies::<2>(),
        4.. => ampere::wait_for_copies::<3>(),
    }
}
