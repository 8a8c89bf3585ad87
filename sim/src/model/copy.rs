//! `cp.async`: one thread's small copies from global to shared memory.

use crate::{
    StepKind,
    check::{Agent, Extent, Kind, Queue, Route},
    memory::require_alignment,
    shared, thread,
};
use std::panic::Location;
use warpsmith_abi::Arch;

/// Copies `valid` bytes to shared address `target`, and zeros the rest of its `bytes`.
///
/// # Safety
/// `source` has `valid` readable bytes.
#[track_caller]
pub unsafe fn start(target: u32, source: *const u8, bytes: usize, valid: usize) {
    let (thread, at) = (thread::current(), Location::caller());
    super::require(thread, Arch::Sm80);
    assert!(valid <= bytes, "a copy of {bytes} bytes cannot have {valid} valid ones");
    let target = shared::pointer_to(thread.block_rank, target, bytes);
    require_alignment(target.addr(), bytes);
    require_alignment(source.addr(), bytes);
    thread.check(|checker| {
        let mut access = |start, len, writes| {
            let (extent, route) = (Extent::of_bytes(start, len, bytes), Route::Copy);
            checker.access(thread, thread.id, extent, Kind { route, writes }, at)
        };
        access(source, valid, false)?;
        access(target, bytes, true)
    });
    // SAFETY: the target is in the block's window, and the caller vouches for the source.
    unsafe {
        target.write_bytes(0, bytes);
        target.copy_from(source, valid);
    }
}

/// Closes the calling thread's copies so far into a group.
pub fn commit() {
    let thread = thread::current();
    thread.tell(|checker| checker.commit(thread.id, Queue::Copies));
}

/// Waits for all but the calling thread's newest `pending` groups.
#[track_caller]
pub fn wait(pending: u32) {
    let thread = thread::current();
    if !thread.omits(StepKind::CopyWait) {
        thread.tell(|checker| checker.wait(thread, Queue::Copies, pending, &[Agent::Copies]));
    }
}
