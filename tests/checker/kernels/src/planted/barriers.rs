//! Threads that do not meet as they must.

use super::rank;
use warpsmith_std::{prelude::*, warp::Group};

#[kernel(block = 64)]
pub fn return_before_barrier(bug: bool, y: &mut Sink<f32>) {
    if bug && rank() >= 48 {
        return;
    }
    thread::sync_threads(); // blamed
    y.set(rank(), 1.0);
}

#[kernel(block = 64)]
pub fn barrier_in_each_branch(bug: bool, y: &mut Sink<f32>) {
    if bug && rank() < 16 {
        y.set(rank(), 1.0);
        thread::sync_threads(); // blamed
        y.set(64 + rank(), 1.0);
    } else {
        thread::sync_threads(); // blamed
    }
}

#[kernel(block = 64)]
pub fn barrier_in_uneven_loop(bug: bool, y: &mut Sink<f32>) {
    for index in (rank()..if bug { 100 } else { 128 }).step_by(64) {
        y.set(index, 1.0);
        thread::sync_threads(); // blamed
    }
}

#[kernel(block = 32)]
pub unsafe fn lane_outside_own_mask(bug: bool, y: &mut Sink<f32>) {
    if rank() < 16 + usize::from(bug) {
        let half = unsafe { Group::from_mask(0xffff) };
        y.set(rank(), half.shuffle(rank() as f32, 0)); // blamed
    }
}

#[kernel(block = 32)]
pub unsafe fn source_outside_mask(bug: bool, y: &mut Sink<f32>) {
    let half = unsafe { Group::from_mask(0xffff << (rank() & 16)) };
    y.set(rank(), half.shuffle_xor(rank() as f32, if bug { 16 } else { 8 })); // blamed
}

#[kernel(block = 32)]
pub fn shuffle_after_return(bug: bool, y: &mut Sink<f32>) {
    if bug && rank() >= 20 {
        return;
    }
    y.set(rank(), warp::reduce(1.0, |a, b| a + b)); // blamed
}

#[kernel(block = 32)]
pub unsafe fn mask_names_absent_lanes(bug: bool, y: &mut Sink<f32>) {
    if rank() < 16 {
        let group = unsafe { Group::from_mask(if bug { u32::MAX } else { 0xffff }) };
        y.set(rank(), group.shuffle_xor(rank() as f32, 1)); // blamed
    }
    thread::sync_threads(); // blamed
}

#[kernel(block = 96)]
pub unsafe fn group_counts_differ(bug: bool) {
    if rank() < 32 {
        unsafe { thread::arrive_at_group(1, if bug { 96 } else { 64 }) }; // blamed
    } else if rank() < 64 {
        unsafe { thread::sync_group(1, 64) }; // blamed
    }
}

#[kernel(block = 64)]
pub unsafe fn groups_wait_for_each_other(bug: bool) {
    let id = if bug { 1 + warp::index() } else { 1 };
    unsafe { thread::sync_group(id, 64) }; // blamed
}

#[kernel(block = 32)]
pub fn flag_never_set(bug: bool, flags: &[Atomic<u32>]) {
    if thread::block_rank() == 1 {
        flags[usize::from(bug)].store(1);
    } else {
        while flags[0].load() == 0 {} // blamed
    }
}
