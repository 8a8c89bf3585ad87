//! Opens NVIDIA's driver at run time, so that a program also starts on a machine without one.
//!
//! cust links against the `cu*` symbols in [`symbols`], which forward to that driver. They also
//! keep the true result code, which cust's closed enum cannot hold.

#[macro_use]
pub mod symbols;
mod for_cust;
pub mod scheduling;

use crate::{Error, Result};
use cust::error::CudaResult;
use libloading::Library;
use std::{cell::Cell, error::Error as _, ffi::CStr, sync::LazyLock};

pub const OUT_OF_MEMORY: u32 = 2;
const STUB_LIBRARY: u32 = 34;
const NO_DEVICE: u32 = 100;
/// Not the driver's own code: it has no function of that name.
const NOT_FOUND: u32 = u32::MAX;
const UNKNOWN: u32 = 999;

static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(|| {
    // SAFETY: the driver's initialisers have no preconditions.
    unsafe { Library::new("libcuda.so.1") }
        .map_err(|error| error.source().unwrap_or(&error).to_string())
});

thread_local! {
    static LAST_FAILURE: Cell<(&'static str, u32)> = const { Cell::new(("the driver", UNKNOWN)) };
}

/// Opens and initialises the driver.
pub fn init() -> Result<()> {
    LIBRARY.as_ref().map_err(|reason| Error::NoDriver { reason: reason.clone() })?;
    cust::init(cust::CudaFlags::empty()).checked().map_err(|error| match error {
        Error::Driver { code: NO_DEVICE, .. } => Error::NoGpu,
        Error::Driver { code: STUB_LIBRARY, .. } => {
            Error::NoDriver { reason: "libcuda.so.1 is the CUDA toolkit's stub".to_owned() }
        }
        other => other,
    })
}

/// The address of this thread's context, or zero if it has none.
#[inline]
pub fn current_context() -> usize {
    let mut handle = std::ptr::null_mut();
    // SAFETY: the driver writes one handle. It fails only where there is no context.
    unsafe { symbols::cuCtxGetCurrent(&raw mut handle) };
    handle.addr()
}

/// Turns the outcome of a driver call into our error, with the driver's own code and words.
pub trait Checked<T> {
    fn checked(self) -> Result<T>;
}

impl<T> Checked<T> for CudaResult<T> {
    fn checked(self) -> Result<T> {
        self.map_err(|_| last_failure())
    }
}

impl Checked<()> for u32 {
    #[inline]
    fn checked(self) -> Result<()> {
        if self == 0 { Ok(()) } else { Err(last_failure()) }
    }
}

#[cold]
fn last_failure() -> Error {
    let (call, code) = LAST_FAILURE.get();
    if code == NOT_FOUND {
        return Error::DriverLacks { call };
    }
    let mut text = std::ptr::null();
    // SAFETY: on success the driver points `text` at a static C string.
    let description = unsafe {
        match symbols::cuGetErrorString(code, &raw mut text) {
            0 if !text.is_null() => CStr::from_ptr(text).to_string_lossy().into_owned(),
            _ => "the driver has no description of it".to_owned(),
        }
    };
    crate::panic::explain(Error::Driver { call, code, description })
}

/// The driver's function of this name.
///
/// # Safety
/// `F` is that function's pointer type.
unsafe fn look_up<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller names the right type, and the library is never closed.
    unsafe { LIBRARY.as_ref().ok()?.get::<F>(name).ok().map(|symbol| *symbol) }
}

/// Remembers a failure, and returns a code that is safe to show to cust.
#[inline]
fn record(call: &'static str, code: u32) -> u32 {
    if code == 0 {
        return 0;
    }
    LAST_FAILURE.set((call, code));
    // These are the values of cust's enum. Any other would be undefined behaviour there.
    match code {
        1..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => code,
        700..=705 | 708..=720 | 800..=809 | 900..=911 => code,
        _ => UNKNOWN,
    }
}
