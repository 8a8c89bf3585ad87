//! Correct kernels, for tests of results, advice, scheduling and resources.

use warpsmith_std::{
    atomic::{Order, Scope},
    memory,
    prelude::*,
};

/// Each block's sum, through a tree in shared memory.
#[kernel(block = 256)]
pub fn tree_sum(x: &[f32], sums: &mut Sink<f32>) {
    let (tile, rank) = (shared![f32; 256], thread::rank() as usize);
    tile.set(rank, x[thread::global_rank()]);
    thread::sync_threads();
    for step in (0..8).rev().map(|level| 1 << level) {
        if rank < step {
            tile.set(rank, tile.get(rank) + tile.get(rank + step));
        }
        thread::sync_threads();
    }
    if rank == 0 {
        sums.set(thread::block_rank(), tile.get(0));
    }
}

/// Exactly rounded operations and conversions, mixed through shuffles and a block reduction.
#[kernel]
pub fn exact_arithmetic(x: &[f32], y: &mut Out<[f32; 8]>) {
    let a = x[thread::global_rank()];
    let b = warp::ALL.shuffle_up(a, 3);
    let total = block::reduce(a * b, |first, second| first + second);
    let (wide_a, wide_b) = (f64::from(a), f64::from(b));
    let wide = GpuFloat::sqrt(GpuFloat::mul_add(wide_a, wide_a, 0.1)) / (wide_b.abs() + 0.3);
    if let Some((_, y)) = y.element() {
        *y = [
            a * b + total,
            GpuFloat::mul_add(a, b, total),
            a / b,
            GpuFloat::sqrt(a.abs()),
            wide as f32,
            a * 1e-38,
            ((a * 3e9) as i32 ^ (b * 1e12) as u64 as i32) as f32,
            warp::ALL.ballot(a > b) as f32,
        ];
    }
}

/// Each thread adds to its own number, so the order does not matter.
#[kernel]
pub fn add_atomically(x: &[f32], sums: &[Atomic<f32>]) {
    sums[thread::global_rank()].fetch_add(x[thread::global_rank()]);
}

/// Records the order in which threads reach an atomic.
#[kernel]
pub fn draw_tickets(counter: &[Atomic<u32>], tickets: &mut Sink<u32>) {
    tickets.set(thread::global_rank(), counter[0].fetch_add(1));
}

/// A barrier over the grid, which needs every block to be in flight at once.
#[kernel]
pub fn wait_for_whole_grid(counter: &[Atomic<u32>]) {
    if thread::rank() == 0 {
        counter[0].fetch_add(1);
        while (counter[0].load() as usize) < thread::block_count() {}
    }
}

/// Waits on shared memory for a thread that runs later. That is a race, but it ends.
#[kernel(block = 64)]
pub fn spin_on_shared_memory() {
    let flag = shared![u32; 1];
    if thread::rank() == 0 {
        flag.set(0, 0);
    }
    thread::sync_threads();
    if thread::rank() == 32 {
        flag.set(0, 1);
    }
    while flag.get(0) == 0 {}
}

/// Every block reads one place, and releases to and acquires from all the blocks before it.
#[kernel(block = 32)]
pub unsafe fn count_blocks(words: *mut u32) {
    let [step] = unsafe { memory::load(words) };
    thread::sync_threads();
    if thread::rank() == 0 {
        unsafe { Atomic::from_ptr(words.add(1)) }
            .with(Order::AcqRel, Scope::Device)
            .fetch_add(step);
    }
}

/// Transposes a 32x32 tile through shared memory of the given row pitch, or directly if that is 0.
#[kernel(block = (32, 32))]
pub fn transpose(pitch: usize, x: &[f32], y: &mut Sink<f32>) {
    let (column, row) = (thread::thread_idx().x as usize, thread::thread_idx().y as usize);
    if pitch == 0 {
        return y.set(32 * column + row, x[32 * row + column]); // uncoalesced
    }
    let tile = shared![f32; 32 * 33];
    tile.set(pitch * row + column, x[32 * row + column]);
    thread::sync_threads();
    let value = tile.get(pitch * column + row); // conflicts
    y.set(32 * row + column, value);
}

/// Uses about a kibibyte of stack for each level of `depth`.
#[kernel(block = 32)]
pub fn recurse(depth: u32, y: &mut Sink<u32>) {
    #[inline(never)]
    fn descend(depth: u32, above: &[u32; 256]) -> u32 {
        let own = above.map(|word| word + 1);
        if depth == 0 { own[thread::rank() as usize] } else { descend(depth - 1, &own) + own[0] }
    }
    thread::sync_threads();
    y.set(thread::rank() as usize, descend(depth, &[0; 256]));
}

/// Accesses that are right, though the checks have no record of the memory or of its writer.
#[kernel(block = 32)]
pub unsafe fn off_the_record(fresh: *mut u32, weights: [u32; 4], y: &mut Sink<u32>) {
    static TABLE: [u32; 32] = [7; 32];
    let (tile, rank) = (shared![u32; 32], thread::rank() as usize);
    unsafe {
        tile.as_ptr().add(rank).write(1);
        fresh.add(rank).write(2);
        let [constant] = memory::load(&raw const TABLE[rank]);
        let [weight] = memory::load(&raw const weights[rank % 4]);
        y.set(rank, tile.get(rank) + memory::load_fresh(fresh.add(rank)) + constant + weight);
    }
}
