//! Everything that can go wrong on the host's side of a launch.

use crate::Arch;

/// The result of an operation on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its cause and the values involved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("no NVIDIA driver was found ({reason})")]
    NoDriver { reason: String },
    #[error("the NVIDIA driver sees no GPU")]
    NoGpu,
    #[error("there is no GPU number {number}: the driver sees {count}, numbered from 0")]
    NoSuchGpu { number: u32, count: u32 },
    #[error("{call} failed with code {code}: {description}{}", remedy(*code))]
    Driver { call: &'static str, code: u32, description: String },
    #[error("the NVIDIA driver is too old to have {call}: update it")]
    DriverLacks { call: &'static str },
    #[error("{variable}={value:?} is not valid: {reason}")]
    Environment { variable: &'static str, value: String, reason: String },
    #[error(
        "{device} has compute capability {}.{}, which runs none of the targets on offer ({}): \
         build the kernels for sm_{capability} or an older target, or use a newer GPU",
        capability / 10, capability % 10, list(offered)
    )]
    UnsupportedGpu { device: String, capability: u32, offered: Vec<Arch> },
    #[error(
        "the driver supports CUDA {}, but PTX for {arch} needs CUDA {}: update the NVIDIA driver",
        cuda_version(*version), cuda_version(arch.driver_version())
    )]
    DriverTooOld { version: u32, arch: Arch },
    #[error("kernel `{kernel}` needs {needed}, but this device runs the {arch} build")]
    KernelNeedsArch { kernel: &'static str, needed: Arch, arch: Arch },
    #[error("the driver refused the {arch} PTX of kernel `{kernel}`: {cause}{}", jit_log(log))]
    PtxRefused { kernel: &'static str, arch: Arch, cause: Box<Error>, log: String },
    #[error(
        "out of memory on {device}: {len} elements of {element_bytes} bytes ({}) do not fit",
        size(*len as f64 * *element_bytes as f64)
    )]
    OutOfMemory { device: String, len: usize, element_bytes: usize },
    #[error("kernel `{kernel}` cannot be launched: {reason}")]
    BadLaunch { kernel: &'static str, reason: String },
    #[error("kernel `{kernel}` failed: {fault}")]
    Simulated { kernel: &'static str, fault: Box<warpsmith_sim::Fault> },
    #[error(
        "kernel `{kernel}` ended without a result: every thread must take part in its reduction"
    )]
    NoResult { kernel: &'static str },
    #[error("a buffer or module was made on another `Device` than the one it is used with")]
    WrongDevice,
    #[error("{operation} needs equal lengths, but got {left} and {right}")]
    LengthMismatch { operation: &'static str, left: usize, right: usize },
    #[error("the {operation} of an empty array is not defined")]
    Empty { operation: &'static str },
    #[error(
        "a fill of {len} elements from {start} in steps of {step} leaves the range of {element}"
    )]
    FillOverflow { element: &'static str, start: i128, step: i128, len: usize },
    #[error("{0}")]
    Shape(String),
    #[error("{0}")]
    Unsupported(String),
    #[error(transparent)]
    Panic(Box<crate::KernelPanic>),
}

/// What a user can do about a `CUresult`.
fn remedy(code: u32) -> &'static str {
    match code {
        2 => "; free some of the GPU's memory (`nvidia-smi` shows who holds it)",
        35 | 36 | 222 => "; update the NVIDIA driver",
        46 => "; another process may hold the GPU in exclusive mode",
        209 | 218 => "; update the NVIDIA driver, or force an older variant with WARPSMITH_ARCH",
        221 => "; install the driver's libnvidia-ptxjitcompiler",
        223 => "; unset CUDA_DISABLE_PTX_JIT",
        700 | 710 | 714..=719 => {
            "; an earlier kernel crashed, and the GPU is lost to this process: find the fault \
             with the simulator or compute-sanitizer"
        }
        701 => "; launch fewer threads per block",
        803 | 804 => "; the driver's library and kernel module differ, as before a due reboot",
        _ => "",
    }
}

fn jit_log(log: &str) -> String {
    if log.trim().is_empty() { String::new() } else { format!("\n{}", log.trim_end()) }
}

fn size(bytes: f64) -> String {
    let mebibytes = bytes / f64::from(1 << 20);
    if mebibytes < 1024.0 {
        format!("{mebibytes:.1} MiB")
    } else {
        format!("{:.1} GiB", mebibytes / 1024.0)
    }
}

fn list(archs: &[Arch]) -> String {
    archs.iter().map(|arch| arch.name()).collect::<Vec<_>>().join(", ")
}

pub(crate) fn cuda_version(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

impl Error {
    pub(crate) fn check_lengths(operation: &'static str, left: usize, right: usize) -> Result<()> {
        if left == right { Ok(()) } else { Err(Self::LengthMismatch { operation, left, right }) }
    }
}
