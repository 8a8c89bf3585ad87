//! Instructions that a whole warp or warpgroup runs as one.

use crate::{
    Caller, Fault, FaultKind,
    launch::ThreadId,
    thread::{Reason, Thread, fail},
};
use std::{any::TypeId, array, cell::Cell, panic::Location, ptr};

/// Threads in a warpgroup.
pub(crate) const WARPGROUP: usize = 128;

/// Where `N` adjacent threads bring their operands together.
pub(crate) struct Meeting<const N: usize> {
    arrived: Cell<usize>,
    generation: Cell<u64>,
    /// Who arrived first, where, and with operands of which type.
    first: Cell<Option<(ThreadId, Caller, TypeId)>>,
    seats: [Cell<*mut ()>; N],
}

impl<const N: usize> Default for Meeting<N> {
    fn default() -> Self {
        Self {
            arrived: Cell::new(0),
            generation: Cell::new(0),
            first: Cell::new(None),
            seats: [const { Cell::new(ptr::null_mut()) }; N],
        }
    }
}

impl<const N: usize> Meeting<N> {
    /// Waits for all `N` threads. The last to come runs `work` on everybody's operands.
    #[track_caller]
    pub fn attend<T: 'static>(&self, thread: &Thread, own: &mut T, work: impl FnOnce([&mut T; N])) {
        let (at, kind) = (Location::caller(), TypeId::of::<T>());
        let first @ (first_id, first_at, first_kind) =
            self.first.get().unwrap_or((thread.id, at, kind));
        if first_kind != kind || thread.is_checked() && !ptr::eq(first_at, at) && first_at != at {
            let message = format!("{N} threads that must run one instruction run different ones");
            let other = thread.cluster.site(first_id, first_at, "runs this");
            fail(Fault::new(FaultKind::Divergence, message, thread.here("runs this")).and(other));
        }
        self.first.set(Some(first));
        self.seats[thread.rank as usize % N].set(ptr::from_mut(own).cast());
        self.arrived.update(|arrived| arrived + 1);
        let generation = self.generation.get();
        if self.arrived.get() == N {
            // SAFETY: each seat was set by a different thread to a `T` that it borrows exclusively,
            // and each of the others stays suspended below until the generation changes.
            work(array::from_fn(|seat| unsafe { &mut *self.seats[seat].get().cast::<T>() }));
            self.arrived.set(0);
            self.first.set(None);
            self.generation.set(generation + 1);
        }
        let why = Reason::Meeting { threads: N as u32 };
        thread.wait_until(why, || self.generation.get() != generation);
    }
}
