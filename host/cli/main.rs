//! The `warpsmith` command line.

#[macro_use]
mod dtype;

mod bench;
mod checks;
mod demo;
mod info;
mod input;
mod matmul;
mod output;
mod progress;
mod project;
mod reduce;
mod vector;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::{
    io::{Write, stdout},
    process::ExitCode,
};
use warpsmith::{Arch, Choice, Options};

/// GPU kernels in plain Rust. Without a command, it runs the demo.
///
/// An input is a .npy file, or an array in a .npz or safetensors file as FILE:NAME. Results go to
/// stdout and all else to stderr. The exit code is 1 for bad input or a device error, and 2 for
/// bad usage.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// `auto`, `cpu` for the simulator, or a GPU's number.
    #[arg(long, global = true, help_heading = "Device", default_value = "auto")]
    #[arg(env = "WARPSMITH_DEVICE")]
    device: Choice,
    /// Use no PTX variant newer than this, such as `sm_80`.
    #[arg(long, global = true, help_heading = "Device", env = "WARPSMITH_ARCH")]
    arch: Option<Arch>,
    #[command(flatten, next_help_heading = "Device")]
    checks: checks::Checks,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run fill, dot, reduce and matmul, each verified and timed.
    Demo,
    /// Describe the chosen device, and list the GPUs.
    Info,
    Fill(vector::Fill),
    Dot(vector::Dot),
    Norm(reduce::Norm),
    Reduce(reduce::Reduce),
    Scan(vector::Scan),
    Matmul(matmul::Matmul),
    Bench(bench::Bench),
    #[command(flatten)]
    Project(project::Command),
    /// Print a completion script for a shell.
    Completions {
        /// The shell that will read it.
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    sigpipe::reset();
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(arguments: Arguments) -> Result<()> {
    let options = Options { device: arguments.device, arch: arguments.arch, ..Options::default() };
    let options = arguments.checks.apply(options)?;
    match arguments.command.unwrap_or(Command::Demo) {
        Command::Demo => demo::run(options),
        Command::Info => info::run(options),
        Command::Fill(fill) => fill.run(options),
        Command::Dot(dot) => dot.run(options),
        Command::Norm(norm) => norm.run(options),
        Command::Reduce(reduce) => reduce.run(options),
        Command::Scan(scan) => scan.run(options),
        Command::Matmul(matmul) => matmul.run(options),
        Command::Bench(bench) => bench.run(options),
        Command::Project(command) => command.run(options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "warpsmith", &mut script);
            Ok(stdout().write_all(&script)?)
        }
    }
}
