//! The options that turn on the simulator's checks.

use warpsmith::Options;

#[derive(clap::Args)]
pub struct Checks {}

impl Checks {
    pub fn apply(&self, options: Options) -> anyhow::Result<Options> {
        Ok(options)
    }
}
