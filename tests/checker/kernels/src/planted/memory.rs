//! Reads of what was never written, and accesses in the wrong place.

use super::{LEN, rank};
use warpsmith_std::{memory, prelude::*};

#[kernel(block = 64)]
pub fn shared_half_filled(bug: bool, y: &mut Sink<f32>) {
    let tile = shared![f32; 64];
    if rank() < 32 || !bug {
        tile.set(rank(), 1.0);
    }
    thread::sync_threads();
    y.set(rank(), tile.get(63 - rank())); // blamed
}

#[kernel(block = 64)]
pub unsafe fn global_never_written(bug: bool, fresh: *mut f32, y: &mut Sink<f32>) {
    if rank() != 7 || !bug {
        unsafe { memory::store(fresh.add(rank()), [1.0]) };
    }
    y.set(rank(), unsafe { memory::load_fresh(fresh.add(rank())) }); // blamed
}

#[kernel(block = 64)]
pub fn output_never_cleared(bug: bool, fresh: &mut Out<f32>) {
    let elements = fresh.iter_mut(); // blamed
    for (_, sum) in elements {
        if !bug {
            *sum = 0.0;
        }
        *sum += 1.0;
    }
}

/// Only the first half of `x` has been written.
#[kernel(block = 64)]
pub fn slice_never_written(bug: bool, x: &[f32], y: &mut Sink<f32>) {
    y.set(rank(), 2.0 * x[rank() + usize::from(bug)]); // blamed
}

#[kernel(block = 64)]
pub fn counter_never_cleared(bug: bool, fresh: &[Atomic<f32>]) {
    if rank() == 0 && !bug {
        fresh[0].store(0.0);
    }
    thread::sync_threads();
    fresh[0].fetch_add(1.0); // blamed
}

#[kernel(block = 128)]
pub fn index_past_slice(bug: bool, x: &[f32], y: &mut Sink<f32>) {
    y.set(rank(), x[rank() + usize::from(bug)]); // blamed
}

#[kernel(block = 128)]
pub unsafe fn store_past_buffer(bug: bool, y: *mut f32) {
    unsafe { memory::store(y.add(rank() + usize::from(bug)), [1.0]) }; // blamed
}

/// `x` is a view, and its buffer goes on.
#[kernel(block = 32)]
pub unsafe fn load_past_view(bug: bool, x: &[f32], y: &mut Sink<f32>) {
    if rank() < x.len() / 4 + usize::from(bug) {
        let pack: [f32; 4] = unsafe { memory::load(x.as_ptr().add(4 * rank())) }; // blamed
        y.set(rank(), pack[0] + pack[3]);
    }
}

#[kernel(block = 64)]
pub unsafe fn store_past_shared_array(bug: bool, y: &mut Sink<f32>) {
    let (first, second) = (shared![f32; 64], shared![f32; 64]);
    second.set(rank(), 2.0);
    thread::sync_threads();
    unsafe { memory::store(first.as_ptr().add(rank() + usize::from(bug)), [1.0]) }; // blamed
    thread::sync_threads();
    y.set(rank(), second.get(rank()) + first.get(1));
}

#[kernel(block = 32)]
pub unsafe fn store_to_input(bug: bool, x: *const f32, y: *mut f32) {
    let target = if bug { x.cast_mut() } else { y };
    unsafe { memory::store(target.add(rank()), [1.0]) }; // blamed
}

#[kernel(block = 16)]
pub unsafe fn misaligned_global_pack(bug: bool, y: *mut f32) {
    unsafe { memory::store(y.add(4 * rank() + usize::from(bug)), [1.0; 4]) }; // blamed
}

#[kernel(block = 16)]
pub unsafe fn misaligned_shared_pack(bug: bool, y: &mut Sink<f32>) {
    let (tile, pitch) = (shared![f32; LEN], if bug { 5 } else { 8 });
    unsafe { memory::store(tile.as_ptr().add(pitch * rank()), [1.0; 4]) }; // blamed
    y.set(rank(), tile.get(pitch * rank()));
}

/// The launch asks for dynamic shared memory too: with `bug`, all that there is.
#[kernel(block = 32)]
pub fn too_much_shared_memory(y: &mut Sink<f32>) {
    let tile = shared![f32; 1024]; // blamed
    tile.set(rank(), 1.0);
    y.set(rank(), tile.get(rank()));
}
