//! Says which simulated thread it was when one hits its stack's guard page or a wild address.
//!
//! The process still ends: a fiber cannot be unwound from there.

use crate::{fiber::STACK_BYTES, thread};
use std::{io::Write, mem, ptr, sync::OnceLock};

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub(crate) fn explain_crashes() {
    // SAFETY: zeros are a valid `sigaction`, and the handler does only what a signal allows.
    PREVIOUS.get_or_init(|| unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = mem::zeroed();
        action.sa_sigaction = explain as extern "C" fn(_) as usize;
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, &mut previous);
        previous
    });
}

/// Steps aside when it is done, so that the fault recurs and meets the handler from before.
extern "C" fn explain(signal: libc::c_int) {
    let mut buffer = [0; 256];
    let mut rest = &mut buffer[..];
    if let Some(thread) = thread::try_current() {
        let (index, block, kib) = (thread.index, thread.block.index.get(), STACK_BYTES >> 10);
        _ = writeln!(
            rest,
            "warpsmith: simulated thread {index} of block {block} overflowed its {kib} KiB stack \
             or followed a wild pointer",
        );
    }
    let unused = rest.len();
    // SAFETY: both calls are allowed in a handler, and are given live memory.
    unsafe {
        libc::write(libc::STDERR_FILENO, buffer.as_ptr().cast(), buffer.len() - unused);
        if let Some(previous) = PREVIOUS.get() {
            libc::sigaction(signal, previous, ptr::null_mut());
        }
    }
}
