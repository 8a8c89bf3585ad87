//! The `warpsmith` command line.

mod bench;
mod checks;
mod project;

use clap::{Parser, Subcommand};
use warpsmith::{Arch, Choice, Options};

/// GPU kernels in plain Rust.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// `auto`, `cpu` for the simulator, or a GPU's number.
    #[arg(long, global = true, default_value = "auto", env = "WARPSMITH_DEVICE")]
    device: Choice,
    /// Use no PTX variant newer than this, such as `sm_80`.
    #[arg(long, global = true, env = "WARPSMITH_ARCH")]
    arch: Option<Arch>,
    #[command(flatten)]
    checks: checks::Checks,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Bench(bench::Bench),
    #[command(flatten)]
    Project(project::Command),
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let options = Options { device: arguments.device, arch: arguments.arch, ..Options::default() };
    let options = arguments.checks.apply(options)?;
    match arguments.command {
        Command::Bench(bench) => bench.run(options),
        Command::Project(command) => command.run(options),
    }
}
