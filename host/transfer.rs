//! Making buffers, and moving data between host and device.

use crate::{
    Buffer, DeviceCopy, Error, Result, Stream, View, ViewMut,
    allocation::Allocation,
    driver::{
        Checked,
        symbols::{self, Handle},
    },
    schedule::Queue,
    simulate::Simulator,
};
use std::{ptr, sync::Arc};

/// From this size on, a transfer is staged by several threads.
const STAGED_BYTES: usize = 16 << 20;

impl Stream {
    /// A buffer whose contents are arbitrary, for a kernel to overwrite.
    ///
    /// It comes from the device's pool in stream order, so this does not wait.
    pub fn alloc<T: DeviceCopy>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(Allocation::new::<T>(&self.immediate().0.queue, len)?, len))
    }

    /// A buffer of zero bytes.
    pub fn zeros<T: DeviceCopy>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(len)?;
        self.set_bytes(&mut buffer, 0)?;
        Ok(buffer)
    }

    /// A buffer with a copy of `data`.
    pub fn upload<T: DeviceCopy>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.alloc(data.len())?;
        self.upload_to(data, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies `data` over `target`, which has the same length.
    pub fn upload_to<'a, T: DeviceCopy>(
        &self,
        data: &[T],
        target: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let mut target = target.into();
        Error::check_lengths("an upload", data.len(), target.len())?;
        self.0.queue.refuse_in_graph("move data from the host")?;
        let bytes = size_of_val(data);
        if self.stages(bytes) {
            return self.upload_staged(target, |offset, chunk, len| {
                // SAFETY: the stretch is within `data`, and the chunk is this long.
                unsafe {
                    chunk.copy_from_nonoverlapping(data.as_ptr().byte_add(offset).cast(), len)
                };
                Ok(())
            });
        }
        let (uses, place) = ([(target.0.allocation, true)], target.as_mut_ptr().cast());
        // SAFETY: both sides have this length, and the wait keeps `data` borrowed to the end.
        unsafe { self.queue_copy(&uses, data.as_ptr().cast(), place, bytes)? };
        self.synchronize()
    }

    /// A copy of `source` on the host, once the work queued so far is done.
    pub fn download<'a, T: DeviceCopy>(&self, source: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let source = source.into();
        let (mut data, len) = (Vec::new(), source.len());
        let device = "the host".to_owned();
        data.try_reserve_exact(len).or(Err(Error::OutOfMemory {
            device,
            len,
            element_bytes: size_of::<T>(),
        }))?;
        // SAFETY: there is room for `len` elements, and all are written when the download returns.
        unsafe {
            self.download_raw(source, data.as_mut_ptr())?;
            data.set_len(len);
        }
        Ok(data)
    }

    /// Copies `source` over `target`, which has the same length, once the work queued so far is done.
    pub fn download_to<'a, T: DeviceCopy>(
        &self,
        source: impl Into<View<'a, T>>,
        target: &mut [T],
    ) -> Result<()> {
        let source = source.into();
        Error::check_lengths("a download", source.len(), target.len())?;
        // SAFETY: `target` has that length.
        unsafe { self.download_raw(source, target.as_mut_ptr()) }
    }

    /// Queues a copy of `source` over `target`, which has the same length. Either may be
    /// [`Pinned`](crate::Pinned).
    pub fn copy<'a, T: DeviceCopy>(
        &self,
        source: impl Into<View<'a, T>>,
        target: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (source, mut target) = (source.into(), target.into());
        Error::check_lengths("a copy", source.len(), target.len())?;
        let uses = [(source.allocation, false), (target.0.allocation, true)];
        let bytes = source.len() * size_of::<T>();
        // SAFETY: both sides have this length, and are borrowed as `uses` says.
        unsafe { self.queue_copy(&uses, source.as_ptr().cast(), target.as_mut_ptr().cast(), bytes) }
    }

    /// Queues setting every byte of `target` to `byte`.
    pub fn set_bytes<'a, T: DeviceCopy>(
        &self,
        target: impl Into<ViewMut<'a, T>>,
        byte: u8,
    ) -> Result<()> {
        let mut target = target.into();
        let (start, bytes) = (target.as_mut_ptr().cast::<u8>(), target.len() * size_of::<T>());
        // SAFETY: the view is exclusive and this long, and any bytes are a `T`.
        unsafe {
            self.queue_on_bytes(
                &[(target.0.allocation, true)],
                bytes,
                move |stream| symbols::cuMemsetD8Async(start as u64, byte, bytes, stream),
                move |simulator| {
                    start.write_bytes(byte, bytes);
                    simulator.note_written(start, bytes);
                },
            )
        }
    }

    fn stages(&self, bytes: usize) -> bool {
        bytes >= STAGED_BYTES && !self.is_simulator()
    }

    /// # Safety
    /// `target` is host memory with room for the whole source.
    unsafe fn download_raw<T: DeviceCopy>(
        &self,
        source: View<'_, T>,
        target: *mut T,
    ) -> Result<()> {
        self.0.queue.refuse_in_graph("move data to the host")?;
        let bytes = source.len() * size_of::<T>();
        if self.stages(bytes) {
            let target = target.expose_provenance();
            return self.download_staged(source, |offset, chunk, len| {
                let place = ptr::with_exposed_provenance_mut::<u8>(target + offset);
                // SAFETY: the caller vouches for `target`, and no two stretches overlap.
                unsafe { place.copy_from_nonoverlapping(chunk, len) };
                Ok(())
            });
        }
        let uses = [(source.allocation, false)];
        // SAFETY: the caller vouches for `target`, and the wait comes before anyone reads it.
        unsafe { self.queue_copy(&uses, source.as_ptr().cast(), target.cast(), bytes)? };
        self.synchronize()
    }

    /// Queues a copy. Host and device share one address space, so either side may be either.
    ///
    /// # Safety
    /// The sides do not overlap, and each is in `uses` or stays valid until the copy is done.
    pub(crate) unsafe fn queue_copy(
        &self,
        uses: &[(&Allocation, bool)],
        source: *const u8,
        target: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            self.queue_on_bytes(
                uses,
                bytes,
                move |stream| symbols::cuMemcpyAsync(target as u64, source as u64, bytes, stream),
                move |simulator| {
                    target.copy_from_nonoverlapping(source, bytes);
                    simulator.note_copied(source, target, bytes);
                },
            )
        }
    }

    /// Claims `uses`, each with whether it is written, and then runs or records the device's form.
    ///
    /// # Safety
    /// Any thread may run either form, at any time while those allocations live.
    unsafe fn queue_on_bytes(
        &self,
        uses: &[(&Allocation, bool)],
        bytes: usize,
        on_gpu: impl Fn(Handle) -> u32 + 'static,
        on_simulator: impl Fn(&Simulator) + 'static,
    ) -> Result<()> {
        let _turn = self.take_turn();
        uses.iter()
            .try_for_each(|&(allocation, writes)| allocation.claim(&self.0.queue, writes))?;
        if bytes == 0 {
            return Ok(());
        }
        let step = move |queue: &Arc<Queue>| {
            if queue.context.enter()? {
                return on_gpu(queue.handle()).checked();
            }
            on_simulator(&queue.context.simulator);
            Ok(())
        };
        match &self.0.queue.recorder {
            // SAFETY: the claims noted the allocations, and the caller vouches for the rest.
            Some(recorder) => unsafe { recorder.note_step(step) },
            None => step(&self.0.queue),
        }
    }
}
