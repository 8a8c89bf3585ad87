//! cuBLAS and cuBLASLt, opened at run time.

use crate::{Buffer, Stream};
use anyhow::Result;
use cudarc::{cublas, cublaslt};
use std::ffi::c_void;

/// Warm handles of both libraries. They do not tell the stream which buffers they use.
pub struct Blas {
    /// Set to the rig's stream and to [`Self::workspace`], with scalars on the host.
    pub handle: cublas::sys::cublasHandle_t,
    /// Its calls take the stream and workspace as arguments.
    pub lt: cublaslt::sys::cublasLtHandle_t,
    workspace: Buffer<u8>,
}

impl Blas {
    /// The size that NVIDIA recommends for Hopper.
    pub const WORKSPACE_BYTES: usize = 32 << 20;

    /// `None` if either library is not installed.
    pub(super) fn open(stream: &Stream) -> Result<Option<Self>> {
        // SAFETY: the libraries' initialisers have no preconditions.
        let found = unsafe { cublas::sys::is_culib_present() && cublaslt::sys::is_culib_present() };
        if !found {
            return Ok(None);
        }
        // This also makes the device's context current, which the handles then belong to.
        let workspace = stream.zeros(Self::WORKSPACE_BYTES)?;
        let (handle, lt) = (cublas::result::create_handle()?, cublaslt::result::create_handle()?);
        let blas = Self { handle, lt, workspace };
        // SAFETY: the handle is live, and the rig keeps stream and workspace for as long.
        unsafe {
            cublas::result::set_stream(handle, stream.as_raw().cast())?;
            cublas::sys::cublasSetWorkspace_v2(handle, blas.workspace(), Self::WORKSPACE_BYTES)
                .result()?;
        }
        Ok(Some(blas))
    }

    /// Device memory of [`Self::WORKSPACE_BYTES`].
    pub fn workspace(&self) -> *mut c_void {
        self.workspace.view().as_ptr().cast_mut().cast()
    }

    /// Runs `calls` with scalar arguments and results in device memory.
    pub fn with_device_scalars(&self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        use cublas::sys::{cublasPointerMode_t as Mode, cublasSetPointerMode_v2};
        // SAFETY: the handle is live.
        let set = |mode| unsafe { cublasSetPointerMode_v2(self.handle, mode) }.result();
        set(Mode::CUBLAS_POINTER_MODE_DEVICE)?;
        let outcome = calls();
        set(Mode::CUBLAS_POINTER_MODE_HOST)?;
        outcome
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        // SAFETY: created in `open`, and not used again.
        unsafe {
            cublas::result::destroy_handle(self.handle).ok();
            cublaslt::result::destroy_handle(self.lt).ok();
        }
    }
}
