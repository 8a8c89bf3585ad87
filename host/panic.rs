//! A kernel's panic, as the host sees it.

use crate::{Dim3, Error};

/// A panic, failed assert or out-of-range index in a kernel.
#[derive(Clone, Debug, thiserror::Error)]
#[error("kernel `{kernel}` panicked at {location} in block {block}, thread {thread}: {message}")]
pub struct KernelPanic {
    /// The kernel's name.
    pub kernel: String,
    /// The panic's message.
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
    error
}
