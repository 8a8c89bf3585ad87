//! Kernels that each run one modelled instruction on the host's data, and return all its results.

use warpsmith_std::{
    NarrowFloat, ampere,
    hopper::{
        self, Barrier,
        tma::{self, TensorMap},
        wgmma::{self, Operand},
    },
    memory,
    prelude::*,
};

/// The words of shared memory that the wgmma kernel fills: A's tile, then two boxes of B's.
pub const OPERAND_WORDS: usize = 3 * BOX_BYTES as usize / 4;
/// The rows in a box of the tensor maps.
pub const BOX_ROWS: u32 = 16;
/// The words in such a box.
pub const BOX_WORDS: usize = (BOX_ROWS * tma::ROW_BYTES) as usize / 4;

const BOX_BYTES: u32 = 64 * tma::ROW_BYTES;

fn own<T: Copy, const N: usize>(values: &[T]) -> [T; N] {
    memory::array(|index| values[N * thread::global_rank() + index])
}

fn give<T: DeviceCopy, const N: usize>(output: &mut Sink<T>, values: [T; N]) {
    unroll!(for index in 0..N {
        output.set(N * thread::global_rank() + index, values[index]);
    });
}

/// Fills dynamic shared memory with the block's part of `words`, and returns its address.
fn stage(words: &[u32]) -> u32 {
    let tile = shared::dynamic::<u32>();
    for index in (thread::rank() as usize..tile.len()).step_by(thread::count() as usize) {
        tile.set(index, words[thread::block_rank() * tile.len() + index]);
    }
    tma::fence_shared_writes();
    thread::sync_threads();
    shared::address_of(tile.as_ptr())
}

fn unstage(output: &mut Sink<u32>) {
    let tile = shared::dynamic::<u32>();
    for index in (thread::rank() as usize..tile.len()).step_by(thread::count() as usize) {
        output.set(thread::block_rank() * tile.len() + index, tile.get(index));
    }
}

#[kernel(block = 32, arch = Sm80, instances(f16, bf16))]
pub fn mma<T: NarrowFloat>(a: &[u32], b: &[u32], c: &[f32], d: &mut Sink<f32>) {
    let mut sums = own(c);
    // SAFETY: the block is one warp.
    unsafe { ampere::multiply::<T>(&mut sums, own(a), own(b)) };
    give(d, sums);
}

#[kernel(block = 32, arch = Sm90)]
pub fn mma_f64(a: &[f64], b: &[f64], c: &[f64], d: &mut Sink<f64>) {
    let mut sums = own(c);
    // SAFETY: the block is one warp.
    unsafe { ampere::multiply_f64(&mut sums, own(a), own(b)) };
    give(d, sums);
}

/// Loads tiles from scattered rows, plain and transposed, and stores the first to other rows.
#[kernel(block = 32, arch = Sm90, shared_bytes = 512)]
pub fn move_tiles(words: &[u32], registers: &mut Sink<u32>, stored: &mut Sink<u32>) {
    let address = stage(words);
    let row = |step: u32| address + warp::lane_id() * step % 32 * 16;
    // SAFETY: the block is one warp, and an odd step gives each lane its own row.
    unsafe {
        let loaded = [ampere::load_tiles::<false>(row(5)), ampere::load_tiles::<true>(row(7))];
        give::<u32, 8>(registers, memory::array(|index| loaded[index / 4][index % 4]));
        thread::sync_threads();
        hopper::store_tiles(row(11), loaded[0]);
    }
    thread::sync_threads();
    unstage(stored);
}

/// Copies of each size, with every count of valid bytes.
#[kernel(block = 32, arch = Sm90, shared_bytes = 1024)]
pub fn copy_async(words: &[u32], copied: &mut Sink<u32>) {
    let (lane, source) =
        (warp::lane_id(), words[256 + 4 * thread::rank() as usize..][..4].as_ptr());
    let target = stage(words) + 32 * lane;
    // SAFETY: aligned, within the lane's own 32 bytes and four words, and awaited below.
    unsafe {
        ampere::copy_async::<16>(target, source.cast(), lane % 17);
        ampere::copy_async::<8>(target + 16, source.cast(), lane % 9);
        ampere::copy_async::<4>(target + 24, source.cast(), lane % 5);
    }
    ampere::commit_copies();
    ampere::wait_for_copies::<0>();
    thread::sync_threads();
    unstage(copied);
}

/// Loads a box to both blocks of a cluster, and then block 1 stores it elsewhere.
#[kernel(block = 32, cluster = 2, arch = Sm90, shared_bytes = 4 * BOX_WORDS)]
pub unsafe fn tensor_copy(
    source: &TensorMap<u16>,
    from: [i32; 3],
    loaded: &mut Sink<u32>,
    target: &TensorMap<u16>,
    to: [i32; 3],
) {
    let address = shared::address_of(shared::dynamic::<u32>().as_ptr());
    let full = unsafe { Barrier::at(shared::address_of(shared![u64; 1].as_ptr())) };
    if thread::rank() == 0 {
        full.init(1);
        Barrier::publish();
    }
    hopper::sync_cluster();
    if thread::rank() == 0 {
        full.arrive_expecting(4 * BOX_WORDS as u32);
    }
    if thread::global_rank() == 0 {
        unsafe { source.multicast(from, address, full, 0b11) };
    }
    full.wait(0);
    unstage(loaded);
    if thread::global_rank() == 32 {
        unsafe { target.store(to, address) };
        tma::commit_stores();
        tma::wait_for_store_reads::<0>();
    }
    hopper::sync_cluster();
}

/// Two steps along k of a 64x128 multiply, with operands of either orientation.
#[kernel(block = 128, arch = Sm90a, shared_bytes = 4 * OPERAND_WORDS, instances(
    <bf16, true, true>, <bf16, true, false>, <f16, false, true>, <f16, false, false>
))]
pub fn warpgroup_mma<T: NarrowFloat, const A: bool, const B: bool>(
    words: &[u32],
    c: &[f32],
    accumulate: bool,
    d: &mut Sink<f32>,
) {
    let address = stage(words);
    let a = Operand::<T, A>::new(address, BOX_BYTES);
    let b = Operand::<T, B>::new(address + BOX_BYTES, BOX_BYTES);
    let mut sums: [f32; 64] = own(c);
    wgmma::settle(&mut sums);
    // SAFETY: the block is one warpgroup, and nothing is touched until the wait.
    unsafe {
        wgmma::fence();
        wgmma::multiply(&mut sums, a, b, accumulate);
        wgmma::multiply(&mut sums, a.step(3), b.step(3), true);
        wgmma::commit();
        wgmma::wait::<0>();
    }
    wgmma::settle(&mut sums);
    give(d, sums);
}
