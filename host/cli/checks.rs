//! The options that turn on the simulator's checks.

use anyhow::ensure;
use warpsmith::{Choice, Options, sim::Settings};

#[derive(clap::Args)]
#[command(next_help_heading = "Simulator checks")]
pub struct Checks {
    /// Run on the simulator, and look for races, uninitialised reads and misused barriers.
    #[arg(long, global = true)]
    check: bool,
    /// Like --check, and also report uncoalesced accesses and bank conflicts.
    #[arg(long, global = true)]
    advice: bool,
    /// The seed of the order in which checked threads run.
    #[arg(long, global = true, default_value_t = 0, env = "WARPSMITH_SEED", value_name = "SEED")]
    schedule: u64,
}

impl Checks {
    pub fn apply(&self, options: Options) -> anyhow::Result<Options> {
        if !(self.check || self.advice) {
            return Ok(options);
        }
        ensure!(
            !matches!(options.device, Choice::Gpu(_)),
            "--check and --advice run on the simulator, but a GPU was chosen: pass --device cpu"
        );
        let mut simulator = Settings::checked();
        (simulator.advice, simulator.seed) = (self.advice, self.schedule);
        Ok(Options { device: Choice::Cpu, simulator, ..options })
    }
}
