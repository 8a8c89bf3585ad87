//! `warpsmith doctor`.

use anyhow::{Result, ensure};
use std::fmt::Display;
use warpsmith::{Choice, Device, Error, Info, Options};
use warpsmith_build::{Ptxas, Toolchain};

/// Prints one line for each check, and counts the failures.
#[derive(Default)]
struct Findings {
    failures: usize,
}

impl Findings {
    fn needed(&mut self, subject: &str, outcome: Result<String, impl Display>) {
        self.failures += usize::from(outcome.is_err());
        report(subject, outcome, "FAILED");
    }
}

fn report(subject: &str, outcome: Result<String, impl Display>, if_bad: &str) {
    let (verdict, text) =
        outcome.map_or_else(|error| (if_bad, error.to_string()), |text| ("ok", text));
    println!("{verdict:<8}{subject}: {}", text.replace('\n', "\n        "));
}

/// A missing GPU or ptxas is no failure, because kernels build and run without them.
pub fn run(options: Options) -> Result<()> {
    let mut findings = Findings::default();
    let toolchain = Toolchain::find().map(|toolchain| toolchain.root().display().to_string());
    findings.needed("kernel toolchain", toolchain);
    let ptxas = Ptxas::find().map(|ptxas| ptxas.path.display().to_string());
    report("ptxas, for `warpsmith inspect`", ptxas, "absent");
    findings.needed("simulator", try_kernels(Options { device: Choice::Cpu, ..options }));

    let without_gpu = |error: Error, fix: &str| {
        report("GPU", Err(format!("{error}.\nKernels will run on the simulator. {fix}")), "absent");
    };
    match Info::gpus() {
        Err(error @ Error::NoDriver { .. }) => without_gpu(
            error,
            "To use a GPU, install NVIDIA's driver, or start a container with `--gpus all`.",
        ),
        Err(error @ Error::NoGpu) => {
            without_gpu(error, "If there is a GPU, check `nvidia-smi` and CUDA_VISIBLE_DEVICES.")
        }
        Err(error) => findings.needed("driver", Err(error)),
        Ok(gpus) => {
            for number in gpus.iter().filter_map(|gpu| gpu.number) {
                let outcome = try_kernels(Options { device: Choice::Gpu(number), ..options });
                findings.needed(&format!("GPU {number}"), outcome);
            }
        }
    }
    ensure!(findings.failures == 0, "{} of the checks failed", findings.failures);
    Ok(())
}

fn try_kernels(options: Options) -> Result<String> {
    let device = Device::open(options)?;
    let mut numbers = device.zeros::<f32>(100)?;
    device.fill(&mut numbers, 1.0, 1.0)?;
    let sum = device.sum(&numbers)?;
    ensure!(sum == 5050.0, "{} summed 1 to 100 as {sum}", device.info());
    Ok(format!("{} runs the {} kernels", device.info(), device.arch()))
}
