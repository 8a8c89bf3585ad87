//! The host's side of a reduction: its grid, its scratch space and its result.

mod mailbox;
mod plan;

use crate::{
    Buffer, Call, DeviceCopy, Embedded, Error, Grid, Instance, Result, Stream, View, ViewMut,
    library::Library,
};
use mailbox::Mailbox;
use plan::Plan;
use std::{marker::PhantomData, ptr, sync::Arc};
use warpsmith_std::{
    call::{Arg, Uses},
    fuse::{Meeting, RawTotal, Reducer, Total},
};

/// The argument for a kernel's `&mut Total<T>`, which [`Module::reduce`](crate::Module::reduce) lends.
///
/// It lives for `'call`, which cannot outlast the `'data` that the kernel's other arguments borrow.
pub struct TotalSlot<'call, 'data, T> {
    arrivals: View<'call, u32>,
    partials: View<'call, [u8; RawTotal::MAX_BYTES]>,
    plan: Plan,
    destination: Destination<'call, T>,
    data: PhantomData<&'call &'data ()>,
}

enum Destination<'a, T> {
    Device(ViewMut<'a, T>),
    Mailbox { words: *mut u64, sequence: u32, posts_states: bool },
}

// SAFETY: scratch and destination are lent to this slot alone, and their uses are recorded.
unsafe impl<'call, T: DeviceCopy> Arg<'call, Total<T>> for TotalSlot<'call, '_, T> {
    fn bind(self, uses: &mut Uses<'call>) -> RawTotal {
        let (result, sequence, posts_states) = match self.destination {
            Destination::Device(out) => (out.0.bind_span(true, uses).start.cast(), 0, false),
            Destination::Mailbox { words, sequence, posts_states } => {
                (words.cast(), sequence, posts_states)
            }
        };
        let partials = self.partials.bind_span(true, uses).start.cast();
        RawTotal {
            arrivals: self.arrivals.bind_span(true, uses).start,
            partials: if posts_states { ptr::null_mut() } else { partials },
            result,
            sequence,
            first_wave: self.plan.first_wave,
            blocks: self.plan.blocks,
        }
    }
}

/// The memory that one reduction or scan needs. A stream keeps those that are not in use.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Zero between launches.
    pub arrivals: Reserve<u32>,
    pub partials: Reserve<[u8; RawTotal::MAX_BYTES]>,
    pub tree: Reserve<u64>,
    mailbox: Option<Mailbox>,
}

/// A buffer that only grows. It is zero when new.
pub(crate) struct Reserve<T>(Option<Buffer<T>>);

impl<T> Default for Reserve<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: DeviceCopy> Reserve<T> {
    pub fn take(&mut self, stream: &Stream, len: usize) -> Result<ViewMut<'_, T>> {
        let buffer = match self.0.take() {
            Some(buffer) if buffer.len() >= len => buffer,
            _ => stream.immediate().zeros(len.next_power_of_two().max(1024))?,
        };
        Ok(self.0.insert(buffer).slice_mut(..len))
    }
}

/// How a reducing kernel is launched.
pub(crate) struct Reduction<'a, E> {
    pub library: &'a Arc<Library<E>>,
    /// The size of the array that it reads.
    pub bytes: usize,
    /// Whether it is one of ours: those wait for the previous kernel, and every block arrives.
    pub is_built_in: bool,
    /// Whether it is known to read no other array.
    pub reads_one_array: bool,
}

impl Stream {
    pub(crate) fn with_scratch<R>(
        &self,
        work: impl FnOnce(&mut Scratch) -> Result<R>,
    ) -> Result<R> {
        let mut scratch = self.0.scratch.lock().pop().unwrap_or_default();
        // After a failure a counter may be left above zero, so the scratch is not kept.
        work(&mut scratch).inspect(|_| self.0.scratch.lock().push(scratch))
    }

    /// Runs the reduction, and waits for its result.
    pub(crate) fn reduce_to_host<'data, E: Embedded, T: DeviceCopy, K: Instance>(
        &self,
        reduction: Reduction<'_, E>,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<T> {
        let plan = Plan::new::<E, K>(self, &reduction)?;
        self.reduce_by_mail(reduction, plan, false, call, |mailbox| mailbox.receive(self))
    }

    /// Like [`Self::reduce_to_host`] for a built-in kernel that uses `reducer`. The states of a few
    /// blocks are merged here, which saves their meeting's three trips to the device's memory.
    pub(crate) fn reduce_with_host<'data, E: Embedded, Item, R: Reducer<Item>, K: Instance>(
        &self,
        reduction: Reduction<'_, E>,
        reducer: R,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, R::Output>) -> Call<'call, K>,
    ) -> Result<R::Output> {
        let plan = Plan::new::<E, K>(self, &reduction)?;
        let blocks = usize::from(plan.blocks);
        // With more than a block for each multiprocessor, some hosts are slower than the meeting.
        let most = Mailbox::LINES.min(self.info().multiprocessors as usize);
        let posts_states = (2..=most).contains(&blocks);
        self.reduce_by_mail(reduction, plan, posts_states, call, |mailbox| {
            if !posts_states {
                return mailbox.receive(self);
            }
            let states = &mut [reducer.start(); Mailbox::LINES][..blocks];
            let received = mailbox.receive_lines(self, states)?;
            let merge = |first, second| reducer.merge(first, second);
            Ok(received
                .map(|()| reducer.finish(Meeting::merge_alone(states, reducer.start(), merge))))
        })
    }

    /// With `posts_states`, a mailbox must have a line for every block.
    fn reduce_by_mail<'data, E: Embedded, T: DeviceCopy, K: Instance>(
        &self,
        reduction: Reduction<'_, E>,
        plan: Plan,
        posts_states: bool,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
        receive: impl FnOnce(&Mailbox) -> Result<Option<T>>,
    ) -> Result<T> {
        self.0.queue.refuse_in_graph("return a result to the host")?;
        self.with_scratch(|scratch| {
            let mut mailbox = Mailbox::next(scratch.mailbox.take(), self)?;
            let (words, sequence) = mailbox.address();
            let destination = Destination::Mailbox { words, sequence, posts_states };
            self.launch_reduction(&reduction, plan, scratch, destination, call)?;
            let result = receive(&mailbox)?.ok_or(Error::NoResult { kernel: K::NAME })?;
            scratch.mailbox = Some(mailbox);
            Ok(result)
        })
    }

    /// Queues the reduction, with its result going to the one element of `out`.
    pub(crate) fn reduce_to_device<'data, E: Embedded, T: DeviceCopy, K: Instance>(
        &self,
        reduction: Reduction<'_, E>,
        out: ViewMut<'_, T>,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<()> {
        if out.len() != 1 {
            let len = out.len();
            return Err(Error::Shape(format!("a reduction's output is one element, not {len}")));
        }
        let plan = Plan::new::<E, K>(self, &reduction)?;
        self.with_scratch(|scratch| {
            self.launch_reduction(&reduction, plan, scratch, Destination::Device(out), call)?;
            if plan.blocks > 1 && !reduction.is_built_in {
                // Nobody waits to see whether every block arrived, and later launches count on it.
                self.set_bytes(scratch.arrivals.take(self, 1)?, 0)?;
            }
            Ok(())
        })
    }

    fn launch_reduction<'data, E: Embedded, T: DeviceCopy, K: Instance>(
        &self,
        reduction: &Reduction<'_, E>,
        plan: Plan,
        scratch: &mut Scratch,
        destination: Destination<'_, T>,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<()> {
        let blocks = usize::from(plan.blocks);
        let mut grid = Grid::blocks(blocks);
        if K::BOUNDS.block.is_none() {
            grid = grid.block(plan.threads);
        }
        grid.overlaps = reduction.is_built_in;
        let slot = TotalSlot {
            arrivals: scratch.arrivals.take(self, 1)?.0,
            partials: scratch.partials.take(self, blocks)?.0,
            plan,
            destination,
            data: PhantomData,
        };
        self.submit(reduction.library, grid, call(slot))
    }
}
