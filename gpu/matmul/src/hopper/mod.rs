//! The main loop for Hopper: wgmma on stages that TMA fills.
//!
//! Blocks are persistent. In each, one warpgroup produces stages and each other one consumes
//! them for 64 rows of the tile. The blocks of a cluster have the same columns and share B.

mod consumer;
mod epilogue;
mod producer;
mod ring;

use super::{
    Epilogue, Input, Job, Scheme, Tiling, Unit, for_layout, job::Tile, patch, portable::Fma,
};
use ring::Ring;
use warpsmith_std::{
    NarrowFloat, WARP_SIZE,
    hopper::{self, Barrier, tma, wgmma},
    prelude::*,
};

/// The lines and the depth of a box.
pub const BOX_SIDE: u32 = 64;
const BOX_BYTES: u32 = BOX_SIDE * tma::ROW_BYTES;
/// The shared memory of a multiprocessor, and what each block needs besides its stages and patches.
const SHARED_BYTES: u32 = 228 << 10;
const SHARED_RESERVE: u32 = 2 << 10;

/// `CONSUMERS` warpgroups of `REGISTERS` sums a thread, on `PLANES` planes of each operand.
pub struct Wgmma<
    const CONSUMERS: u32,
    const REGISTERS: usize,
    const PLANES: u32,
    const STAGES: u32,
    const CLUSTER: u32,
    const BLOCKS: u32,
>;

/// The sizes of a [`Wgmma`], and the layout of its shared memory: stages, patches, barriers.
trait Shape {
    const CONSUMERS: u32;
    const COLUMNS: u32;
    const PLANES: u32;
    const STAGES: u32;
    const CLUSTER: u32;
    const BLOCKS: u32;

    /// Threads that take turns to fill stages, as one alone cannot keep up with small tiles.
    /// With more of them than stages, one could mistake a barrier's lap.
    const PRODUCERS: u32 = if Self::STAGES < 4 { 2 } else { 4 };
    const WARPS: u32 = Self::CONSUMERS * wgmma::THREADS / WARP_SIZE;
    /// A plane of a stage is A's boxes, one for each consumer, and then B's.
    const PLANE_BYTES: u32 = (Self::CONSUMERS + Self::COLUMNS / BOX_SIDE) * BOX_BYTES;
    const STAGE_BYTES: u32 = Self::PLANES * Self::PLANE_BYTES;
    const FIRST_PATCH: u32 = Self::STAGES * Self::STAGE_BYTES;
    const PATCHES_PER_WARP: u32 = if Self::FIRST_PATCH + 4 * Self::WARPS * patch::BYTES
        <= SHARED_BYTES / Self::BLOCKS - SHARED_RESERVE
    {
        4
    } else {
        2
    };
    const FIRST_BARRIER: u32 =
        Self::FIRST_PATCH + Self::PATCHES_PER_WARP * Self::WARPS * patch::BYTES;

    const TILING: Tiling = Tiling {
        unit: Unit::Wgmma,
        rows: Self::CONSUMERS * wgmma::ROWS,
        columns: Self::COLUMNS,
        depth: BOX_SIDE,
        planes: Self::PLANES,
        stages: Self::STAGES,
        cluster: Self::CLUSTER,
        threads: (1 + Self::CONSUMERS) * wgmma::THREADS,
        blocks: Self::BLOCKS,
        shared_bytes: Self::FIRST_BARRIER + 2 * Self::STAGES * Barrier::BYTES,
    };

    /// The calling block's tiles.
    #[inline(always)]
    fn tiles(job: &Job) -> impl Iterator<Item = Tile> {
        let (count, stride) = (job.tile_count(&Self::TILING), thread::grid_dim().x / Self::CLUSTER);
        let (mut next, rank) =
            (thread::block_idx().x / Self::CLUSTER, thread::block_idx().x % Self::CLUSTER);
        core::iter::from_fn(move || {
            let index = next;
            next += stride;
            (index < count).then(|| job.tile(&Self::TILING, index, rank))
        })
    }
}

impl<
    const CONSUMERS: u32,
    const REGISTERS: usize,
    const PLANES: u32,
    const STAGES: u32,
    const CLUSTER: u32,
    const BLOCKS: u32,
> Shape for Wgmma<CONSUMERS, REGISTERS, PLANES, STAGES, CLUSTER, BLOCKS>
{
    const CONSUMERS: u32 = CONSUMERS;
    const COLUMNS: u32 = 2 * REGISTERS as u32;
    const PLANES: u32 = PLANES;
    const STAGES: u32 = STAGES;
    const CLUSTER: u32 = CLUSTER;
    const BLOCKS: u32 = BLOCKS;
}

macro_rules! scheme {
    ($input:ty, $planes:literal of $plane:ty) => {
        impl<
            const CONSUMERS: u32,
            const REGISTERS: usize,
            const STAGES: u32,
            const CLUSTER: u32,
            const BLOCKS: u32,
        > Scheme<$input> for Wgmma<CONSUMERS, REGISTERS, $planes, STAGES, CLUSTER, BLOCKS>
        {
            const TILING: Tiling = <Self as Shape>::TILING;

            #[inline(always)]
            unsafe fn run(job: &Job, function: impl Epilogue<f32>) {
                // SAFETY: passed on to the caller.
                unsafe { run::<Self, $input, $plane, REGISTERS>(job, function) }
            }
        }
    };
}

scheme!(bf16, 1 of bf16);
scheme!(f16, 1 of f16);
scheme!(f32, 2 of f16);
scheme!(f32, 3 of bf16);

/// What a launch does, once it has seen whether the planes can stand for the operands.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    /// Multiplies the planes, and the sums by this factor.
    Planes(f32),
    /// Multiplies the operands themselves with FMAs.
    Plain,
    /// Leaves the work to another launch.
    Nothing,
}

/// # Safety
/// The whole warp calls this, after the split has ended.
#[inline(always)]
unsafe fn choose_course<S: Shape>(job: &Job) -> Course {
    if S::PLANES == 1 {
        return Course::Planes(1.0);
    }
    // SAFETY: passed on to the caller.
    let verdict = unsafe { job.survey.verdict(job.depth) };
    match S::PLANES {
        2 if verdict.f16_is_safe => Course::Planes(verdict.factor),
        2 => Course::Nothing,
        _ if job.survey.after_fast && verdict.f16_is_safe => Course::Nothing,
        _ if verdict.bf16_is_safe => Course::Planes(1.0),
        _ => Course::Plain,
    }
}

/// Multiplies matrices of `T` as planes of `P`.
#[inline(always)]
unsafe fn run<S: Shape, T: Input<Sum = f32>, P: NarrowFloat, const REGISTERS: usize>(
    job: &Job,
    function: impl Epilogue<f32>,
) {
    // The shuffle tells the compiler that the whole warp has this value.
    let warp = warp::ALL.shuffle(warp::index(), 0);
    // SAFETY: the launch follows the tiling, so every role below is filled, by whole warpgroups.
    unsafe {
        let mut ring = Ring::<S>::set_up(job);
        super::join_stream();
        let course = choose_course::<S>(job);
        if warp >= S::WARPS {
            if S::CONSUMERS > 1 {
                wgmma::shrink_registers::<40>();
            }
            let turn = warp - S::WARPS;
            if turn < S::PRODUCERS && warp::lane_id() == 0 && matches!(course, Course::Planes(_)) {
                producer::produce::<S, P>(job, ring, turn);
            }
        } else {
            if S::CONSUMERS > 1 {
                wgmma::grow_registers::<232>();
            }
            match course {
                Course::Planes(factor) => {
                    ring.clear_missing_rows(job);
                    let mut patches = epilogue::Patches::<S>::new(warp);
                    for tile in S::tiles(job) {
                        let sums = for_layout!(job, consumer::multiply[S, P, REGISTERS,](&mut ring, &tile, warp / 4, factor, || patches.send_held(job)));
                        patches.store::<T, REGISTERS>(job, function, &tile, sums);
                    }
                    patches.send_all_held(job);
                    // The block's shared memory must outlive the stores that read it.
                    tma::wait_for_store_reads::<0>();
                }
                Course::Plain if const { S::PLANES == 3 } => {
                    multiply_plainly::<S, T>(job, function)
                }
                _ => {}
            }
        }
    }
}

/// The consumers compute the block's tiles with the portable loop.
#[inline(always)]
unsafe fn multiply_plainly<S: Shape, T: Input<Sum = f32>>(job: &Job, function: impl Epilogue<f32>) {
    for tile in S::tiles(job) {
        // SAFETY: both FMA tilings have the tile and the threads of their consumers, who are the
        // block's first warps. The stages are unused.
        unsafe {
            let sync = || thread::sync_group(1, S::CONSUMERS * wgmma::THREADS);
            if const { S::PLANES == 3 && S::CONSUMERS == 2 } {
                Fma::<128, 128, 16, 8, 2, 1>::multiply::<T>(
                    job,
                    function,
                    tile,
                    thread::rank(),
                    sync,
                );
            } else if const { S::PLANES == 3 } {
                Fma::<64, 64, 16, 8, 1, 1>::multiply::<T>(
                    job,
                    function,
                    tile,
                    thread::rank(),
                    sync,
                );
            }
            sync();
        }
    }
    const { assert!(S::PLANES != 3 || S::COLUMNS == S::TILING.rows) };
}

/// Waits for the whole cluster.
#[inline(always)]
fn sync_blocks<S: Shape>() {
    if S::CLUSTER > 1 { hopper::sync_cluster() } else { thread::sync_threads() }
}
