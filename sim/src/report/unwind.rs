//! Turns whatever unwinds out of a fiber into a fault.

use super::{Fault, FaultKind, Line, Site};
use crate::thread::{self, Thread};
use std::{any::Any, cell::Cell, panic, sync::Once};

thread_local! {
    static PANIC_LINE: Cell<Option<Line>> = const { Cell::new(None) };
}

/// Makes panics inside kernels silent and remembers where they were. Others pass through.
pub(crate) fn capture_kernel_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if thread::in_kernel() {
                PANIC_LINE.set(info.location().map(Line::from));
            } else {
                previous(info);
            }
        }));
    });
}

impl Fault {
    pub(crate) fn from_unwind(payload: Box<dyn Any + Send>, thread: &Thread) -> Box<Self> {
        payload.downcast().unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
            let site = Site {
                line: PANIC_LINE.take().unwrap_or_default(),
                block: thread.block.index.get(),
                thread: thread.index,
                action: "panics".to_owned(),
            };
            Self::new(FaultKind::Panic, text.unwrap_or("no message"), site)
        })
    }
}
