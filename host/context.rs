//! What every resource of one device refers to: its description and, for a GPU, its context.

use crate::{Arch, Error, Result, error::cuda_version, gpu::Gpu, simulate::Simulator};
use std::{fmt, ptr};

/// A description of a GPU or of the simulator.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The driver's number for the GPU, or `None` for the simulator.
    pub number: Option<u32>,
    /// The product's name.
    pub name: String,
    /// The compute capability as `10 * major + minor`.
    pub capability: u32,
    /// The number of multiprocessors.
    pub multiprocessors: u32,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    /// The size of a GPU's memory.
    pub memory_bytes: Option<usize>,
    /// The CUDA version that a GPU's driver supports, as `1000 * major + 10 * minor`.
    pub driver_version: Option<u32>,
}

impl Info {
    /// Every GPU that the driver sees.
    pub fn gpus() -> Result<Vec<Self>> {
        (0..Gpu::count()?).map(Gpu::describe).collect()
    }

    pub(crate) fn simulator(arch: Arch) -> Self {
        Self {
            number: None,
            name: "the CPU simulator".to_owned(),
            capability: arch.capability(),
            // Fixed, so that launch shapes and results are the same on every host.
            multiprocessors: 16,
            shared_bytes: arch.shared_bytes(),
            memory_bytes: None,
            driver_version: None,
        }
    }

    /// The newest of the `offered` targets that both the GPU and its driver can run.
    pub fn best_arch(&self, offered: &[Arch]) -> Result<Arch> {
        let runnable = offered.iter().copied().filter(|arch| arch.runs_on(self.capability));
        let Some(oldest) = runnable.clone().min() else {
            let (device, capability) = (self.name.clone(), self.capability);
            return Err(Error::UnsupportedGpu { device, capability, offered: offered.to_vec() });
        };
        let version = self.driver_version.unwrap_or(u32::MAX);
        let loadable = runnable.filter(|arch| arch.driver_version() <= version);
        loadable.max().ok_or(Error::DriverTooOld { version, arch: oldest })
    }
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = (self.capability / 10, self.capability % 10);
        write!(f, "{}, compute capability {major}.{minor}", self.name)?;
        if let (Some(bytes), Some(version)) = (self.memory_bytes, self.driver_version) {
            let (count, gib) = (self.multiprocessors, bytes as f64 / f64::from(1 << 30));
            write!(f, ", {count} multiprocessors, {gib:.1} GiB, CUDA {}", cuda_version(version))?;
        }
        Ok(())
    }
}

pub(crate) struct Context {
    pub info: Info,
    /// `None` on the simulator.
    pub gpu: Option<Gpu>,
    /// The newest target that the user allows.
    pub forced_arch: Option<Arch>,
    pub simulator: Simulator,
}

impl Context {
    /// Readies this thread for driver calls, and says whether there is a driver to call.
    #[inline]
    pub fn enter(&self) -> Result<bool> {
        self.gpu.as_ref().map_or(Ok(false), |gpu| gpu.enter().map(|()| true))
    }

    pub fn choose_arch(&self, built: &[Arch]) -> Result<Arch> {
        let Some(forced) = self.forced_arch else { return self.info.best_arch(built) };
        self.info.best_arch(&[forced])?;
        let limited = Info {
            name: format!("{} forced to {forced}", self.info.name),
            capability: forced.capability(),
            ..self.info.clone()
        };
        limited.best_arch(built)
    }

    #[inline]
    pub fn check_same(&self, other: &Self) -> Result<()> {
        if ptr::eq(self, other) { Ok(()) } else { Err(Error::WrongDevice) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(capability: u32, driver_version: u32) -> Info {
        let name = "Test GPU".to_owned();
        Info {
            name,
            capability,
            driver_version: Some(driver_version),
            ..Info::simulator(Arch::Sm75)
        }
    }

    #[test]
    fn picks_the_newest_variant_that_gpu_and_driver_run() {
        let cases = [
            (75, 13000, Arch::Sm75),
            (89, 13000, Arch::Sm80),
            (90, 13000, Arch::Sm90a),
            (90, 11080, Arch::Sm80),
            (120, 13000, Arch::Sm80),
        ];
        for (capability, driver, expected) in cases {
            assert_eq!(gpu(capability, driver).best_arch(&Arch::DEFAULT).unwrap(), expected);
        }
    }

    #[test]
    fn a_misfit_names_both_sides_and_the_remedy() {
        let old_gpu = gpu(61, 13000).best_arch(&Arch::DEFAULT).unwrap_err().to_string();
        for part in ["Test GPU", "6.1", "sm_75, sm_80, sm_90a", "newer GPU"] {
            assert!(old_gpu.contains(part), "{old_gpu}");
        }
        let old_driver = gpu(80, 11000).best_arch(&Arch::DEFAULT).unwrap_err().to_string();
        for part in ["CUDA 11.0", "CUDA 11.2", "update the NVIDIA driver"] {
            assert!(old_driver.contains(part), "{old_driver}");
        }
    }
}
