//! One row of A times B, at the speed of reading B once. The row must be contiguous.

use super::{Epilogue, Input, Job, Scheme, Tiling, Unit, job::load_clipped};
use warpsmith_std::{WARP_SIZE, memory, prelude::*};

const THREADS: u32 = 256;
const WARPS: u32 = THREADS / WARP_SIZE;

const fn tiling(unit: Unit, columns: u32, depth: u32) -> Tiling {
    Tiling {
        unit,
        rows: 1,
        columns,
        depth,
        planes: 1,
        stages: 0,
        cluster: 1,
        threads: THREADS,
        blocks: 4,
        shared_bytes: 0,
    }
}

/// Calls `$function::<T, W>` with the width of a 16-byte pack of `T`.
macro_rules! with_pack_width {
    ($function:ident $arguments:tt) => {
        if const { size_of::<T>() == 2 } {
            $function::<T, 8> $arguments
        } else if const { size_of::<T>() == 4 } {
            $function::<T, 4> $arguments
        } else {
            $function::<T, 2> $arguments
        }
    };
}

/// For a K-major B: each warp takes the dot product of one line with the row.
pub struct RowDots;

impl RowDots {
    const IN_FLIGHT: usize = 4;
}

impl<T: Input> Scheme<T> for RowDots {
    const TILING: Tiling = tiling(
        Unit::RowDots,
        WARPS,
        WARP_SIZE * (Self::IN_FLIGHT * memory::pack_width::<T>()) as u32,
    );

    #[inline(always)]
    unsafe fn run(job: &Job, function: impl Epilogue<T::Sum>) {
        // SAFETY: passed on to the caller.
        unsafe { with_pack_width!(row_dots(job, function)) }
    }
}

#[inline(always)]
unsafe fn row_dots<T: Input, const W: usize>(job: &Job, function: impl Epilogue<T::Sum>) {
    let tiling = &<RowDots as Scheme<T>>::TILING;
    let tile = job.tile(tiling, thread::block_idx().x, 0);
    let column = tile.column + warp::index();
    super::join_stream();
    if column >= job.b.lines {
        return;
    }
    let lines = [
        job.a.at::<T>(tile.batch, 0, tile.first_k),
        job.b.at::<T>(tile.batch, column, tile.first_k),
    ];
    let aligned = lines.iter().all(|line| line.addr().is_multiple_of(memory::PACK_BYTES));
    let mut sums = [T::Sum::NOTHING; RowDots::IN_FLIGHT];
    let add = |sum: &mut T::Sum, [a, b]: [[T; W]; 2]| {
        unroll!(for index in 0..W {
            *sum = GpuFloat::mul_add(a[index].to_sum(), b[index].to_sum(), *sum);
        });
    };
    let (mut k, stride) = (warp::lane_id() * W as u32, WARP_SIZE * W as u32);
    let whole_steps = if aligned { tile.depth / tiling.depth } else { 0 };
    for _ in 0..whole_steps {
        let load = |pack: usize| {
            // SAFETY: a whole, aligned step of both lines.
            lines.map(|line| unsafe { memory::load(line.add((k + pack as u32 * stride) as usize)) })
        };
        let packs: [_; RowDots::IN_FLIGHT] = memory::array(load);
        unroll!(for pack in 0..RowDots::IN_FLIGHT {
            add(&mut sums[pack], packs[pack]);
        });
        k += tiling.depth;
    }
    while k < tile.depth {
        // SAFETY: both lines reach the tile's depth.
        add(
            &mut sums[0],
            lines.map(|line| unsafe {
                load_clipped(line.add(k as usize), tile.depth - k, aligned, T::NOTHING)
            }),
        );
        k += stride;
    }
    let sum = warp::reduce_to_first(
        (sums[0] + sums[1]) + (sums[2] + sums[3]),
        WARP_SIZE,
        |left, right| left + right,
    );
    if warp::lane_id() == 0 {
        // SAFETY: this warp alone has the column.
        unsafe { job.output.store::<T, 1, 1>(function, tile.matrix, [[sum]], |_| [0, column]) };
    }
}

/// For a B whose columns are adjacent: a block takes 128 bytes of them, and its threads divide k.
pub struct ColumnSums;

impl ColumnSums {
    const IN_FLIGHT: usize = 8;
    const ACROSS: u32 = 8;
    const DOWN: u32 = THREADS / Self::ACROSS;
}

impl<T: Input> Scheme<T> for ColumnSums {
    const TILING: Tiling = tiling(
        Unit::ColumnSums,
        Self::ACROSS * memory::pack_width::<T>() as u32,
        Self::DOWN * Self::IN_FLIGHT as u32,
    );

    #[inline(always)]
    unsafe fn run(job: &Job, function: impl Epilogue<T::Sum>) {
        // SAFETY: passed on to the caller.
        unsafe { with_pack_width!(column_sums(job, function)) }
    }
}

#[inline(always)]
unsafe fn column_sums<T: Input, const W: usize>(job: &Job, function: impl Epilogue<T::Sum>) {
    let tiling = &<ColumnSums as Scheme<T>>::TILING;
    let tile = job.tile(tiling, thread::block_idx().x, 0);
    let (mut k, own_column) =
        (thread::rank() / ColumnSums::ACROSS, thread::rank() % ColumnSums::ACROSS * W as u32);
    let valid = job.b.lines.saturating_sub(tile.column + own_column);
    let (row, columns) = (
        job.a.at::<T>(tile.batch, 0, tile.first_k),
        job.b.at::<T>(tile.batch, tile.column + own_column, tile.first_k),
    );
    let aligned = job.b.has_packs::<T>(W);
    super::join_stream();

    // SAFETY: called with a k inside the tile, and with no more than the valid columns.
    let load = |k: u32, valid, aligned| unsafe {
        let pack = load_clipped::<T, W>(
            columns.wrapping_add(k as usize * job.b.pitch),
            valid,
            aligned,
            T::NOTHING,
        );
        (memory::load::<T, 1>(row.add(k as usize))[0], pack)
    };
    let mut sums = [T::Sum::NOTHING; W];
    let mut add = |(factor, pack): (T, [T; W])| {
        unroll!(for index in 0..W {
            sums[index] = GpuFloat::mul_add(factor.to_sum(), pack[index].to_sum(), sums[index]);
        });
    };
    let whole_steps = if aligned && valid as usize >= W { tile.depth / tiling.depth } else { 0 };
    for _ in 0..whole_steps {
        let loaded: [_; ColumnSums::IN_FLIGHT] =
            memory::array(|pack| load(k + pack as u32 * ColumnSums::DOWN, u32::MAX, true));
        unroll!(for pack in 0..ColumnSums::IN_FLIGHT {
            add(loaded[pack]);
        });
        k += tiling.depth;
    }
    while k < tile.depth {
        add(load(k, valid, aligned));
        k += ColumnSums::DOWN;
    }

    let of_warps = shared![T::Sum; 64 * WARPS as usize];
    unroll!(for index in 0..W {
        let half = sums[index] + warp::ALL.shuffle_xor(sums[index], ColumnSums::ACROSS);
        let whole = half + warp::ALL.shuffle_xor(half, 2 * ColumnSums::ACROSS);
        if warp::lane_id() < ColumnSums::ACROSS {
            of_warps.set((warp::index() * tiling.columns + own_column) as usize + index, whole);
        }
    });
    thread::sync_threads();
    if thread::rank() < tiling.columns {
        let parts =
            (0..WARPS).map(|warp| of_warps.get((warp * tiling.columns + thread::rank()) as usize));
        let sum = parts.fold(T::Sum::NOTHING, |sum, part| sum + part);
        // SAFETY: this thread alone has the column.
        unsafe {
            job.output.store::<T, 1, 1>(function, tile.matrix, [[sum]], |_| {
                [0, tile.column + thread::rank()]
            })
        };
    }
}
