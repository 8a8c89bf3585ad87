//! `warpsmith info`.

use anyhow::Result;
use std::io::{Write, stdout};
use warpsmith::{Device, Error, Info, Options};

pub fn run(options: Options) -> Result<()> {
    let device = Device::open(options)?;
    let (info, mut out) = (device.info(), stdout());
    writeln!(out, "warpsmith {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "device: {info}")?;
    writeln!(out, "kernels: {}", device.arch())?;
    writeln!(out, "shared memory per block: {} KiB", info.shared_bytes / 1024)?;
    match Info::gpus() {
        Ok(gpus) => {
            for (number, gpu) in gpus.iter().enumerate() {
                writeln!(out, "GPU {number}: {gpu}")?;
            }
        }
        Err(reason @ (Error::NoDriver { .. } | Error::NoGpu)) => {
            writeln!(out, "GPUs: none, because {reason}")?;
        }
        Err(error) => writeln!(out, "GPUs: unknown, because {error}")?,
    }
    Ok(())
}
