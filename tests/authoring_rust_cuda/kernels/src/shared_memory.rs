//! Each of Rust-CUDA's three kinds of shared memory.

use core::mem::MaybeUninit;
use cuda_std::*;

/// Reverses each block's 64 values three times, and adds the count of odd ones and the lane.
#[kernel]
pub unsafe fn reverse(values: *mut u32) {
    #[address_space(shared)]
    static mut TILE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];

    let (own, place) = (thread::thread_idx_x() as usize, values.add(thread::index() as usize));
    let mut value = *place;
    TILE[own].write(value);
    thread::sync_threads();
    value = TILE[63 - own].assume_init();
    for array in [shared_array![u32; 64], shared::dynamic_shared_mem::<u32>()] {
        *array.add(own) = value;
        thread::sync_threads();
        value = *array.add(63 - own);
    }
    warp::sync_warp(u32::MAX);
    *place = value + thread::sync_threads_count(value & 1) + 1000 * warp::lane_id();
}
