//! Making buffers, and moving data between host and device.

use crate::{
    Buffer, DeviceCopy, Error, Result, Stream, View, ViewMut,
    allocation::Allocation,
    driver::{Checked, symbols},
};

impl Stream {
    /// A buffer whose contents are arbitrary, for a kernel to overwrite.
    pub fn alloc<T: DeviceCopy>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(Allocation::new::<T>(self.context(), len)?, len))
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
        self.claim(target.0.allocation, true)?;
        // SAFETY: both sides have this length, and the wait keeps `data` borrowed to the end.
        unsafe { self.copy_raw(data.as_ptr(), target.as_mut_ptr(), data.len())? };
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

    /// Queues a copy of `source` over `target`, which has the same length.
    pub fn copy<'a, T: DeviceCopy>(
        &self,
        source: impl Into<View<'a, T>>,
        target: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (source, mut target) = (source.into(), target.into());
        Error::check_lengths("a copy", source.len(), target.len())?;
        self.claim(source.allocation, false)?;
        self.claim(target.0.allocation, true)?;
        // SAFETY: both sides have this length, and the claims keep them alive until the copy ends.
        unsafe { self.copy_raw(source.as_ptr(), target.as_mut_ptr(), source.len()) }
    }

    /// Queues setting every byte of `target` to `byte`.
    pub fn set_bytes<'a, T: DeviceCopy>(
        &self,
        target: impl Into<ViewMut<'a, T>>,
        byte: u8,
    ) -> Result<()> {
        let mut target = target.into();
        self.claim(target.0.allocation, true)?;
        let (start, bytes) = (target.as_mut_ptr().cast::<u8>(), target.len() * size_of::<T>());
        // SAFETY: the view is exclusive and this long, and any bytes are a `T`.
        unsafe {
            if bytes > 0 && self.context().enter()? {
                return symbols::cuMemsetD8Async(start as u64, byte, bytes, self.as_raw())
                    .checked();
            }
            start.write_bytes(byte, bytes);
        }
        Ok(())
    }

    /// # Safety
    /// `target` is host memory with room for the whole source.
    unsafe fn download_raw<T: DeviceCopy>(
        &self,
        source: View<'_, T>,
        target: *mut T,
    ) -> Result<()> {
        self.claim(source.allocation, false)?;
        // SAFETY: the caller vouches for `target`, and the wait comes before anyone reads it.
        unsafe { self.copy_raw(source.as_ptr(), target, source.len())? };
        self.synchronize()
    }

    /// Queues a copy. Host and device share one address space, so either side may be either.
    ///
    /// # Safety
    /// Both sides are valid for `len` elements until the copy is done, and do not overlap.
    unsafe fn copy_raw<T>(&self, source: *const T, target: *mut T, len: usize) -> Result<()> {
        let bytes = len * size_of::<T>();
        // SAFETY: passed on to the caller.
        unsafe {
            if bytes > 0 && self.context().enter()? {
                return symbols::cuMemcpyAsync(target as u64, source as u64, bytes, self.as_raw())
                    .checked();
            }
            target.cast::<u8>().copy_from_nonoverlapping(source.cast(), bytes);
        }
        Ok(())
    }
}
