//! `warpsmith bench`.

/// Time the operations beside cuBLAS and CUB.
#[derive(clap::Args)]
pub struct Bench {}

impl Bench {
    pub fn run(self, _options: warpsmith::Options) -> anyhow::Result<()> {
        anyhow::bail!("there are no benchmark cases yet")
    }
}
