//! Compiles a `no_std` kernel crate to PTX from a build script. It needs no CUDA toolkit.
//!
//! ```no_run
//! // In build.rs:
//! warpsmith_build::Builder::new("kernels").embed();
//! ```
//!
//! rustc compiles the crate once, to unoptimised LLVM IR. Each kernel is then cut out, rewritten
//! for the GPU, and optimised for each target. Kernels that an edit left alone are reused.
//!
//! The intermediate files are in `target/warpsmith`, or in `WARPSMITH_WORK_DIR` if that is set.
//! Finished PTX is also kept in the user's cache folder, up to 512 MiB, for all projects.

mod cache;
mod cargo;
mod cuda_builder;
mod embed;
mod error;
mod ir;
mod llvm;
#[cfg(unix)]
mod old_attributes;
mod ptxas;
mod toolchain;

pub use cuda_builder::{CudaBuilder, CudaBuilderError, DebugInfo, NvvmArch};
pub use error::{Error, Result};
pub use ptxas::{Ptxas, Resources};
pub use toolchain::Toolchain;
pub use warpsmith_abi::Arch;

use error::InFile;
use rayon::prelude::*;
use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

/// The settings for compiling one kernel crate.
#[derive(Clone, Debug)]
pub struct Builder {
    settings: cargo::Settings,
    archs: Vec<Arch>,
    name: String,
    count_loops: bool,
}

/// A compiled kernel crate.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The targets it was built for, oldest first.
    pub archs: Vec<Arch>,
    /// Its PTX modules. Each kernel has its own, except that those with mutable statics share one.
    pub units: Vec<Unit>,
    /// Every file whose change calls for another build.
    pub inputs: Vec<PathBuf>,
}

/// One PTX module.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The kernels in it.
    pub entries: Vec<Entry>,
    /// Its text for each target that has the instructions it needs.
    pub ptx: Vec<(Arch, String)>,
}

/// One kernel's entry point.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its name in the PTX.
    pub name: String,
    /// Its parameters as the Rust source has them.
    pub parameters: String,
    /// The fingerprint of its parameters, as laid out on the GPU.
    pub layout: u64,
    /// The oldest target that it can be built for.
    pub arch: Arch,
}

impl Builder {
    /// Starts from the folder that holds the kernel crate's `Cargo.toml`.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref().to_owned();
        let settings =
            cargo::Settings { folder, arguments: Vec::new(), line_info: true, rust_cuda: false };
        Self {
            settings,
            archs: Arch::DEFAULT.into(),
            name: "kernels".to_owned(),
            count_loops: true,
        }
    }

    /// Builds for these targets instead of [`Arch::DEFAULT`].
    pub fn archs(mut self, archs: impl IntoIterator<Item = Arch>) -> Self {
        self.archs = archs.into_iter().collect();
        self.archs.sort();
        self.archs.dedup();
        self
    }

    /// Turns on a feature of the kernel crate.
    pub fn feature(mut self, feature: impl Into<String>) -> Self {
        self.settings.arguments.push(format!("--features={}", feature.into()));
        self
    }

    /// Whether the PTX names Rust source lines for profilers and sanitizers. It does by default.
    pub fn line_info(mut self, line_info: bool) -> Self {
        self.settings.line_info = line_info;
        self
    }

    /// Whether an early pass exposes the trip counts of `for` loops, which lets LLVM unroll them and
    /// step their addresses. It does by default. Turn it off for kernels that were tuned without.
    pub fn count_loops(mut self, count_loops: bool) -> Self {
        self.count_loops = count_loops;
        self
    }

    /// The name to give `embed_kernels!`, for a host with more than one kernel crate.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Compiles the crate for `warpsmith::embed_kernels!`. On failure it prints the cause and ends
    /// the build script.
    pub fn embed(&self) {
        if let Err(error) = self.try_embed() {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }

    fn try_embed(&self) -> Result<()> {
        let (compiled, out_dir) = self.compile_for_build_script()?;
        embed::write(&compiled, &out_dir, &self.name)
    }

    /// Compiles the crate and tells cargo what to watch. Also returns `OUT_DIR`.
    fn compile_for_build_script(&self) -> Result<(Compiled, PathBuf)> {
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or(Error::NotInBuildScript)?);
        // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out, and all profiles can share the work.
        let target_dir = out_dir.ancestors().nth(4).unwrap_or(&out_dir);
        let compiled = self.compile(&work_dir(target_dir))?;
        println!("cargo::rerun-if-env-changed={}", toolchain::OVERRIDE);
        for input in &compiled.inputs {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        Ok((compiled, out_dir))
    }

    /// Compiles the crate outside a build script, reusing what its project's own builds left.
    pub fn compile_in_target(&self) -> Result<Compiled> {
        let folder = &self.settings.folder;
        let manifest = folder.join("Cargo.toml");
        fs::metadata(&manifest).in_file(&manifest)?;
        self.compile(&work_dir(&cargo::target_dir(&Toolchain::find()?, folder)?))
    }

    /// Compiles the crate, keeping intermediate files in `work_dir` for the next time.
    pub fn compile(&self, work_dir: &Path) -> Result<Compiled> {
        if self.archs.is_empty() {
            return Err(Error::NoTargets);
        }
        let toolchain = Toolchain::find()?;
        let mut settings = self.settings.clone();
        settings.folder = settings.folder.canonicalize().in_file(&settings.folder)?;
        let mut hasher = DefaultHasher::new();
        (&settings, toolchain.root()).hash(&mut hasher);
        let work_dir = std::path::absolute(work_dir).in_file(work_dir)?;
        let own_dir = work_dir.join(format!("crate-{:016x}", hasher.finish()));
        fs::create_dir_all(&own_dir).in_file(&own_dir)?;
        let lock_path = work_dir.join("lock");
        let lock = File::create(&lock_path).in_file(&lock_path)?;
        lock.lock().in_file(&lock_path)?;

        let (text, inputs) = cargo::emit_ir(&toolchain, &settings, &work_dir, &own_dir)?;
        let parts = if settings.rust_cuda { vec![ir::whole(&text)?] } else { ir::split(&text)? };
        let units = parts.into_par_iter().map(|part| self.compile_part(&toolchain, part, &own_dir));
        let units = units.collect::<Result<_>>()?;
        cache::trim().ok();
        Ok(Compiled { archs: self.archs.clone(), units, inputs })
    }

    fn compile_part(&self, toolchain: &Toolchain, part: ir::Part, folder: &Path) -> Result<Unit> {
        let ptx = (self.archs.par_iter().copied())
            .filter(|arch| part.entries.iter().all(|entry| arch.includes(entry.arch)))
            .map(|arch| Ok((arch, llvm::to_ptx(toolchain, &part, arch, self.count_loops, folder)?)))
            .collect::<Result<_>>()?;
        Ok(Unit { entries: part.entries, ptx })
    }
}

fn work_dir(target_dir: &Path) -> PathBuf {
    env::var_os("WARPSMITH_WORK_DIR").map_or_else(|| target_dir.join("warpsmith"), PathBuf::from)
}
