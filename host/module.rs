//! A user's kernels, ready to launch.

use crate::{
    Arch, Call, DeviceCopy, Embedded, Grid, Instance, Result, Stream, TotalSlot, ViewMut,
    library::Library, total::Reduction,
};
use std::sync::Arc;

/// The kernels of `E` on one device, from [`Device::load`](crate::Device::load).
///
/// Launching a kernel that `E` lacks is a compile error.
pub struct Module<E> {
    pub(crate) library: Arc<Library<E>>,
    stream: Stream,
}

impl<E: Embedded> Module<E> {
    pub(crate) fn new(stream: Stream) -> Result<Self> {
        Ok(Self { library: Arc::new(Library::new(stream.context().clone())?), stream })
    }

    /// The PTX variant that was chosen for the device.
    pub fn arch(&self) -> Arch {
        self.library.arch
    }

    /// The same kernels, launching on `stream` instead of the device's default one.
    pub fn on(&self, stream: &Stream) -> Self {
        Self { library: self.library.clone(), stream: stream.clone() }
    }

    /// Queues a call.
    #[inline(always)]
    pub fn launch<K: Instance>(&self, grid: impl Into<Grid>, call: Call<'_, K>) -> Result<()> {
        self.stream.launch(self, grid, call)
    }

    /// Runs a kernel that reduces `len` elements to a `Total`, and returns the result.
    ///
    /// `call` is given the argument for the kernel's `&mut Total<T>`.
    pub fn reduce<'data, T: DeviceCopy, K: Instance>(
        &self,
        len: usize,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<T> {
        self.stream.reduce_to_host(self.reduction(len), call)
    }

    /// Like [`Self::reduce`], but only queues the kernel. Its result goes to the one element of `out`.
    pub fn reduce_into<'data, T: DeviceCopy, K: Instance>(
        &self,
        len: usize,
        out: impl Into<ViewMut<'data, T>>,
        call: impl for<'call> FnOnce(TotalSlot<'call, 'data, T>) -> Call<'call, K>,
    ) -> Result<()> {
        self.stream.reduce_to_device(self.reduction(len), out.into(), call)
    }

    /// The size only chooses the grid, and elements are most often four bytes.
    fn reduction(&self, len: usize) -> Reduction<'_, E> {
        Reduction {
            library: &self.library,
            bytes: len.saturating_mul(4),
            is_built_in: false,
            reads_one_array: false,
        }
    }
}

impl<E> Clone for Module<E> {
    fn clone(&self) -> Self {
        Self { library: self.library.clone(), stream: self.stream.clone() }
    }
}
