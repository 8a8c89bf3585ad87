//! NVIDIA's assembler. No build needs it: it tells tests and `warpsmith inspect` what PTX costs.

use crate::{Arch, Error, Result, Toolchain, error::InFile, toolchain};
use std::{env, ffi::OsString, fs, path::PathBuf, process::Command};

const VERSION: &str = "13.0.88";

/// The `ptxas` program.
#[derive(Clone, Debug)]
pub struct Ptxas {
    /// Where it is.
    pub path: PathBuf,
}

/// What one assembled kernel takes of the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resources {
    /// Registers per thread.
    pub registers: u64,
    /// Static shared memory per block.
    pub shared_bytes: u64,
    /// Local memory per thread: the stack, which holds spills and arrays with varying indices.
    pub local_bytes: u64,
    /// Registers that did not fit, as the bytes that are stored and loaded again.
    pub spilled_bytes: u64,
    /// Warnings, and notes of a "Performance Loss".
    pub warnings: Vec<String>,
}

impl Ptxas {
    /// The program in `WARPSMITH_PTXAS`, or else in [`Self::cache_prefix`], or else on the `PATH`.
    pub fn find() -> Result<Self> {
        let found = match env::var_os("WARPSMITH_PTXAS") {
            Some(path) => which::which(&path)
                .map_err(|_| format!("WARPSMITH_PTXAS={} is no program", path.display())),
            None => which::which(Self::cache_prefix().join("bin/ptxas"))
                .or_else(|_| which::which("ptxas"))
                .map_err(|_| "it is neither in the cache nor on the PATH".to_owned()),
        };
        found.map(|path| Self { path }).map_err(|reason| Error::NoPtxas {
            reason,
            conda_command: toolchain::conda_command(&Self::conda_arguments()),
        })
    }

    /// Where conda-forge's build is looked for.
    pub fn cache_prefix() -> PathBuf {
        Toolchain::cache_dir().join(format!("cuda-{VERSION}"))
    }

    /// The arguments with which `micromamba` installs it in [`Self::cache_prefix`].
    pub fn conda_arguments() -> Vec<OsString> {
        toolchain::conda_arguments(Self::cache_prefix(), &[format!("cuda-nvcc-tools={VERSION}")])
    }

    /// Assembles the kernel named `kernel` of a PTX module that was built for `arch`.
    pub fn assemble(&self, ptx: &str, kernel: &str, arch: Arch) -> Result<Resources> {
        let folder = tempfile::tempdir().in_file(env::temp_dir())?;
        let source = folder.path().join("kernel.ptx");
        fs::write(&source, ptx).in_file(&source)?;
        let output = Command::new(&self.path)
            .args(["--verbose", "--gpu-name", arch.name(), "--entry", kernel, "--output-file"])
            .args([source.with_extension("cubin"), source])
            .output()
            .in_file(&self.path)?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        match Resources::parse(&log) {
            Some(resources) if output.status.success() => Ok(resources),
            _ => Err(Error::Ptxas { arch, log }),
        }
    }
}

impl Resources {
    fn parse(log: &str) -> Option<Self> {
        let is_warning =
            |line: &&str| line.contains("warning") || line.contains("Performance Loss");
        Some(Self {
            registers: counts(log, " registers").max()?,
            shared_bytes: counts(log, " bytes smem").sum(),
            local_bytes: counts(log, " bytes stack frame")
                .chain(counts(log, " bytes cumulative stack size"))
                .max()?,
            spilled_bytes: counts(log, " bytes spill ").sum(),
            warnings: log.lines().filter(is_warning).map(str::to_owned).collect(),
        })
    }
}

/// Each number that `unit` follows.
fn counts<'a>(log: &'a str, unit: &'a str) -> impl Iterator<Item = u64> + 'a {
    log.match_indices(unit).filter_map(|(end, _)| log[..end].rsplit(' ').next()?.parse().ok())
}
