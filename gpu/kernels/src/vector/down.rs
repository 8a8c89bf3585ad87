//! Reduces each column of a matrix.
//!
//! A block takes a strip of columns. Its threads form layers, each of which reads whole rows of the
//! strip. Where there are too few strips to fill the device, several blocks share one.

use super::tuning::{AXIS_THREADS, LONE_BLOCK_STEPS, MAX_COLUMNS_PER_THREAD, ROWS_IN_FLIGHT};
use warpsmith_std::{
    fuse::{Meeting, Reducer, issue_loads},
    memory::{self, array, pack_width},
    prelude::*,
};

const BLOCK: usize = AXIS_THREADS as usize;

/// How a launch divides the columns.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Down {
    rows: usize,
    columns: usize,
    /// A layer has `2^log_lanes` threads.
    log_lanes: u32,
    /// Blocks for each strip.
    parts: u32,
}

const fn columns_per_thread<T>() -> usize {
    if pack_width::<T>() < MAX_COLUMNS_PER_THREAD {
        pack_width::<T>()
    } else {
        MAX_COLUMNS_PER_THREAD
    }
}

impl Down {
    /// For a matrix of `T` with at least one column, on a device that `full` blocks keep busy.
    ///
    /// It needs at most `full` counters.
    pub fn new<T>(rows: usize, columns: usize, full: usize) -> Self {
        let packs = columns.div_ceil(columns_per_thread::<T>());
        // Wide strips read longer runs. Narrow ones leave the last block less to merge.
        let narrowest = 128 / (columns_per_thread::<T>() * size_of::<T>());
        let layers = (rows / ROWS_IN_FLIGHT).next_power_of_two().min(BLOCK);
        let steps = |lanes: usize| rows.div_ceil(BLOCK / lanes * ROWS_IN_FLIGHT);
        let is_small = steps(narrowest) <= LONE_BLOCK_STEPS && packs / narrowest <= full;
        let wanted = if is_small { narrowest } else { (packs / 8).next_power_of_two() };
        let lanes = wanted.clamp(narrowest, 32).max(BLOCK / layers).min(packs.next_power_of_two());
        let parts = if is_small { 1 } else { full / packs.div_ceil(lanes) };
        let parts = parts.min(steps(lanes) / 2).max(1);
        Self { rows, columns, log_lanes: lanes.ilog2(), parts: parts as u32 }
    }

    /// The size of the grid.
    pub fn blocks<T>(self) -> (usize, usize) {
        (self.columns.div_ceil(columns_per_thread::<T>() << self.log_lanes), self.parts as usize)
    }

    /// How many partial results need room.
    pub fn partials<T>(self) -> usize {
        let (strips, parts) = self.blocks::<T>();
        if parts == 1 { 0 } else { (strips * parts * columns_per_thread::<T>()) << self.log_lanes }
    }
}

/// # Safety
/// `x`, `out`, the grid and the scratch memory have the sizes that `plan` gives.
#[inline(always)]
pub(super) unsafe fn reduce<T: DeviceCopy, Item: Copy, R: Reducer<Item>>(
    x: &[T],
    plan: Down,
    arrivals: *mut u32,
    partials: *mut R::State,
    item: impl Fn((usize, T)) -> Item + Copy,
    reducer: R,
    out: &mut Sink<R::Output>,
) {
    let strip = Strip { x, plan, item, reducer };
    // SAFETY: passed on to the caller. The conditions are constant, so one arm is compiled.
    unsafe {
        if const { size_of::<T>() == 8 } {
            let table = shared![R::State; 2 * BLOCK];
            strip.reduce::<2, ROWS_IN_FLIGHT>(table, arrivals, partials, out);
        } else {
            let table = shared![R::State; MAX_COLUMNS_PER_THREAD * BLOCK];
            if const { size_of::<T>() == 4 } {
                strip.reduce::<MAX_COLUMNS_PER_THREAD, ROWS_IN_FLIGHT>(
                    table, arrivals, partials, out,
                );
            } else {
                strip.reduce::<MAX_COLUMNS_PER_THREAD, { 2 * ROWS_IN_FLIGHT }>(
                    table, arrivals, partials, out,
                );
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Strip<'a, T, F, R> {
    x: &'a [T],
    plan: Down,
    item: F,
    reducer: R,
}

impl<T: DeviceCopy, Item: Copy, F: Fn((usize, T)) -> Item + Copy, R: Reducer<Item>>
    Strip<'_, T, F, R>
{
    /// With `W` columns a thread. `table` holds a state for each column of each layer.
    ///
    /// # Safety
    /// As for [`reduce`].
    #[inline(always)]
    unsafe fn reduce<const W: usize, const DEPTH: usize>(
        self,
        table: Shared<R::State>,
        arrivals: *mut u32,
        partials: *mut R::State,
        out: &mut Sink<R::Output>,
    ) {
        let Down { columns, log_lanes, parts, .. } = self.plan;
        let (block, rank) = (thread::block_idx(), thread::rank() as usize);
        let (strip, width) = (block.x as usize, W << log_lanes);
        let (layer, lane) = (rank >> log_lanes, rank & ((1 << log_lanes) - 1));

        // A thread's columns are adjacent if every row allows wide loads. Otherwise lanes are.
        let is_packed =
            columns % W == 0 && self.x.as_ptr().addr().is_multiple_of(W * size_of::<T>());
        let own: [_; W] = array(|k| if is_packed { lane * W + k } else { lane + (k << log_lanes) });
        // Columns past the end repeat the last ones, and their results are dropped.
        let clamped = |k: usize, spare: usize| (strip * width + own[k]).min(columns - spare);
        let states = if is_packed {
            let column = clamped(0, W);
            // SAFETY: the pack is within its row, and aligned as checked.
            self.fold::<W, DEPTH>(layer, |row| unsafe { memory::load(row.add(column)) })
        } else {
            // SAFETY: each column is within its row.
            let load =
                |row: *const T, k| unsafe { memory::load::<T, 1>(row.add(clamped(k, 1)))[0] };
            self.fold::<W, ROWS_IN_FLIGHT>(layer, |row| array(|k| load(row, k)))
        };
        unroll!(for k in 0..W {
            table.set((layer * width + own[k]) % (W * BLOCK), states[k]);
        });
        self.merge_layers(table, width);

        if parts > 1 {
            // SAFETY: each strip has its own counter, and `width` slots for each of its blocks.
            unsafe {
                let partials = partials.add(strip * parts as usize * width);
                each_own(width, |column| {
                    let slot = partials.add(block.y as usize * width + column);
                    memory::store(slot, [table.get(column % (W * BLOCK))]);
                });
                thread::sync_threads();
                let meeting = Meeting { arrivals: arrivals.add(strip), part: block.y, parts };
                if !meeting.arrives_last() {
                    return;
                }
                self.gather::<W>(table, partials, parts as usize * width);
            }
            self.merge_layers(table, width);
        }
        each_own(width.min(columns - strip * width), |column| {
            let result = self.reducer.finish(table.get(column % (W * BLOCK)));
            // SAFETY: `out` has an element for each column.
            unsafe { out.set_pack(strip * width + column, [result]) };
        });
    }

    /// The states of the calling thread's columns over its layer's rows. `load` takes a row's start.
    #[inline(always)]
    fn fold<const W: usize, const DEPTH: usize>(
        self,
        layer: usize,
        load: impl Fn(*const T) -> [T; W],
    ) -> [R::State; W] {
        let Self { x, plan: Down { rows, columns, log_lanes, parts }, item, reducer } = self;
        let layers = BLOCK >> log_lanes;
        let load = |row: usize| load(x.as_ptr().wrapping_add(row * columns));
        let mut states = [reducer.start(); W];
        let mut first = thread::block_idx().y as usize * layers * DEPTH + layer;
        while first + (DEPTH - 1) * layers < rows {
            let loaded: [_; DEPTH] = array(|step| load(first + step * layers));
            issue_loads();
            unroll!(for k in 0..W {
                let items: [_; DEPTH] =
                    array(|step| item((first + step * layers, loaded[step][k])));
                states[k] = reducer.add_pack(states[k], items);
            });
            first += parts as usize * layers * DEPTH;
        }
        unroll!(
            1,
            for _ in 0..DEPTH - 1 {
                if first >= rows {
                    break;
                }
                let loaded = load(first);
                states = array(|k| reducer.add(states[k], item((first, loaded[k]))));
                first += layers;
            }
        );
        states
    }

    /// Merges every layer of `table` into the first, in a fixed tree.
    #[inline(always)]
    fn merge_layers(self, table: Shared<R::State>, width: usize) {
        let mut half = table.len() / 2;
        thread::sync_threads();
        while half >= width {
            each_own(half, |slot| {
                let [first, second] = [slot % table.len(), (slot + half) % table.len()];
                table.set(first, self.reducer.merge(table.get(first), table.get(second)));
            });
            thread::sync_threads();
            half /= 2;
        }
    }

    /// Fills `table` with the blocks' `count` partial results, merging those of one column.
    ///
    /// # Safety
    /// They were stored before an arrival that this block acquired.
    #[inline(always)]
    unsafe fn gather<const W: usize>(
        self,
        table: Shared<R::State>,
        partials: *const R::State,
        count: usize,
    ) {
        let (rank, empty) = (thread::rank() as usize, self.reducer.start());
        let mut states = [empty; W];
        unroll!(
            1,
            for round in 0..count.div_ceil(W * BLOCK) {
                let slot = |k: usize| (round * W + k) * BLOCK + rank;
                // SAFETY: passed on to the caller.
                let load = |k| unsafe { memory::load_fresh(partials.add(slot(k).min(count - 1))) };
                let loaded: [_; W] = array(load);
                states = array(|k| {
                    self.reducer.merge(states[k], if slot(k) < count { loaded[k] } else { empty })
                });
            }
        );
        unroll!(for k in 0..W {
            table.set((k * BLOCK + rank) % (W * BLOCK), states[k]);
        });
    }
}

/// Deals the numbers below `count` out to the block's threads.
#[inline(always)]
fn each_own(count: usize, mut visit: impl FnMut(usize)) {
    let rank = thread::rank() as usize;
    unroll!(
        1,
        for round in 0..(count + BLOCK - 1 - rank) / BLOCK {
            visit(round * BLOCK + rank);
        }
    );
}
