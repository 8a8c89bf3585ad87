//! Reduces each row of a matrix, with part of a block or several blocks for each.

use super::tuning::{AXIS_THREADS, MAX_ROW_STEPS, ROW_STEPS};
use warpsmith_std::{
    WARP_SIZE,
    fuse::{Alignment, Meeting, PACKS_IN_FLIGHT, Reducer, Team, issue_loads, opaque},
    memory::{self, pack_width},
    prelude::*,
};

/// How a launch divides the rows.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Across {
    rows: usize,
    columns: usize,
    /// A row gets `2^log_threads` threads of a block.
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
        let in_one_step = columns.div_ceil(pack_width::<T>() * PACKS_IN_FLIGHT).next_power_of_two();
        // The most threads that let all rows run at once, so that there is no thin last wave.
        let in_one_wave = (full * BLOCK / rows + 1).next_power_of_two() / 2;
        let wanted = if in_one_wave >= WARP && in_one_step <= in_one_wave * MAX_ROW_STEPS {
            in_one_wave
        } else {
            in_one_wave.max(in_one_step / ROW_STEPS)
        };
        let threads = wanted.clamp(WARP, BLOCK).min(in_one_step);
        let parts =
            if threads == BLOCK { (full / rows).min(in_one_step / BLOCK).max(1) } else { 1 };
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
    let block = thread::block_idx();
    // Made twice, so that it holds no registers in between.
    let own_row = || {
        (block.x as usize * AXIS_THREADS as usize + opaque(thread::rank()) as usize) >> log_threads
    };
    let row = own_row();
    // Threads past the last row have nothing to load, but take part in the merge.
    let range = if row < rows { row * columns..(row + 1) * columns } else { 0..0 };
    // SAFETY: `x` has `rows * columns` elements.
    let state = fold_row(unsafe { x.get_unchecked(range) }, plan, item, reducer);

    let (row, merge) = (own_row(), |first, second| reducer.merge(first, second));
    let merged = if parts > 1 {
        // SAFETY: each row has its own counter and slots, and whole blocks.
        unsafe {
            let meeting = Meeting { arrivals: arrivals.add(row), part: block.y, parts };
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

/// The state of the calling thread's share of `row`.
///
/// The elements before and after its whole packs are loaded first and used last. In their own
/// order, each of the three stretches would wait for memory in turn.
#[inline(always)]
fn fold_row<T: DeviceCopy, Item: Copy, R: Reducer<Item>>(
    row: &[T],
    Across { log_threads, parts, .. }: Across,
    item: impl Fn((usize, T)) -> Item + Copy,
    reducer: R,
) -> R::State {
    let Some(last) = row.len().checked_sub(1) else { return reducer.start() };
    let (width, part) = (pack_width::<T>(), thread::block_idx().y);
    let (head, packed) = match Alignment::of(row.as_ptr(), width) {
        Alignment::From(head) if head <= row.len() && 1 << log_threads >= 2 * width => {
            (head, (row.len() - head) / width * width)
        }
        _ => (0, row.len()),
    };
    let own = (thread::rank() & ((1 << log_threads) - 1)) as usize;
    let index = if own < head { own } else { own + packed };
    // SAFETY: the element is in the row. Behind a condition, its use would be moved up beside it.
    let [edge] = unsafe { memory::load(row.as_ptr().add(index.min(last))) };
    issue_loads();

    // SAFETY: the packs are in the row.
    let packs = unsafe { row.get_unchecked(head..head + packed) };
    let items = packs.enumerate().map(move |(offset, element)| item((head + offset, element)));
    let state = items.fold(Team::neighbours(log_threads, part, parts), reducer);
    if part > 0 || index > last {
        return state;
    }
    reducer.merge(state, reducer.add(reducer.start(), item((index, edge))))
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
