//! Installs missing tools from conda-forge into the user's cache folder.

use anyhow::{Context, Result};
use std::ffi::OsString;
use warpsmith_build::{Ptxas, Toolchain};
use xshell::{Shell, cmd};

const GET_MICROMAMBA: &str = "micromamba, which would install it, is not on PATH. It is a single \
    program that needs no root: \
    https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html";

/// A toolchain that can compile kernels: the active one if it has the parts.
pub fn kernel_toolchain(shell: &Shell) -> Result<Toolchain> {
    Toolchain::find().or_else(|problem| {
        // A toolchain that the user named is theirs to mend.
        if shell.var_os("WARPSMITH_TOOLCHAIN").is_some() {
            return Err(problem.into());
        }
        install(shell, "the kernel toolchain", &problem.to_string(), Toolchain::conda_arguments())?;
        Ok(Toolchain::find()?)
    })
}

/// NVIDIA's assembler, with which tests check the PTX.
pub fn ptxas(shell: &Shell) -> Result<()> {
    match Ptxas::find() {
        Ok(_) => Ok(()),
        Err(problem) if shell.var_os("WARPSMITH_PTXAS").is_some() => Err(problem.into()),
        Err(problem) => install(shell, "ptxas", &problem.to_string(), Ptxas::conda_arguments()),
    }
}

fn install(shell: &Shell, what: &str, need: &str, arguments: Vec<OsString>) -> Result<()> {
    let micromamba =
        which::which("micromamba").ok().with_context(|| format!("{need}\n{GET_MICROMAMBA}"))?;
    eprintln!("Installing {what} from conda-forge into {}", Toolchain::cache_dir().display());
    // Its report goes to stderr, because stdout is for the results of `cargo xtask run`.
    let mut command: std::process::Command =
        cmd!(shell, "{micromamba} {arguments...} --override-channels").into();
    let status = command.stdout(std::io::stderr()).status()?;
    anyhow::ensure!(status.success(), "micromamba could not install {what} ({status})");
    Ok(())
}
