//! Why a kernel crate could not be compiled.

use crate::Arch;
use std::{
    fmt, io,
    path::{Path, PathBuf},
};

/// The result of compiling kernels.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a kernel crate could not be compiled.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(
        "kernels need Rust {version} with its rust-src and llvm-tools, and {problem}.\n\
         With rustup, pin `channel = \"{version}\"` in rust-toolchain.toml and run:\n    \
         rustup toolchain install {version} --component rust-src,llvm-tools\n\
         Or, with conda-forge:\n    {conda_command}",
        version = crate::toolchain::VERSION
    )]
    Toolchain { problem: String, conda_command: String },
    #[error("ptxas was not found ({reason}). Install it with:\n    {conda_command}")]
    NoPtxas { reason: String, conda_command: String },
    #[error("ptxas refused the {arch} PTX\n{log}")]
    Ptxas { arch: Arch, log: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("OUT_DIR is not set: call this from a build script")]
    NotInBuildScript,
    #[error("the kernel crate does not compile for the GPU\n\n{diagnostics}")]
    Rustc { diagnostics: String },
    #[error("the crate has no `#[kernel]` function")]
    NoKernels,
    #[error("unexpected LLVM IR ({expected} was expected): {line}")]
    UnexpectedIr { expected: &'static str, line: String },
    #[error("LLVM failed on kernel `{kernel}` for {arch}\n{log}")]
    Llvm { kernel: String, arch: Arch, log: String },
    #[error(
        "an `unroll!` loop in kernel `{kernel}` cannot be unrolled: give it constant bounds\n{log}"
    )]
    NotUnrolled { kernel: String, log: String },
    #[error("kernel `{kernel}` uses `{symbol}`, which is not defined for the GPU")]
    Undefined { kernel: String, symbol: String },
    #[error(
        "kernel `{kernel}` declares {bytes} bytes of shared arrays, and a GPU allows 49152: \
         use `shared::dynamic` for more"
    )]
    TooMuchShared { kernel: String, bytes: u64 },
    #[error(
        "shared memory cannot have an initial value: make `{name}` an array of \
         `MaybeUninit::uninit()`, and fill it in the kernel"
    )]
    SharedInitialiser { name: String },
    #[error("no target was named to build the kernels for")]
    NoTargets,
    #[error("warpsmith-build does not support {calls}")]
    UnsupportedOptions { calls: String },
}

/// The message, because build scripts `unwrap` and rustc's diagnostics span many lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(crate) trait InFile<T> {
    /// Names the file or program that an I/O error is about.
    fn in_file(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> InFile<T> for io::Result<T> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}
