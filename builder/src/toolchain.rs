//! Finds a Rust toolchain that has the library source and LLVM's tools. It downloads nothing.

use crate::{Error, Result};
use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

/// The rewriting of the IR is tied to this release's LLVM.
pub(crate) const VERSION: &str = "1.95.0";
/// Names a toolchain's root folder, which is then the only one tried.
pub(crate) const OVERRIDE: &str = "WARPSMITH_TOOLCHAIN";

/// A Rust toolchain that can compile kernels.
#[derive(Clone, Debug, Hash)]
pub struct Toolchain {
    root: PathBuf,
    llvm_tools: PathBuf,
    /// What `rustc -vV` says.
    release: String,
}

impl Toolchain {
    /// The toolchain in `WARPSMITH_TOOLCHAIN`, or else the active one, or else the one in
    /// [`Self::cache_prefix`].
    pub fn find() -> Result<Self> {
        let found = match env::var_os(OVERRIDE) {
            Some(root) => Self::at(root.into()),
            None => {
                Self::active().or_else(|problem| Self::at(Self::cache_prefix()).or(Err(problem)))
            }
        };
        found.map_err(|problem| Error::Toolchain {
            problem,
            conda_command: conda_command(&Self::conda_arguments()),
        })
    }

    /// The toolchain's root folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Warpsmith's folder in the user's cache.
    pub fn cache_dir() -> PathBuf {
        dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("warpsmith")
    }

    /// Where a conda-forge toolchain is looked for.
    pub fn cache_prefix() -> PathBuf {
        Self::cache_dir().join(format!("rust-{VERSION}"))
    }

    /// The arguments with which `micromamba` installs a toolchain in [`Self::cache_prefix`].
    pub fn conda_arguments() -> Vec<OsString> {
        let standard_library = format!("rust-std-{}-unknown-linux-gnu", env::consts::ARCH);
        let packages =
            ["rust", &standard_library, "rust-src"].map(|name| format!("{name}={VERSION}"));
        conda_arguments(Self::cache_prefix(), &packages)
    }

    pub(crate) fn release(&self) -> &str {
        &self.release
    }

    pub(crate) fn rust_tool(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name).with_extension(env::consts::EXE_EXTENSION)
    }

    pub(crate) fn llvm_tool(&self, name: &str) -> PathBuf {
        self.llvm_tools.join(name).with_extension(env::consts::EXE_EXTENSION)
    }

    fn active() -> std::result::Result<Self, String> {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        Self::at(ask(rustc.as_ref(), "--print=sysroot")?.trim_end().into())
    }

    fn at(root: PathBuf) -> std::result::Result<Self, String> {
        let about = ask(&root.join("bin/rustc"), "-vV")?;
        let field =
            |name| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let release = field("release: ");
        if !release.starts_with(VERSION.trim_end_matches('0')) {
            return Err(format!("the toolchain in {} is {release}", root.display()));
        }
        let rustlib = root.join("lib/rustlib");
        let toolchain =
            Self { llvm_tools: rustlib.join(field("host: ")).join("bin"), root, release: about };
        let parts = [
            ("rust-src", rustlib.join("src/rust/library")),
            ("llvm-tools", toolchain.llvm_tool("opt")),
        ];
        let missing: Vec<_> =
            parts.iter().filter(|(_, path)| !path.exists()).map(|(name, _)| *name).collect();
        if missing.is_empty() {
            return Ok(toolchain);
        }
        Err(format!(
            "the toolchain in {} lacks {}",
            toolchain.root.display(),
            missing.join(" and ")
        ))
    }
}

fn ask(rustc: &Path, question: &str) -> std::result::Result<String, String> {
    let output = command(rustc).arg(question).output();
    let output = output.map_err(|error| format!("{} does not run ({error})", rustc.display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Cargo points the library path at its own toolchain, whose compiler another would then load.
pub(crate) fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_remove("LD_LIBRARY_PATH");
    command
}

/// The arguments with which `micromamba` puts just these packages in `prefix`.
pub(crate) fn conda_arguments(prefix: PathBuf, packages: &[String]) -> Vec<OsString> {
    let options = ["create", "-y", "-c", "conda-forge", "--no-deps", "-p"].map(OsString::from);
    options.into_iter().chain([prefix.into()]).chain(packages.iter().map(Into::into)).collect()
}

/// A `micromamba` command for the user to paste into a shell.
pub(crate) fn conda_command(arguments: &[OsString]) -> String {
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let quoted = shlex::try_join(words.iter().map(AsRef::as_ref));
    format!("micromamba {}", quoted.expect("a path holds no NUL"))
}
