//! What can go wrong in a simulated kernel.

use crate::thread;
use std::{any::Any, cell::Cell, panic, sync::Once};
use warpsmith_abi::Dim3;

/// A simulated thread could not finish.
#[derive(Clone, Debug, thiserror::Error)]
#[error("block {block}, thread {thread}: {kind}")]
pub struct Fault {
    /// The block of the thread.
    pub block: Dim3,
    /// The thread within its block.
    pub thread: Dim3,
    /// What happened.
    pub kind: FaultKind,
}

/// The cause of a [`Fault`].
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// The kernel panicked.
    #[error("panicked at {location}: {message}")]
    Panic {
        /// The panic's message.
        message: String,
        /// File, line and column.
        location: String,
    },
    /// Every unfinished thread of a cluster waits for another.
    #[error("deadlock: waits at {location} for something that no thread will do")]
    Deadlock {
        /// File, line and column of the wait.
        location: String,
    },
}

thread_local! {
    static PANIC_LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Makes panics inside kernels silent and remembers where they were. Others pass through.
pub(crate) fn capture_kernel_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if thread::in_kernel() {
                PANIC_LOCATION.set(info.location().map(ToString::to_string));
            } else {
                previous(info);
            }
        }));
    });
}

impl FaultKind {
    pub(crate) fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Self::Panic {
            message: text.unwrap_or("no message").to_owned(),
            location: PANIC_LOCATION.take().unwrap_or_else(|| "an unknown place".to_owned()),
        }
    }
}
