//! Rust-CUDA's build interface, for a project that renames `cuda_builder` to this crate.

use crate::{Arch, Builder, Error, Result, error::InFile};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Why [`CudaBuilder::build`] failed.
pub type CudaBuilderError = Error;

/// Rust-CUDA's names for the targets. Those before 7.5 are refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the compute capability that it names")]
pub enum NvvmArch {
    Compute35,
    Compute37,
    Compute50,
    Compute52,
    Compute53,
    Compute60,
    Compute61,
    Compute62,
    Compute70,
    Compute72,
    Compute75,
    Compute80,
}

/// The debug information in the PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    /// None.
    None,
    /// The Rust source line of each instruction.
    LineTables,
}

/// Compiles a kernel crate to one PTX file, for `cust::module::Module::from_ptx`.
#[derive(Clone, Debug)]
pub struct CudaBuilder {
    builder: Builder,
    destination: Option<PathBuf>,
    /// The calls that asked for something this builder does not do.
    unsupported: Vec<String>,
}

/// Options of which only the value that describes this builder is accepted.
macro_rules! fixed_options {
    ($($(#[$doc:meta])* $name:ident = $supported:literal;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("\n\nAny value but `", $supported, "` fails the build.")]
        pub fn $name(self, value: bool) -> Self {
            self.refuse_if(value != $supported, format!("{}({value})", stringify!($name)))
        }
    )*};
}

impl CudaBuilder {
    /// Starts from the folder that holds the kernel crate's `Cargo.toml`. It builds for `sm_75`.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let mut builder = Builder::new(folder).archs([Arch::Sm75]).line_info(false);
        builder.settings.rust_cuda = true;
        Self { builder, destination: None, unsupported: Vec::new() }
    }

    /// Also writes the PTX to this file.
    pub fn copy_to(mut self, path: impl AsRef<Path>) -> Self {
        self.destination = Some(path.as_ref().to_owned());
        self
    }

    /// The oldest GPU that the PTX runs on.
    pub fn arch(mut self, arch: NvvmArch) -> Self {
        self.builder.archs = match arch {
            NvvmArch::Compute75 => vec![Arch::Sm75],
            NvvmArch::Compute80 => vec![Arch::Sm80],
            _ => return self.refuse_if(true, format!("arch(NvvmArch::{arch:?})")),
        };
        self
    }

    /// Passes more arguments to cargo, such as `--features`.
    pub fn build_args(mut self, arguments: &[impl AsRef<str>]) -> Self {
        let arguments = arguments.iter().map(|argument| argument.as_ref().to_owned());
        self.builder.settings.arguments.extend(arguments);
        self
    }

    /// Whether the PTX names Rust source lines.
    pub fn generate_line_info(mut self, line_info: bool) -> Self {
        self.builder.settings.line_info = line_info;
        self
    }

    /// The same as [`Self::generate_line_info`].
    pub fn debug(self, debug: DebugInfo) -> Self {
        self.generate_line_info(debug == DebugInfo::LineTables)
    }

    fixed_options! {
        /// Kernels are always optimised.
        release = true;
        /// Kernels are always optimised, by LLVM.
        nvvm_opts = true;
        /// Addresses have 64 bits.
        nvptx_32 = false;
        /// Subnormals are kept.
        ftz = false;
        /// `sqrt` is correctly rounded. `math::fast` has the approximation.
        fast_sqrt = false;
        /// Division is correctly rounded. `math::fast` has an approximate reciprocal.
        fast_div = false;
        /// Only `mul_add` fuses.
        fma_contraction = false;
        /// `libm` keeps its own results.
        override_libm = false;
        /// OptiX programs cannot be built.
        optix = false;
        /// No IR is written beside the PTX.
        emit_llvm_ir = false;
        /// No bitcode is written beside the PTX.
        emit_llvm_bitcode = false;
    }

    /// Compiles the crate from a build script, and returns the path of the PTX.
    pub fn build(self) -> Result<PathBuf> {
        if !self.unsupported.is_empty() {
            return Err(Error::UnsupportedOptions { calls: self.unsupported.join(", ") });
        }
        let (compiled, out_dir) = self.builder.compile_for_build_script()?;
        let unit = &compiled.units[0];
        let Some((_, ptx)) = unit.ptx.first() else {
            let calls = format!("{} for a kernel that needs a newer target", compiled.archs[0]);
            return Err(Error::UnsupportedOptions { calls });
        };
        let own_path = || out_dir.join(&unit.entries[0].name).with_extension("ptx");
        let path = self.destination.unwrap_or_else(own_path);
        let folder = path.parent().unwrap_or(&out_dir);
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, ptx)).in_file(&path)?;
        Ok(path)
    }

    fn refuse_if(mut self, refused: bool, call: String) -> Self {
        self.unsupported.extend(refused.then_some(call));
        self
    }
}
