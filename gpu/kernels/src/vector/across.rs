//! Reduces each row of a matrix, with part of a block or several blocks for each.

use super::tuning::{AXIS_THREADS, ROW_STEPS};
use warpsmith_std::{
    WARP_SIZE,
    fuse::{Meeting, PACKS_IN_FLIGHT, Reducer, Team, opaque},
    memory::pack_width,
    prelude::*,
};

/// How a launch divides the rows.
///
/// Early blocks take as many rows as make whole waves on the device. Late ones take the rest, with
/// more threads for each row, so that the last wave is full and short.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Across {
    rows: usize,
    columns: usize,
    early_blocks: u32,
    /// A row gets `2^log_threads` threads of an early block, and of a late one.
    log_threads: [u32; 2],
    /// And that many blocks, if it gets whole ones.
    parts: u32,
}

const BLOCK: usize = AXIS_THREADS as usize;

impl Across {
    /// For a matrix of `T` with at least one row, on a device that holds `full` blocks at once.
    ///
    /// It needs at most `full` counters and `full` partial results.
    pub fn new<T>(rows: usize, columns: usize, full: usize) -> Self {
        let rounds = columns.div_ceil(pack_width::<T>() * PACKS_IN_FLIGHT);
        let in_one_step = rounds.next_power_of_two();
        let team =
            |most: usize| in_one_step.min(1 << most.clamp(WARP_SIZE as usize, BLOCK).ilog2());
        let early = team(rounds / ROW_STEPS);
        let wave = full * BLOCK / early;
        let late = team(full * BLOCK / (rows % wave).max(1));
        let parts = if late == BLOCK { (full / rows).min(in_one_step / BLOCK).max(1) } else { 1 };
        // More blocks than a `u32` counts are more than any launch may have.
        let early_blocks = u32::try_from(rows / wave * full).unwrap_or(u32::MAX);
        let log_threads = [early, late].map(usize::ilog2);
        Self { rows, columns, early_blocks, log_threads, parts: parts as u32 }
    }

    /// The size of the grid.
    pub fn blocks(self) -> (usize, usize) {
        let [early, late] = self.log_threads.map(|log_threads| BLOCK >> log_threads);
        let late_rows = self.rows - self.early_blocks as usize * early;
        (self.early_blocks as usize + late_rows.div_ceil(late), self.parts as usize)
    }

    /// The calling thread's row, which may be past the last, and its `log_threads`.
    #[inline(always)]
    fn own_row(self) -> (usize, u32) {
        // Opaque, so that the result is made anew each time and holds no registers in between.
        let (block, [early, late]) = (opaque(thread::block_idx().x), self.log_threads);
        let (skipped, log_threads) =
            if block < self.early_blocks { (0, early) } else { (self.early_blocks, late) };
        let rows_in =
            |blocks: u32, log_threads| blocks as usize * (AXIS_THREADS >> log_threads) as usize;
        let before = rows_in(skipped, early) + rows_in(block - skipped, log_threads);
        (before + (thread::rank() >> log_threads) as usize, log_threads)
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
    let (Across { rows, columns, parts, .. }, part) = (plan, thread::block_idx().y);
    let (row, log_threads) = plan.own_row();
    // Threads past the last row have nothing to load, but take part in the merge.
    let range = if row < rows { row * columns..(row + 1) * columns } else { 0..0 };
    // SAFETY: `x` has `rows * columns` elements.
    let items = unsafe { x.get_unchecked(range) }.enumerate().map(item);
    let state = items.fold(Team::neighbours(log_threads, part, parts), reducer);

    let ((row, log_threads), merge) =
        (plan.own_row(), |first, second| reducer.merge(first, second));
    let merged = if parts > 1 {
        let state = block::reduce_to_first(state, merge);
        // SAFETY: each row has its own counter and slots, and whole blocks.
        unsafe {
            let meeting = Meeting { arrivals: arrivals.add(row), part, parts };
            meeting.merge(partials.add(row * parts as usize), state, reducer.start(), merge)
        }
    } else {
        merge_neighbours(state, log_threads, merge).filter(|_| row < rows)
    };
    if let Some(state) = merged {
        // SAFETY: `out` has an element for each row.
        unsafe { out.set_pack(row, [reducer.finish(state)]) };
    }
}

/// Merges the states of each `2^log_threads` neighbours in the block. The first of them gets it.
#[inline(always)]
fn merge_neighbours<S: DeviceCopy>(
    mut state: S,
    log_threads: u32,
    merge: impl Fn(S, S) -> S,
) -> Option<S> {
    const LOG_WARP: u32 = WARP_SIZE.ilog2();
    let merge_lanes = |mut state, steps: u32| {
        unroll!(for step in 0..LOG_WARP {
            if step < steps {
                state = merge(state, warp::ALL.shuffle_xor(state, 1 << step));
            }
        });
        state
    };
    state = merge_lanes(state, log_threads);
    if log_threads > LOG_WARP {
        let of_warps = shared![S; (AXIS_THREADS / WARP_SIZE) as usize];
        let (warp, lane) = (warp::index() as usize, warp::lane_id() as usize);
        if lane == 0 {
            of_warps.set(warp % of_warps.len(), state);
        }
        thread::sync_threads();
        state = merge_lanes(of_warps.get((warp + lane) % of_warps.len()), log_threads - LOG_WARP);
    }
    (thread::rank() & ((1 << log_threads) - 1) == 0).then_some(state)
}
