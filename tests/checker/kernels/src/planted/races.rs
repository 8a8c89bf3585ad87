//! Accesses that nothing orders.

use super::rank;
use warpsmith_std::{
    atomic::{self, Order, Scope},
    memory,
    prelude::*,
};

#[kernel(block = 64)]
pub fn read_before_barrier(bug: bool, y: &mut Sink<f32>) {
    let tile = shared![f32; 64];
    tile.set(rank(), 1.0); // blamed
    if !bug {
        thread::sync_threads();
    }
    y.set(rank(), tile.get(63 - rank())); // blamed
}

/// Both rounds write the same values, so every schedule gives the right answer.
#[kernel(block = 64)]
pub fn tile_reused_early(bug: bool, y: &mut Sink<f32>) {
    let tile = shared![f32; 64];
    for round in 0..2 {
        tile.set(rank(), 1.0); // blamed
        thread::sync_threads();
        y.set(64 * round + rank(), tile.get(63 - rank())); // blamed
        if !bug {
            thread::sync_threads();
        }
    }
}

#[kernel(block = 64)]
pub fn two_writers(bug: bool) {
    let tile = shared![u16; 64];
    tile.set(if bug { rank() % 32 } else { rank() }, rank() as u16); // blamed
}

/// Lanes do not run in lockstep.
#[kernel(block = 32)]
pub fn warp_without_sync(bug: bool, y: &mut Sink<f32>) {
    let tile = shared![f32; 32];
    tile.set(rank(), 1.0); // blamed
    if !bug {
        warp::ALL.sync();
    }
    y.set(rank(), tile.get(rank() ^ 1)); // blamed
}

#[kernel(block = 64)]
pub fn warp_sync_across_warps(bug: bool, y: &mut Sink<f32>) {
    let tile = shared![f32; 64];
    tile.set(rank(), 1.0); // blamed
    warp::ALL.sync();
    y.set(rank(), tile.get(rank() ^ if bug { 32 } else { 16 })); // blamed
}

/// Of 64 readers, the writer waits for the 32 of its own warp.
#[kernel(block = 64)]
pub fn writer_waits_for_some_readers(bug: bool, y: &mut Sink<f32>) {
    let cell = shared![f32; 1];
    if rank() == 0 {
        cell.set(0, 1.0);
    }
    thread::sync_threads();
    y.set(rank(), cell.get(0)); // blamed
    match bug {
        true => warp::ALL.sync(),
        false => thread::sync_threads(),
    }
    if rank() == 0 {
        cell.set(0, 2.0); // blamed
    }
}

#[kernel(block = 64)]
pub unsafe fn global_within_block(bug: bool, y: *mut f32) {
    unsafe {
        memory::store(y.add(rank()), [1.0]); // blamed
        if !bug {
            thread::sync_threads();
        }
        let other = memory::load_fresh(y.add(63 - rank())); // blamed
        memory::store(y.add(64 + rank()), [other]);
    }
}

#[kernel(block = 64)]
pub fn blocks_write_one_place(bug: bool, y: &mut Sink<f32>) {
    y.set(if bug { rank() } else { thread::global_rank() }, 1.0); // blamed
}

#[kernel(block = 32)]
pub unsafe fn plain_read_of_counter(bug: bool, counter: *mut u32, y: &mut Sink<f32>) {
    let atomic = unsafe { Atomic::from_ptr(counter) };
    if thread::global_rank() == 0 {
        atomic.store(1); // blamed
    } else if thread::global_rank() == 32 {
        let seen = match bug {
            true => unsafe { memory::load_fresh(counter) }, // blamed
            false => atomic.load(),
        };
        y.set(0, seen as f32);
    }
}

#[kernel(block = 32)]
pub unsafe fn relaxed_flag(bug: bool, flags: &[Atomic<u32>], y: *mut f32) {
    let order = if bug { Order::Relaxed } else { Order::Release };
    if thread::global_rank() == 32 {
        unsafe { memory::store(y, [1.0]) }; // blamed
        flags[0].with(order, Scope::Device).store(1);
    } else if thread::global_rank() == 0 {
        while flags[0].with(Order::Acquire, Scope::Device).load() == 0 {}
        let message = unsafe { memory::load_fresh(y) }; // blamed
        unsafe { memory::store(y.add(1), [message]) };
    }
}

/// The last block to count itself reads what all have written.
#[kernel(block = 32)]
pub unsafe fn fence_too_narrow(bug: bool, flags: &[Atomic<u32>], y: *mut f32) {
    unsafe { memory::store(y.add(thread::global_rank()), [1.0]) }; // blamed
    atomic::fence(if bug { Scope::Block } else { Scope::Device });
    thread::sync_threads();
    let is_last = rank() == 0 && flags[0].fetch_add(1) as usize == thread::block_count() - 1;
    if is_last {
        atomic::fence(Scope::Device);
    }
    if thread::count_votes(is_last) > 0 {
        let other = unsafe { memory::load_fresh(y.add(thread::global_rank() ^ 32)) }; // blamed
        unsafe { memory::store(y.add(64 + rank()), [other]) };
    }
}

#[kernel(block = 32)]
pub fn atomic_too_narrow(bug: bool, flags: &[Atomic<u32>]) {
    let scope = if bug { Scope::Block } else { Scope::Device };
    flags[0].with(Order::Relaxed, scope).fetch_add(1); // blamed
}

#[kernel(block = 32)]
pub unsafe fn lock_not_released(bug: bool, flags: &[Atomic<u32>], y: *mut f32) {
    if rank() == 0 {
        while flags[0].with(Order::Acquire, Scope::Device).compare_and_swap(0, 1) != 0 {}
        let count = unsafe { memory::load_fresh(y) }; // blamed
        unsafe { memory::store(y, [count + 1.0]) }; // blamed
        flags[0].with(if bug { Order::Relaxed } else { Order::Release }, Scope::Device).store(0);
    }
}
