//! A kernel's panic, as the host sees it.

mod mailbox;
mod message;

pub(crate) use mailbox::Mailbox;

use crate::{Dim3, Error};
use std::ops::RangeInclusive;

/// A panic, failed assert or out-of-range index in a kernel.
///
/// On a GPU it ends the context: every later call on that GPU fails with this error, in every
/// `Device` of the process, and its buffers are lost. The simulator stays usable.
#[derive(Clone, Debug, thiserror::Error)]
#[error("kernel `{kernel}` panicked at {location} in block {block}, thread {thread}: {message}")]
pub struct KernelPanic {
    /// The kernel's name.
    pub kernel: String,
    /// The panic's message. From a GPU, `_` stands for each value that is not a number, `bool`,
    /// `char` or string.
    pub message: String,
    /// File, line and column.
    pub location: String,
    /// The block of the thread that panicked.
    pub block: Dim3,
    /// That thread's position in its block.
    pub thread: Dim3,
}

/// Replaces a driver error with the kernel panic that caused it, if one did.
pub(crate) fn explain(error: Error) -> Error {
    // A trap is one of the faults that end the context, and which one depends on the GPU.
    const FAULTS: RangeInclusive<u32> = 714..=719;
    match &error {
        Error::Driver { code, .. } if FAULTS.contains(code) => {
            mailbox::fired().map_or(error, |panic| Error::Panic(Box::new(panic)))
        }
        _ => error,
    }
}
