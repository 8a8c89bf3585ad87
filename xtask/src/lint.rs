//! Formatting, clippy and documentation, all with warnings denied.

use crate::CARGO;
use anyhow::{Result, ensure};
use std::env;
use warpsmith_build::Toolchain;
use xshell::{Shell, cmd};

/// Runs every check, even after one fails.
pub fn all(shell: &Shell, toolchain: &Toolchain) -> Result<()> {
    let tools = toolchain.root().join("bin");
    let path = shell.var_os("PATH").unwrap_or_default();
    let path = env::join_paths([tools.clone()].into_iter().chain(env::split_paths(&path)))?;
    let on_gpu = cmd!(shell, "{tools}/cargo clippy --target=nvptx64-nvidia-cuda")
        .args(["-Zbuild-std=core,alloc", "--package=warpsmith-std", "--package=warpsmith-kernels"])
        .args(["--target-dir=target/lint-gpu", "--", "-Dwarnings"])
        .env("PATH", path)
        .env("RUSTC", tools.join("rustc"))
        .env("RUSTC_BOOTSTRAP", "1")
        .env_remove("LD_LIBRARY_PATH");
    let host = ["--workspace", "--all-targets", "--all-features", "--keep-going"];
    let checks = [
        ("rustfmt", cmd!(shell, "{CARGO} fmt --all --check")),
        ("clippy for the host", cmd!(shell, "{CARGO} clippy {host...} -- -Dwarnings")),
        ("clippy for the GPU", on_gpu),
        (
            "the library without its command line",
            cmd!(shell, "{CARGO} clippy --package=warpsmith --no-default-features -- -Dwarnings"),
        ),
        (
            "rustdoc",
            cmd!(shell, "{CARGO} doc --workspace --lib --all-features --no-deps --keep-going")
                .env("RUSTDOCFLAGS", "-Dwarnings"),
        ),
    ];
    let failed: Vec<_> =
        checks.iter().filter(|(_, check)| check.run().is_err()).map(|(name, _)| *name).collect();
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    Ok(())
}
