//! The commands for people who write their own kernels.

mod doctor;
mod inspect;
mod new;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a project with a kernel crate, a host program, a test and a benchmark.
    New(new::New),
    /// Check the toolchain, the driver and the GPUs, and say how to fix what fails.
    Doctor,
    /// Show each kernel's parameters, registers, memory and spills, or its PTX.
    Inspect(inspect::Inspect),
}

impl Command {
    pub fn run(self, options: warpsmith::Options) -> anyhow::Result<()> {
        match self {
            Self::New(new) => new.run(),
            Self::Doctor => doctor::run(options),
            Self::Inspect(inspect) => inspect.run(options),
        }
    }
}
