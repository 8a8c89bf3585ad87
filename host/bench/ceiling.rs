//! The rates that the device reaches on the easiest work, which results are a share of.

use super::{Clock, Rig, Work, case::Step};
use crate::{bf16, driver::Checked};
use anyhow::Result;
use cudarc::cublas::{result::gemm_ex, sys};
use cust::device::{Device, DeviceAttribute};

/// Each is measured when first needed.
#[derive(Default)]
pub struct Ceilings {
    bytes_per_second: Option<f64>,
    flops_per_second: Option<f64>,
}

impl Rig {
    /// The ceiling for this kind of work, in its unit per second.
    pub(super) fn ceiling(&self, work: Work) -> Result<Option<f64>> {
        let mut known = self.ceilings.borrow_mut();
        let (slot, measure): (_, fn(&Self) -> _) = match work {
            _ if self.device.is_simulator() => return Ok(None),
            Work::Bytes(_) => (&mut known.bytes_per_second, Self::memory_ceiling),
            Work::Flops(_) => (&mut known.flops_per_second, Self::tensor_ceiling),
            Work::Transfer(_) => return Ok(None),
        };
        if slot.is_none() {
            *slot = measure(self)?;
        }
        Ok(*slot)
    }

    pub(super) fn fits_in_cache(&self, work: Work) -> Result<bool> {
        let (Work::Bytes(bytes), Some(number)) = (work, self.device.info().number) else {
            return Ok(false);
        };
        let device = Device::get_device(number).checked()?;
        Ok(bytes <= device.get_attribute(DeviceAttribute::L2CacheSize).checked()? as usize)
    }

    /// The driver's `memset` of 1 GiB.
    fn memory_ceiling(&self) -> Result<Option<f64>> {
        const BYTES: usize = 1 << 30;
        let mut buffer = self.device.alloc::<u8>(BYTES)?;
        self.best_rate(BYTES, Box::new(move || Ok(self.device.set_bytes(&mut buffer, 1)?)))
    }

    /// cuBLAS's bf16 product of two 8192x8192 matrices of zeros, which draw the least power.
    fn tensor_ceiling(&self) -> Result<Option<f64>> {
        const SIDE: i32 = 8192;
        let Some(blas) = self.blas() else { return Ok(None) };
        let len = (SIDE * SIDE) as usize;
        let (zeros, mut product) = (self.device.zeros::<bf16>(len)?, self.poisoned::<bf16>(len)?);
        let (input, output) =
            (zeros.view().as_ptr().cast(), product.view_mut().as_mut_ptr().cast());
        let (dtype, scales) = (sys::cudaDataType::CUDA_R_16BF, &[1.0_f32, 0.0]);
        #[rustfmt::skip]
        // SAFETY: the buffers hold these matrices, and the timing waits for the product.
        let multiply = move || Ok(unsafe {
            gemm_ex(
                blas.handle, sys::cublasOperation_t::CUBLAS_OP_T, sys::cublasOperation_t::CUBLAS_OP_N,
                SIDE, SIDE, SIDE, (&raw const scales[0]).cast(), input, dtype, SIDE, input, dtype, SIDE,
                (&raw const scales[1]).cast(), output, dtype, SIDE,
                sys::cublasComputeType_t::CUBLAS_COMPUTE_32F, sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        }?);
        self.best_rate(2 * len * SIDE as usize, Box::new(multiply))
    }

    fn best_rate(&self, amount: usize, mut step: Step<'_>) -> Result<Option<f64>> {
        const CALLS: usize = 4;
        self.time(Clock::Host, &mut step, 1)?;
        let mut best = 0.0_f64;
        for _ in 0..3 {
            let seconds = self.time(Clock::Device, &mut step, CALLS as u64)?.as_secs_f64();
            best = best.max((amount * CALLS) as f64 / seconds);
        }
        Ok(Some(best))
    }
}
