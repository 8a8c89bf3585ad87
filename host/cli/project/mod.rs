//! The commands for people who write their own kernels.

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _options: warpsmith::Options) -> anyhow::Result<()> {
        match self {}
    }
}
