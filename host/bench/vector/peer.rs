//! The calls into cuBLAS, CUB and Thrust that the vector operations are compared with.

use super::contest::Inputs;
use crate::bench::{Blas, Rig, Sample, cub::Function};
use anyhow::{Result, bail};
use cudarc::cublas::sys::{self, cudaDataType};
use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// A function of `peers.cu`.
    Cub(&'static str),
    /// Likewise.
    Thrust(&'static str),
    Dot,
    Norm,
    /// Finds the largest magnitude, which takes the same work as the largest value.
    Iamax,
}

pub enum Opened<'rig> {
    Cub(Function<'rig>),
    Blas { blas: &'rig Blas, peer: Peer, to_host: bool },
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cub(_) => "CUB",
            Self::Thrust(_) => "Thrust",
            Self::Dot | Self::Norm | Self::Iamax => "cuBLAS",
        }
    }

    pub fn returns_to_host(self) -> bool {
        !matches!(self, Self::Cub(_) | Self::Thrust(_))
    }

    /// Whether its output has the meaning and type of ours. cuBLAS returns 16-bit sums as such.
    pub fn is_comparable<T>(self) -> bool {
        self != Self::Iamax && (size_of::<T>() > 2 || !self.returns_to_host())
    }

    /// `None` if it is missing. With `to_host`, cuBLAS writes its result to the host.
    pub fn open<T: Sample>(self, rig: &Rig, to_host: bool) -> Result<Option<Opened<'_>>> {
        match self {
            Self::Cub(name) | Self::Thrust(name) => {
                rig.cub(T::NAME).map(|cub| cub.function(name).map(Opened::Cub)).transpose()
            }
            peer => Ok(rig.blas().map(|blas| Opened::Blas { blas, peer, to_host })),
        }
    }
}

impl Opened<'_> {
    /// # Safety
    /// `out` has room for the output, and it and the inputs outlive the work.
    pub unsafe fn run<T: Sample>(&self, inputs: &Inputs<T>, out: *mut c_void) -> Result<()> {
        let [x, y] = [0, 1].map(|which| inputs.view(which).as_ptr().cast::<c_void>());
        let (layout, len) = (inputs.layout, i32::try_from(inputs.layout.len())?);
        let (blas, peer, to_host) = match self {
            Self::Cub(function) => {
                // SAFETY: passed on to the caller.
                return unsafe { function.queue([x, y], out, [layout.rows, layout.columns]) };
            }
            Self::Blas { blas, peer, to_host } => (blas, peer, to_host),
        };
        let (element, sum) = match T::NAME {
            "f16" => (cudaDataType::CUDA_R_16F, cudaDataType::CUDA_R_32F),
            "bf16" => (cudaDataType::CUDA_R_16BF, cudaDataType::CUDA_R_32F),
            "f32" => (cudaDataType::CUDA_R_32F, cudaDataType::CUDA_R_32F),
            "f64" => (cudaDataType::CUDA_R_64F, cudaDataType::CUDA_R_64F),
            other => bail!("cuBLAS has no {other}"),
        };
        let handle = blas.handle;
        let call = || {
            // SAFETY: passed on to the caller.
            Ok(unsafe {
                match peer {
                    Peer::Dot => sys::cublasDotEx(
                        handle, len, x, element, 1, y, element, 1, out, element, sum,
                    ),
                    Peer::Norm => sys::cublasNrm2Ex(handle, len, x, element, 1, out, element, sum),
                    _ => sys::cublasIamaxEx(handle, len, x, element, 1, out.cast()),
                }
            }
            .result()?)
        };
        if *to_host { call() } else { blas.with_device_scalars(call) }
    }
}
