//! Large transfers, which several threads pass through small pinned chunks.
//!
//! The driver stages ordinary memory on one thread, which is several times slower than the bus.

use super::{Event, Pinned};
use crate::{DeviceCopy, Error, Number, Result, Stream, View, ViewMut};
use std::{
    num::NonZero,
    panic, slice,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

const CHUNK_BYTES: usize = 2 << 20;
/// Fewer threads would not overlap the host's copy with the bus, and more gain nothing.
const THREADS: (usize, usize) = (2, 8);

/// One thread's chunk. The device keeps those that are not in use.
pub(crate) struct Stage(Pinned<u8>);

impl Stream {
    /// Fills `target` from a source of bytes, such as a file, with no whole copy on the host.
    ///
    /// `read(offset, chunk)` fills the chunk with the bytes from that offset on. Several threads
    /// call it at once, while earlier chunks travel. Chunks start at multiples of 4096.
    pub fn upload_chunks<'a, T: DeviceCopy, E: From<Error> + Send>(
        &self,
        target: impl Into<ViewMut<'a, T>>,
        read: impl Fn(usize, &mut [u8]) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        // SAFETY: a chunk is initialised, and `read` keeps it so.
        let read =
            |offset, start, len| read(offset, unsafe { slice::from_raw_parts_mut(start, len) });
        self.upload_staged(target.into(), read)
    }

    /// Hands `source` to a sink of bytes, such as a file, with no whole copy on the host.
    ///
    /// Several threads call `write(offset, chunk)` at once, in no fixed order.
    pub fn download_chunks<'a, T: Number, E: From<Error> + Send>(
        &self,
        source: impl Into<View<'a, T>>,
        write: impl Fn(usize, &[u8]) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        // SAFETY: numbers have no padding, so every byte of the chunk is initialised.
        let write =
            |offset, start, len| write(offset, unsafe { slice::from_raw_parts(start, len) });
        self.download_staged(source.into(), write)
    }

    /// `fill(offset, start, len)` writes one chunk.
    pub(crate) fn upload_staged<T: DeviceCopy, E: From<Error> + Send>(
        &self,
        target: ViewMut<'_, T>,
        fill: impl Fn(usize, *mut u8, usize) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        self.in_chunks(target.0, |offset, chunk, len| {
            fill(offset, chunk, len)?;
            let place = target.0.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset);
            // SAFETY: within the target and the chunk, which stays untouched until the wait ends.
            unsafe { self.queue_copy(&[(target.0.allocation, true)], chunk, place, len)? };
            Ok(Event::ordering(&self.0.queue)?.synchronize()?)
        })
    }

    /// `drain(offset, start, len)` reads one chunk.
    pub(crate) fn download_staged<T: DeviceCopy, E: From<Error> + Send>(
        &self,
        source: View<'_, T>,
        drain: impl Fn(usize, *const u8, usize) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        self.in_chunks(source, |offset, chunk, len| {
            let place = source.as_ptr().cast::<u8>().wrapping_add(offset);
            // SAFETY: within the source and the chunk, which stays untouched until the wait ends.
            unsafe { self.queue_copy(&[(source.allocation, false)], place, chunk, len)? };
            Event::ordering(&self.0.queue)?.synchronize()?;
            drain(offset, chunk, len)
        })
    }

    /// Calls `step(offset, chunk, len)` for each stretch of `view`'s bytes, until one fails.
    fn in_chunks<T: DeviceCopy, E: From<Error> + Send>(
        &self,
        view: View<'_, T>,
        step: impl Fn(usize, *mut u8, usize) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        self.0.queue.refuse_in_graph("move data to or from the host")?;
        let (bytes, next) = (view.len() * size_of::<T>(), AtomicUsize::new(0));
        let work = || {
            let spare = self.0.common.stages.lock().pop();
            let mut stage = spare.map_or_else(|| self.pinned(CHUNK_BYTES).map(Stage), Ok)?;
            let chunk = stage.0.view_mut().as_mut_ptr();
            std::iter::repeat_with(|| next.fetch_add(CHUNK_BYTES, Relaxed))
                .take_while(|&offset| offset < bytes)
                .try_for_each(|offset| step(offset, chunk, CHUNK_BYTES.min(bytes - offset)))
                .inspect_err(|_| {
                    next.store(bytes, Relaxed);
                    // A copy may still be using the chunk, which is about to be freed.
                    self.synchronize().ok();
                })?;
            self.0.common.stages.lock().push(stage);
            Ok(())
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = cores.clamp(THREADS.0, THREADS.1).min(bytes.div_ceil(4 * CHUNK_BYTES));
        thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let joined = |helper: thread::ScopedJoinHandle<'_, _>| {
                helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
            };
            work().and_then(|()| helpers.into_iter().try_for_each(joined))
        })
    }
}
