//! The host's side of a reduction: scratch space, and a scalar that returns through mapped memory.

use crate::{
    Buffer, Call, DeviceCopy, Embedded, Error, Grid, Instance, Pinned, Result, Stream, View,
    ViewMut, library::Library,
};
use std::{
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};
use warpsmith_std::{
    call::{Arg, Uses},
    fuse::{PACKS_IN_FLIGHT, REDUCE_BLOCKS_PER_MULTIPROCESSOR, REDUCE_THREADS, RawTotal, Total},
    memory::PACK_BYTES,
};

/// How long to poll for a result before leaving the wait to the driver.
const POLL_TIME: Duration = Duration::from_micros(100);
/// One block reads this many tiles sooner than several blocks could meet.
const LONE_BLOCK_TILES: usize = 2;
const MAILBOX_WORDS: usize = RawTotal::MAX_BYTES / 4;

/// The argument for a kernel's `&mut Total<T>`, which [`Module::reduce`](crate::Module::reduce) lends.
///
/// It lives for `'call`, which cannot outlast the `'data` that the kernel's other arguments borrow.
pub struct TotalSlot<'call, 'data, T> {
    arrivals: View<'call, u32>,
    partials: View<'call, [u8; RawTotal::MAX_BYTES]>,
    destination: Destination<'call, T>,
    data: PhantomData<&'call &'data ()>,
}

enum Destination<'a, T> {
    Device(ViewMut<'a, T>),
    Mailbox { words: *mut u64, sequence: u32 },
}

// SAFETY: scratch and destination are lent to this slot alone, and their uses are recorded.
unsafe impl<'call, T: DeviceCopy> Arg<'call, Total<T>> for TotalSlot<'call, '_, T> {
    fn bind(self, uses: &mut Uses<'call>) -> RawTotal {
        let (result, sequence) = match self.destination {
            Destination::Device(out) => (out.0.bind_span(true, uses).start.cast(), 0),
            Destination::Mailbox { words, sequence } => (words.cast(), sequence),
        };
        RawTotal {
            arrivals: self.arrivals.bind_span(true, uses).start,
            partials: self.partials.bind_span(true, uses).start.cast(),
            capacity: self.partials.len() as u32,
            result,
            sequence,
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
        self.0.queue.refuse_in_graph("return a result to the host")?;
        self.with_scratch(|scratch| {
            let spare = scratch.mailbox.take().filter(|mailbox| mailbox.sequence < u32::MAX);
            let mut mailbox = spare.map_or_else(|| Mailbox::new(self), Ok)?;
            self.launch_reduction(&reduction, scratch, mailbox.next(), call)?;
            let result = mailbox.receive(self)?.ok_or(Error::NoResult { kernel: K::NAME })?;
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
        self.with_scratch(|scratch| {
            let blocks =
                self.launch_reduction(&reduction, scratch, Destination::Device(out), call)?;
            if blocks > 1 && !reduction.is_built_in {
                // Nobody waits to see whether every block arrived, and later launches count on it.
                self.set_bytes(scratch.arrivals.take(self, 1)?, 0)?;
            }
            Ok(())
        })
    }

    /// Returns the number of blocks.
    fn launch_reduction<'data, E: Embedded, T: DeviceCopy, K: Instance>(
        &self,
        reduction: &Reduction<'_, E>,
        scratch: &mut Scratch,
        destination: Destination<'_, T>,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<usize> {
        let default = REDUCE_THREADS.min(K::BOUNDS.max_threads).into();
        let threads = K::BOUNDS.block.map_or(default, |block| block.count()) as usize;
        let full = (self.info().multiprocessors * REDUCE_BLOCKS_PER_MULTIPROCESSOR) as usize;
        let tiles = reduction.bytes.div_ceil(threads * PACKS_IN_FLIGHT * PACK_BYTES);
        // One wave is as fast as many, whose extra meetings cost what their balance gains.
        let blocks = if tiles <= LONE_BLOCK_TILES { 1 } else { tiles.min(full) };
        let mut grid = Grid::blocks(blocks);
        if K::BOUNDS.block.is_none() {
            grid = grid.block(threads);
        }
        grid.overlaps = reduction.is_built_in;
        let slot = TotalSlot {
            arrivals: scratch.arrivals.take(self, 1)?.0,
            partials: scratch.partials.take(self, blocks)?.0,
            destination,
            data: PhantomData,
        };
        self.submit(reduction.library, grid, call(slot)).map(|()| blocks)
    }
}

/// Host memory that a kernel writes its result to.
struct Mailbox {
    words: Pinned<u64>,
    sequence: u32,
}

impl Mailbox {
    fn new(stream: &Stream) -> Result<Self> {
        let words = stream.pinned(MAILBOX_WORDS)?;
        // Only this stream will write it, and its drop waits for that.
        stream.claim(words.view().allocation, true)?;
        Ok(Self { words, sequence: 0 })
    }

    fn next<'a, T>(&mut self) -> Destination<'a, T> {
        self.sequence += 1;
        Destination::Mailbox { words: self.words.view_mut().as_mut_ptr(), sequence: self.sequence }
    }

    fn receive<T: DeviceCopy>(&self, stream: &Stream) -> Result<Option<T>> {
        let start = Instant::now();
        while !stream.is_simulator() && start.elapsed() < POLL_TIME {
            if let Some(result) = self.read() {
                return Ok(Some(result));
            }
        }
        stream.synchronize().map(|()| self.read())
    }

    /// The result, if every word of it has arrived with the current sequence number.
    fn read<T: DeviceCopy>(&self) -> Option<T> {
        const { assert!(size_of::<T>() <= RawTotal::MAX_BYTES, "a result is at most 64 bytes") };
        let words = self.words.view().as_ptr().cast_mut();
        let mut halves = [0_u32; MAILBOX_WORDS];
        for (index, half) in halves.iter_mut().enumerate().take(size_of::<T>().div_ceil(4).max(1)) {
            // SAFETY: within the mailbox, which is host memory that kernels write atomically.
            let word = unsafe { AtomicU64::from_ptr(words.add(index)) }.load(Relaxed);
            *half = (word >> 32 == u64::from(self.sequence)).then_some(word as u32)?;
        }
        // SAFETY: `T` fits in the halves, and any bytes are a `T`.
        Some(unsafe { halves.as_ptr().cast::<T>().read_unaligned() })
    }
}
