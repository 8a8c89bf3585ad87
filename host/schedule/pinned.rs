//! Host memory that the device reaches directly.

use crate::{Buffer, DeviceCopy, Result, Stream, View, ViewMut, allocation::Allocation};
use std::slice;

/// An array in page-locked host memory, from [`Stream::pinned`].
///
/// Its views go wherever a buffer's do. A [`Stream::copy`] to or from one returns at once, and
/// overlaps the work of other streams. Dropping it waits for the queued work that uses it.
pub struct Pinned<T>(Buffer<T>);

impl Stream {
    /// Pinned host memory for `len` elements, all zero. It is slow to make, so keep it.
    pub fn pinned<T: DeviceCopy>(&self, len: usize) -> Result<Pinned<T>> {
        Ok(Pinned(Buffer::new(Allocation::pinned::<T>(self.context(), len)?, len)))
    }
}

impl<T: DeviceCopy> Pinned<T> {
    /// The whole array.
    pub fn view(&self) -> View<'_, T> {
        self.0.view()
    }

    /// The whole array, for writing.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.0.view_mut()
    }

    /// The elements, once the stream that writes them is idle.
    pub fn read(&self) -> Result<&[T]> {
        let view = self.view();
        view.allocation.wait_on_host(false)?;
        // SAFETY: host memory that no queued work writes. More would need an exclusive borrow.
        Ok(unsafe { slice::from_raw_parts(view.as_ptr(), view.len()) })
    }

    /// The elements for writing, once every stream that uses them is idle.
    pub fn write(&mut self) -> Result<&mut [T]> {
        let mut view = self.view_mut();
        view.0.allocation.wait_on_host(true)?;
        // SAFETY: host memory that no queued work uses, and that is borrowed exclusively.
        Ok(unsafe { slice::from_raw_parts_mut(view.as_mut_ptr(), view.len()) })
    }
}

impl<'a, T: DeviceCopy> From<&'a Pinned<T>> for View<'a, T> {
    fn from(pinned: &'a Pinned<T>) -> Self {
        pinned.view()
    }
}

impl<'a, T: DeviceCopy> From<&'a mut Pinned<T>> for ViewMut<'a, T> {
    fn from(pinned: &'a mut Pinned<T>) -> Self {
        pinned.view_mut()
    }
}
