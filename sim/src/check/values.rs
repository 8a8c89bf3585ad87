//! Finds reads that no hook sees by the poison that they carry into results.
//!
//! Slices, `&mut` elements and registers are read by plain Rust. What they should not hold yet is
//! a NaN with a known payload, which copies and float arithmetic keep.

use super::{Checker, Extent, Global, Kind, Verdict, describe, poison};
use crate::{Caller, Fault, FaultKind, launch::ThreadId, thread::Thread};
use std::ptr;

/// An element that a thread was given a `&mut` to.
pub(super) struct Lent {
    extent: Extent,
    at: Caller,
    /// The NaN that it was filled with, and what arithmetic makes of that.
    probe: Option<(&'static [u8], &'static [u8])>,
}

impl Global {
    /// The first address of `extent` that is in a buffer and has never been written.
    #[inline]
    pub(super) fn first_unwritten(&self, extent: Extent) -> Option<usize> {
        let wanted = extent.addresses();
        let mut fresh = self.regions.iter().filter(|region| region.is_fresh);
        let buffer =
            &fresh.find(|it| it.buffer.addresses.contains(&wanted.start))?.buffer.addresses;
        let gaps = self.records.unwritten.overlapping(&wanted);
        let mut gaps =
            gaps.map(|gap| gap.start.max(wanted.start)..gap.end.min(wanted.end).min(buffer.end));
        // The bytes tell of writes through raw pointers, which leave no record.
        // SAFETY: inside a buffer of the launch, whose other threads are suspended.
        gaps.find(|gap| unsafe { poison::is_intact(gap.clone()) }).map(|gap| gap.start)
    }
}

impl Checker {
    /// Lending counts as a write. Whether it was also a read shows when the thread ends.
    pub fn lend(&mut self, thread: &Thread, extent: Extent, at: Caller) -> Verdict {
        let is_unwritten = self.global.borrow().first_unwritten(extent) == Some(extent.address);
        self.access(thread, thread.id, extent, Kind::WRITE, at)?;
        let probe = poison::PROBES.into_iter().find(|(probe, _)| probe.len() == extent.bytes);
        // SAFETY: the access was found to be in a writable buffer, and is this thread's alone.
        let probe =
            probe.filter(|_| is_unwritten && unsafe { poison::is_intact(extent.addresses()) });
        if let Some((probe, _)) = probe {
            let element = ptr::with_exposed_provenance_mut::<u8>(extent.address);
            // SAFETY: as above, and any bytes are a value.
            unsafe { element.copy_from(probe.as_ptr(), probe.len()) };
        }
        let pending = &mut self.pending[thread.id as usize];
        let may_get_poison = self.suspect_input.is_some() || pending.last_multiply().is_some();
        let is_listed = pending.lent.last().is_some_and(|it| it.extent.address == extent.address);
        if probe.is_some() || may_get_poison && !is_listed {
            pending.lent.push(Lent { extent, at, probe });
        }
        Ok(())
    }

    pub(super) fn inspect_lent(&mut self, id: ThreadId) -> Verdict {
        for Lent { extent, at, probe } in std::mem::take(&mut self.pending[id as usize].lent) {
            // SAFETY: it was found to be in a writable buffer, and the borrow is over.
            let value = unsafe { poison::bytes(extent.addresses()) };
            match probe {
                Some((untouched, _)) if value == untouched => {
                    // SAFETY: as above.
                    unsafe { poison::fill(extent.addresses()) };
                    self.global.borrow_mut().records.unwritten.insert(extent.addresses());
                }
                Some((_, computed)) if value == computed => {
                    let global = self.global.borrow();
                    let buffer = describe::nearest(&global.regions, extent.address);
                    let place = buffer.map(|(it, _)| describe::global_place(it, extent.address));
                    let read = self.stamp(id, Kind::READ, 0, at);
                    return Err(self.unwritten(&place.unwrap_or_default(), &read));
                }
                _ => self.inspect_stored(id, extent, at)?,
            }
        }
        Ok(())
    }

    /// Looks for poison in what a thread has just written.
    pub fn inspect_stored(&self, id: ThreadId, extent: Extent, at: Caller) -> Verdict {
        let multiply = self.pending[id as usize].last_multiply();
        if self.suspect_input.is_none() && multiply.is_none() {
            return Ok(());
        }
        // SAFETY: the thread has just written these bytes.
        let (words, _) = unsafe { poison::bytes(extent.addresses()) }.as_chunks();
        for word in words.iter().map(|&word| u32::from_ne_bytes(word)) {
            let site = || self.site(id, at, "stores it");
            // Subtraction and negation may flip the sign.
            if let Some(name) = self.suspect_input.filter(|_| word << 1 == poison::UNWRITTEN << 1) {
                let message =
                    format!("a result comes from a part of `{name}` that was never written");
                let fault = Fault::new(FaultKind::Uninitialised, message, site());
                return Err(fault.help("fill the buffer first, or make it with `zeros`"));
            }
            if let Some(multiply) =
                multiply.filter(|_| word >> 16 & poison::KEPT == poison::IN_FLIGHT)
                && extent.element_bytes == size_of::<f32>()
                && self.pending[id as usize].has_issued(word as u16)
            {
                let message = "a result comes from an accumulator that a multiply still held";
                let fault = Fault::new(FaultKind::MissingWait, message, site());
                let fault = fault.and(self.site(id, multiply, "starts the multiply"));
                return Err(fault.help("call `wait` and `settle` before reading accumulators"));
            }
        }
        Ok(())
    }
}
