//! Devices for `cargo test`: the simulator with its checks on, which needs no GPU.
//!
//! ```
//! let device = warpsmith::testing::device()?;
//! let x = device.upload(&[3.0_f32, 4.0])?;
//! assert_eq!(device.norm(&x)?, 5.0);
//! # Ok::<(), warpsmith::Error>(())
//! ```

use crate::{Choice, Device, Error, Info, Options, Result};
use std::env;
use warpsmith_sim::{Advice, Settings, Step};

/// The options of [`device`], for tests that change some.
pub fn options() -> Result<Options> {
    let variable = "WARPSMITH_SEED";
    let value = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    let seed = if value.is_empty() { Ok(0) } else { value.parse::<u64>() };
    let seed =
        seed.map_err(|reason| Error::Environment { variable, value, reason: reason.to_string() })?;
    let mut options = Options::from_env()?;
    options.simulator = Settings { seed, ..Settings::checked() };
    if options.device == Choice::Auto {
        options.device = Choice::Cpu;
    }
    Ok(options)
}

/// The checking simulator. A launch that has a bug returns an error that shows the source lines.
///
/// `WARPSMITH_SEED` picks another schedule, and `WARPSMITH_DEVICE=0` runs the test on that GPU.
pub fn device() -> Result<Device> {
    Device::open(options()?)
}

/// Runs `test` on the checking simulator, and then on the first GPU if there is one.
pub fn on_each_device(mut test: impl FnMut(&Device) -> Result<()>) -> Result<()> {
    let options = options()?;
    test(&Device::open(Options { device: Choice::Cpu, ..options })?)?;
    match Info::gpus() {
        Err(Error::NoDriver { .. } | Error::NoGpu) => Ok(()),
        gpus => {
            gpus.and_then(|_| test(&Device::open(Options { device: Choice::Gpu(0), ..options })?))
        }
    }
}

/// The slow access patterns since the last call, on a simulator with [`Settings::advice`].
pub fn take_advice(device: &Device) -> Vec<Advice> {
    device.context().simulator.take_advice()
}

/// The barriers, waits and fences that have run on a simulator with [`Settings::mutation`], each
/// with the most times that one thread passed it in one launch.
pub fn surveyed_steps(device: &Device) -> Vec<(Step, u32)> {
    device.context().simulator.surveyed_steps()
}

#[cfg(doctest)]
#[doc = include_str!("../docs/simulator.md")]
struct Manual;
