//! The host's side of a reduction: scratch space, and a scalar that returns through mapped memory.

use crate::{
    Buffer, Call, DeviceCopy, Embedded, Error, Grid, Instance, Result, Stream, context::Context,
    driver::Checked, library::Library,
};
use std::{
    marker::PhantomData,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};
use warpsmith_std::{
    call::{Arg, Uses},
    fuse::{PACKS_IN_FLIGHT, REDUCE_BLOCKS_PER_MULTIPROCESSOR, REDUCE_THREADS, RawTotal, Total},
};

/// How long to poll for a result before leaving the wait to the driver.
const POLL_TIME: Duration = Duration::from_micros(100);
/// A block is added for every so many elements a thread, until the device is full.
const ELEMENTS_PER_THREAD: usize = 4 * PACKS_IN_FLIGHT;
const WORDS: usize = RawTotal::MAX_BYTES / 4;

/// The argument for a kernel's `&mut Total<T>`, which [`Module::reduce`](crate::Module::reduce) lends.
///
/// It lives for `'call`, which cannot outlast the `'data` that the kernel's other arguments borrow.
pub struct TotalSlot<'call, 'data, T> {
    scratch: &'call Scratch,
    result: PhantomData<(&'call &'data (), T)>,
}

// SAFETY: the scratch is lent to this slot alone, and its use is recorded.
unsafe impl<'call, T: DeviceCopy> Arg<'call, Total<T>> for TotalSlot<'call, '_, T> {
    fn bind(self, uses: &mut Uses<'call>) -> RawTotal {
        let Scratch { memory, mailbox, sequence } = self.scratch;
        let memory = memory.view().bind_span(true, uses);
        RawTotal {
            arrivals: memory.start.cast(),
            partials: memory.start.wrapping_add(1).cast(),
            capacity: memory.len as u32 - 1,
            result: mailbox.words().as_ptr().cast_mut().cast(),
            sequence: *sequence,
        }
    }
}

/// The memory that one reduction needs. A stream keeps those that are not in use.
pub(crate) struct Scratch {
    /// The arrival counter, and then one state per block. Dropped first, which waits for kernels.
    memory: Buffer<[u8; RawTotal::MAX_BYTES]>,
    mailbox: Mailbox,
    sequence: u32,
}

impl Stream {
    pub(crate) fn reduce_with<'data, E: Embedded, T: DeviceCopy, K: Instance>(
        &self,
        library: &Library<E>,
        len: usize,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<T> {
        let max_blocks = (self.info().multiprocessors * REDUCE_BLOCKS_PER_MULTIPROCESSOR) as usize;
        let spare = self.0.scratch.lock().pop().filter(|scratch| scratch.sequence < u32::MAX);
        let mut scratch = match spare {
            Some(scratch) => scratch,
            None => Scratch {
                memory: self.zeros(1 + max_blocks)?,
                mailbox: Mailbox::new(self.context())?,
                sequence: 0,
            },
        };
        scratch.sequence += 1;

        let threads = K::BOUNDS
            .block
            .map_or(REDUCE_THREADS.min(K::BOUNDS.max_threads).into(), |block| block.count())
            as usize;
        let mut grid =
            Grid::blocks(len.div_ceil(threads * ELEMENTS_PER_THREAD).clamp(1, max_blocks));
        if K::BOUNDS.block.is_none() {
            grid = grid.block(threads);
        }
        library.launch(
            &self.0.queue,
            &grid,
            &call(TotalSlot { scratch: &scratch, result: PhantomData }),
        )?;
        // After a failure the counter may be left above zero, so the scratch is not kept.
        let result = self.receive(&scratch)?.ok_or(Error::NoResult { kernel: K::NAME })?;
        self.0.scratch.lock().push(scratch);
        Ok(result)
    }

    fn receive<T: DeviceCopy>(&self, scratch: &Scratch) -> Result<Option<T>> {
        let start = Instant::now();
        while !self.is_simulator() && start.elapsed() < POLL_TIME {
            if let Some(result) = scratch.mailbox.read(scratch.sequence) {
                return Ok(Some(result));
            }
        }
        self.synchronize().map(|()| scratch.mailbox.read(scratch.sequence))
    }
}

/// Host memory that a kernel can write.
enum Mailbox {
    Pinned { address: usize, context: Arc<Context> },
    Simulated(Box<[AtomicU64; WORDS]>),
}

impl Mailbox {
    fn new(context: &Arc<Context>) -> Result<Self> {
        if !context.enter()? {
            return Ok(Self::Simulated(Box::default()));
        }
        // SAFETY: the memory is zeroed before it is read. Under unified addressing, which every
        // supported GPU has, pinned memory is mapped at the same address on the device.
        let words = unsafe {
            let words = cust::memory::cuda_malloc_locked::<u64>(WORDS).checked()?;
            words.write_bytes(0, WORDS);
            words
        };
        Ok(Self::Pinned { address: words.expose_provenance(), context: context.clone() })
    }

    fn words(&self) -> &[AtomicU64; WORDS] {
        match self {
            // SAFETY: allocated with this size in `new`, and freed only on drop.
            Self::Pinned { address, .. } => unsafe { &*ptr::with_exposed_provenance(*address) },
            Self::Simulated(words) => words,
        }
    }

    /// The result, if every word of it has arrived with this sequence number.
    fn read<T: DeviceCopy>(&self, sequence: u32) -> Option<T> {
        const { assert!(size_of::<T>() <= RawTotal::MAX_BYTES, "a result is at most 64 bytes") };
        let mut halves = [0_u32; WORDS];
        for (half, word) in
            halves.iter_mut().zip(&self.words()[..size_of::<T>().div_ceil(4).max(1)])
        {
            let word = word.load(Relaxed);
            *half = (word >> 32 == u64::from(sequence)).then_some(word as u32)?;
        }
        // SAFETY: `T` fits in the halves, and any bytes are a `T`.
        Some(unsafe { halves.as_ptr().cast::<T>().read_unaligned() })
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        if let Self::Pinned { address, context } = self
            && context.enter().is_ok()
        {
            // SAFETY: allocated in `new`, and the scratch has waited for the kernels that write it.
            unsafe {
                cust::memory::cuda_free_locked(ptr::with_exposed_provenance_mut::<u64>(*address))
            }
            .ok();
        }
    }
}
