//! `cargo xtask`: commands for working on Warpsmith, each of which does its own set-up.

mod bundle;
mod installs;
mod lint;
mod package;
mod setup;

use anyhow::Result;
use clap::Parser;
use std::{
    ffi::OsString,
    path::Path,
    process::{Command, ExitCode},
};
use xshell::Shell;

/// The cargo that built this program.
const CARGO: &str = env!("CARGO");

/// Commands for working on Warpsmith. Each installs the tools that it needs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build `warpsmith` for release and run it. Without arguments it runs the demo.
    #[command(disable_help_flag = true)]
    Run {
        /// Passed to `warpsmith`.
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Run every test: on the simulator, and on the GPU if there is one.
    Test {
        /// Passed to `cargo test`.
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Check formatting, clippy for the host and the GPU, and the documentation.
    Lint,
    /// Gather the binary, tests and benchmarks for a GPU machine that has no Rust.
    Bundle,
    /// Make the .crate files in target/package, with the kernels' PTX inside.
    Package,
    /// Install from git and from the packages, depend on the library, and run each result.
    CheckInstalls,
    /// Only install the kernel toolchain and ptxas.
    Setup,
}

fn main() -> ExitCode {
    perform(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn perform(task: Task) -> Result<ExitCode> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new(".")));
    let toolchain = setup::kernel_toolchain(&shell)?;
    match task {
        Task::Run { arguments } => {
            return hand_over(&["run", "--release", "--package=warpsmith", "--"], &arguments);
        }
        Task::Test { arguments } => {
            setup::ptxas(&shell)?;
            return hand_over(&["test", "--workspace", "--no-fail-fast"], &arguments);
        }
        Task::Lint => lint::all(&shell, &toolchain)?,
        Task::Bundle => bundle::gather(&shell)?,
        Task::Package => drop(package::make(&shell)?),
        Task::CheckInstalls => installs::check(&shell)?,
        Task::Setup => setup::ptxas(&shell)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs cargo in the user's folder and with their standard input, and passes on its exit code.
fn hand_over(command: &[&str], arguments: &[OsString]) -> Result<ExitCode> {
    let status = Command::new(CARGO).args(command).args(arguments).status()?;
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}
