//! A real GPU's primary context.

use crate::{
    Error, Info, Result,
    driver::{self, Checked},
};
use cust::{
    context::{Context, CurrentContext},
    device::{Device, DeviceAttribute},
};

/// Keeps the context alive. cust's resources do not, so each of ours holds on to this.
pub struct Gpu(Context);

impl Gpu {
    pub fn count() -> Result<u32> {
        driver::init()?;
        match Device::num_devices().checked()? {
            0 => Err(Error::NoGpu),
            count => Ok(count),
        }
    }

    pub fn describe(number: u32) -> Result<Info> {
        let device = Self::device(number)?;
        let attribute = |which| device.get_attribute(which).checked().map(|value| value as u32);
        let version = cust::CudaApiVersion::get().checked()?;
        Ok(Info {
            number: Some(number),
            name: device.name().checked()?,
            capability: 10 * attribute(DeviceAttribute::ComputeCapabilityMajor)?
                + attribute(DeviceAttribute::ComputeCapabilityMinor)?,
            multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?,
            shared_bytes: Self::shared_bytes(device)?,
            memory_bytes: Some(device.total_memory().checked()?),
            driver_version: Some((1000 * version.major() + 10 * version.minor()) as u32),
        })
    }

    pub fn open(number: u32) -> Result<Self> {
        Context::new(Self::device(number)?).checked().map(Self)
    }

    /// Makes the context current on this thread, which every driver call needs.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        // Asking takes a third as long as setting.
        if driver::current_context() == self.0.as_raw().addr() {
            return Ok(());
        }
        CurrentContext::set_current(&self.0).checked()
    }

    fn device(number: u32) -> Result<Device> {
        let count = Self::count()?;
        if number >= count {
            return Err(Error::NoSuchGpu { number, count });
        }
        Device::get_device(number).checked()
    }

    fn shared_bytes(device: Device) -> Result<usize> {
        const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
        let mut bytes = 0;
        // SAFETY: the driver writes one integer. cust's enum lacks this attribute.
        unsafe {
            driver::symbols::cuDeviceGetAttribute(
                &raw mut bytes,
                MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                device.as_raw(),
            )
        }
        .checked()?;
        Ok(bytes as usize)
    }
}
