//! `warpsmith bench`.

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    fs,
    io::{Write, stdout},
    path::PathBuf,
    time::Duration,
};
use warpsmith::{
    Device, Options,
    bench::{self, Plan, Rig},
};

/// Time the operations beside cuBLAS and CUB.
#[derive(clap::Args)]
pub struct Bench {
    /// Run only the cases whose name, such as `sum/f32/1024`, contains one of these.
    filter: Vec<String>,
    /// Sweep every type, size and layout.
    #[arg(long)]
    full: bool,
    /// Print the cases' names and run nothing.
    #[arg(long)]
    list: bool,
    /// Milliseconds of timing for each case.
    #[arg(long, value_name = "MS", default_value_t = 50)]
    time: u32,
    /// The seed of the data and of the drawn shapes. The default is a fresh one.
    #[arg(long)]
    seed: Option<u64>,
    /// Write the results as a list of {op, dtype, shape, ours_us, peer, peer_us}.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the ratio to the peer against size.
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl Bench {
    pub fn run(self, options: Options) -> Result<()> {
        let (device, seed) = (Device::open(options)?, self.seed.unwrap_or_else(rand::random));
        let mut cases =
            bench::cases(&Plan { simulated: device.is_simulator(), full: self.full, seed });
        if !self.filter.is_empty() {
            cases.retain(|case| self.filter.iter().any(|part| case.name().contains(part)));
        }
        ensure!(!cases.is_empty(), "no case's name contains any of {:?}: see --list", self.filter);
        if self.list {
            return cases.iter().try_for_each(|case| Ok(writeln!(stdout(), "{}", case.name())?));
        }

        eprintln!("timing {} ({}), with seed {seed}", device.info(), device.arch());
        let progress = ProgressBar::new(cases.len() as u64)
            .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
        progress.set_message("opening the peers; the first run compiles CUB with nvcc");
        let rig = Rig::new(device, &cases, seed)?;
        progress.suspend(|| writeln!(stdout(), "{}", bench::heading()))?;
        let (mut records, mut failures) = (Vec::new(), 0);
        for case in &cases {
            progress.set_message(case.name());
            match rig.run(case, Duration::from_millis(self.time.into())) {
                Ok(record) => {
                    progress.suspend(|| writeln!(stdout(), "{record}"))?;
                    records.push(record);
                }
                // One wrong output leaves the other cases worth running. A lost device does not.
                Err(error) if rig.device.synchronize().is_ok() => {
                    progress.suspend(|| eprintln!("{error:#}"));
                    failures += 1;
                }
                Err(error) => return Err(error),
            }
            progress.inc(1);
        }
        progress.finish_and_clear();

        if let Some(path) = &self.json {
            fs::write(path, serde_json::to_string_pretty(&records)? + "\n")
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        if let Some(path) = &self.plot {
            bench::plot(&records, &rig.device.info().name, path)
                .with_context(|| format!("cannot draw {}", path.display()))?;
        }
        ensure!(failures == 0, "{failures} of {} cases failed", cases.len());
        Ok(())
    }
}
