//! Adds the partial sums of a split K in a fixed order, and stores the result.

use super::{Epilogue, Input, Job, Scheme, Tiling, Unit, job::load_clipped, output::update};
use warpsmith_std::{memory, prelude::*};

/// Its job's `a` is the partial sums: K-major, with a line for each row of the output and a matrix
/// for each split of each batch. Each thread takes [`Combine::WIDTH`] columns of one row.
pub struct Combine;

impl Combine {
    /// Columns in a thread's run. The pitch of the partial sums is a multiple of it.
    pub const WIDTH: usize = 4;
    const IN_FLIGHT: usize = 8;
}

impl<T: Input> Scheme<T> for Combine {
    const TILING: Tiling = Tiling {
        unit: Unit::Combine,
        rows: 1,
        columns: Self::WIDTH as u32,
        depth: 1,
        planes: 1,
        stages: 0,
        cluster: 1,
        threads: 128,
        blocks: 4,
        shared_bytes: 0,
    };

    #[inline(always)]
    unsafe fn run(job: &Job, function: impl Epilogue<T::Sum>) {
        let [rows, columns] = job.output.size;
        // Splits are planned only for outputs that are far smaller than 2^32.
        let (index, runs) =
            (thread::global_rank() as u32, columns.div_ceil(Self::WIDTH as u32).max(1));
        let (line, column) = (index / runs, index % runs * Self::WIDTH as u32);
        let (batch, row) = (line / rows.max(1), line % rows.max(1));
        super::join_stream();
        if batch >= job.batches {
            return;
        }
        let mut sums = [T::Sum::NOTHING; Self::WIDTH];
        let mut add_splits = |valid: u32| {
            for first in (0..job.splits).step_by(Self::IN_FLIGHT) {
                let parts: [[T::Sum; Self::WIDTH]; Self::IN_FLIGHT] = memory::array(|index| {
                    let split = first + index as u32;
                    let source = job.a.at(batch * job.splits + split, row, column);
                    // SAFETY: the split exists, and its rows are aligned and have the valid columns.
                    let load = || unsafe { load_clipped(source, valid, true, T::Sum::NOTHING) };
                    if split < job.splits { load() } else { [T::Sum::NOTHING; Self::WIDTH] }
                });
                update(&mut sums, |index, sum| {
                    let pair = |first: usize| parts[first][index] + parts[first + 1][index];
                    sum + ((pair(0) + pair(2)) + (pair(4) + pair(6)))
                });
            }
        };
        // Two calls, so that the usual one has no branches between its loads.
        if columns - column >= Self::WIDTH as u32 {
            add_splits(u32::MAX)
        } else {
            add_splits(columns - column)
        }
        // SAFETY: this thread alone has the run.
        unsafe {
            job.output.store::<T, { Self::WIDTH }, 1>(function, batch, [sums], |_| [row, column])
        };
    }
}
