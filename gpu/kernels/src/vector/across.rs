//! Reduces each row of a matrix, with a few lanes, a block or several blocks for each.

use super::tuning::AXIS_THREADS;
use warpsmith_std::{
    WARP_SIZE,
    fuse::{Meeting, PACKS_IN_FLIGHT, Reducer, Team},
    memory::pack_width,
    prelude::*,
};

/// How a launch divides the rows.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Across {
    rows: usize,
    columns: usize,
    /// A row gets `2^log_threads` threads of a block: up to a warp, or all of them.
    log_threads: u32,
    /// And that many blocks, if it gets whole ones.
    parts: u32,
}

impl Across {
    /// For a matrix of `T` with at least one row, on a device that `full` blocks keep busy.
    ///
    /// It needs at most `full` counters and `full` partial results.
    pub fn new<T>(rows: usize, columns: usize, full: usize) -> Self {
        const BLOCK: usize = AXIS_THREADS as usize;
        const WARP: usize = WARP_SIZE as usize;
        let wanted = columns.div_ceil(pack_width::<T>() * PACKS_IN_FLIGHT).next_power_of_two();
        // A block costs barriers, so a row of one tile only gets one if warps would not fill the device.
        let warps_fill = rows >= 4 * full * (BLOCK / WARP);
        let (threads, parts) = if wanted <= 2 * WARP || (warps_fill && wanted <= BLOCK) {
            (wanted.min(WARP), 1)
        } else {
            (BLOCK, (full / rows).min(wanted / BLOCK).max(1))
        };
        Self { rows, columns, log_threads: threads.ilog2(), parts: parts as u32 }
    }

    /// The size of the grid.
    pub fn blocks(self) -> (usize, usize) {
        (self.rows.div_ceil((AXIS_THREADS >> self.log_threads) as usize), self.parts as usize)
    }
}

/// # Safety
/// `x`, `out`, the grid and the scratch memory have the sizes that `plan` gives.
#[inline(always)]
pub(super) unsafe fn reduce<T: DeviceCopy, Item: Copy, R: Reducer<Item>>(
    x: &[T],
    plan: Across,
    arrivals: *mut u32,
    partials: *mut R::State,
    item: impl Fn((usize, T)) -> Item + Copy,
    reducer: R,
    out: &mut Sink<R::Output>,
) {
    let Across { rows, columns, log_threads, parts } = plan;
    let (block, rank) = (thread::block_idx(), thread::rank());
    let row = (block.x as usize * AXIS_THREADS as usize + rank as usize) >> log_threads;
    // Threads past the last row have nothing to load, but take part in the shuffles.
    let range = if row < rows { row * columns..(row + 1) * columns } else { 0..0 };
    // SAFETY: `x` has `rows * columns` elements.
    let elements = unsafe { x.get_unchecked(range) }.enumerate().map(item);
    let mut state = elements.fold(Team::neighbours(log_threads, block.y, parts), reducer);

    let merge = |first, second| reducer.merge(first, second);
    let merged = if 1 << log_threads == AXIS_THREADS {
        // With one part the scratch is not touched, and these may point past it.
        let meeting = Meeting { arrivals: arrivals.wrapping_add(row), part: block.y, parts };
        let partials = partials.wrapping_add(row * parts as usize);
        // SAFETY: each row has its own counter and slots.
        unsafe { meeting.merge(partials, state, reducer.start(), merge) }
    } else {
        unroll!(
            1,
            for step in 0..log_threads {
                state = merge(state, warp::ALL.shuffle_xor(state, 1 << step));
            }
        );
        (rank & ((1 << log_threads) - 1) == 0 && row < rows).then_some(state)
    };
    if let Some(state) = merged {
        // SAFETY: `out` has an element for each row.
        unsafe { out.set_pack(row, [reducer.finish(state)]) };
    }
}
