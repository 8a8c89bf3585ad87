//! Sharing device memory and streams with other CUDA libraries, with no copy.
//!
//! A [`Device`](crate::Device) uses its GPU's primary context, as cust, cudarc, cuBLAS and NCCL
//! do, so pointers and streams pass between them as they are.
//!
//! | | To another library | From another library |
//! |---|---|---|
//! | Memory | [`Stream::lend`], [`Stream::lend_mut`] | [`Stream::borrow_memory`] |
//! | A stream | [`Stream::as_raw`] | [`Stream::borrow_stream`] |

use crate::{Buffer, DeviceCopy, Error, Result, Stream, View, ViewMut, allocation::Allocation};
use std::{alloc::Layout, ffi::c_void};

/// The release of cust that Warpsmith is built on.
pub use cust;

impl Stream {
    /// Makes the GPU's primary context current on this thread, as other libraries' calls need.
    ///
    /// Every other method of this module does so too.
    pub fn make_current(&self) -> Result<()> {
        self.context().enter().map(drop)
    }

    /// The device address of `source`, for another library to read in work on this stream.
    ///
    /// That work is ordered like Warpsmith's own: after earlier writes on any stream, and before
    /// later ones and the freeing of the buffer. Queue it before using the buffer again, and ask
    /// anew for each use. On the simulator the address is one in host memory.
    pub fn lend<'a, T: DeviceCopy>(&self, source: impl Into<View<'a, T>>) -> Result<*const T> {
        let source = source.into();
        self.claim(source.allocation, false)?;
        self.make_current().map(|()| source.as_ptr())
    }

    /// As [`Self::lend`], for work that also writes.
    pub fn lend_mut<'a, T: DeviceCopy>(&self, target: impl Into<ViewMut<'a, T>>) -> Result<*mut T> {
        let mut target = target.into();
        self.claim(target.0.allocation, true)?;
        let start = target.as_mut_ptr();
        if self.is_simulator() {
            // It cannot see the other library's writes.
            self.context().simulator.note_written(start.cast(), target.len() * size_of::<T>());
        }
        self.make_current().map(|()| start)
    }

    /// A buffer over `len` elements that another library owns.
    ///
    /// Its uses are ordered after what this stream holds now. Dropping it waits for them, and
    /// frees nothing. A null or misaligned address is an error.
    ///
    /// # Safety
    /// - The memory is this device's, and stays allocated until the buffer is dropped.
    /// - Nothing else uses it meanwhile, but for work that is already queued on this stream.
    pub unsafe fn borrow_memory<T: DeviceCopy>(
        &self,
        address: u64,
        len: usize,
    ) -> Result<Buffer<T>> {
        if len == 0 {
            return self.alloc(0);
        }
        let address = address as usize;
        let layout = (Layout::array::<T>(len).ok())
            .filter(|layout| address != 0 && address.is_multiple_of(layout.align()));
        let layout = layout.ok_or_else(|| {
            let element = std::any::type_name::<T>();
            Error::Shape(format!("{len} elements of {element} cannot start at {address:#x}"))
        })?;
        // SAFETY: the caller vouches for the memory.
        let allocation = unsafe { Allocation::foreign(self.context(), address, layout.size()) };
        self.claim(&allocation, true)?;
        self.make_current().map(|()| Buffer::new(allocation, len))
    }

    /// A stream of this device that queues its work on another library's `CUstream`.
    ///
    /// Null is the legacy default stream. Dropping the result destroys nothing.
    ///
    /// # Safety
    /// `raw` belongs to this GPU's primary context. It outlives the result, its clones, and every
    /// buffer that was used on them.
    pub unsafe fn borrow_stream(&self, raw: *mut c_void) -> Result<Stream> {
        if self.is_simulator() {
            return Err(Error::Unsupported("the simulator cannot run a CUDA stream".to_owned()));
        }
        self.make_current()?;
        // SAFETY: passed on to the caller.
        unsafe { self.sibling_on(raw) }
    }
}

#[cfg(feature = "ndarray")]
impl Stream {
    /// A buffer with the elements of an array of any layout, in row-major order.
    ///
    /// ```
    /// let device = warpsmith::Device::new()?;
    /// let matrix = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let buffer = device.upload_array(&matrix.t())?;
    /// assert_eq!(device.download(&buffer)?, [1, 4, 2, 5, 3, 6]);
    /// assert_eq!(device.download_array(&buffer, (3, 2))?, matrix.t());
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    pub fn upload_array<T: DeviceCopy, D: ndarray::Dimension>(
        &self,
        array: &ndarray::ArrayRef<T, D>,
    ) -> Result<Buffer<T>> {
        let row_major = array.as_standard_layout();
        self.upload(row_major.as_slice().expect("the standard layout is contiguous"))
    }

    /// A copy of `source` as a row-major array, whose shape it must fill exactly.
    pub fn download_array<'a, T: DeviceCopy, D: ndarray::Dimension>(
        &self,
        source: impl Into<View<'a, T>>,
        shape: impl ndarray::IntoDimension<Dim = D>,
    ) -> Result<ndarray::Array<T, D>> {
        let (source, shape) = (source.into(), shape.into_dimension());
        let misfit = format!("{} elements are not an array of shape {shape:?}", source.len());
        ndarray::Array::from_shape_vec(shape, self.download(source)?).or(Err(Error::Shape(misfit)))
    }
}
