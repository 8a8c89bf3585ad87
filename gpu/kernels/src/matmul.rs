//! The entry points of the built-in matmul. Their loops are in `warpsmith-matmul`.

pub use warpsmith_matmul::*;

use planes::Survey;
use repack::Transfer;
use tuning::{COPY_THREADS, REPACK_THREADS, SPLIT_THREADS};
use warpsmith_std::{NarrowFloat, prelude::*};

warpsmith_matmul::matmul_kernels!(
    /// The built-in `f32` kernels.
    pub F32: f32, Identity
);
warpsmith_matmul::matmul_kernels!(
    /// The built-in `f64` kernels.
    pub F64: f64, Identity
);
warpsmith_matmul::matmul_kernels!(
    /// The built-in `f16` kernels.
    pub F16: f16, Identity
);
warpsmith_matmul::matmul_kernels!(
    /// The built-in `bf16` kernels.
    pub Bf16: bf16, Identity
);

/// Runs [`repack::repack`].
///
/// # Safety
/// As for that function.
#[kernel(arch = Sm80, block = REPACK_THREADS, min_blocks = COPY_THREADS / REPACK_THREADS)]
pub unsafe fn matmul_repack(a: &Transfer, b: &Transfer) {
    // SAFETY: passed on to the caller.
    unsafe { repack::repack(a, b) }
}

/// Runs [`planes::split`].
///
/// # Safety
/// As for that function.
#[kernel(arch = Sm90a, block = SPLIT_THREADS, min_blocks = COPY_THREADS / SPLIT_THREADS,
    instances(<bf16, 3>, <f16, 2>))]
pub unsafe fn matmul_split<P: NarrowFloat + Input<Sum = f32>, const PLANES: usize>(
    a: &Transfer,
    b: &Transfer,
    survey: &Survey,
) {
    // SAFETY: passed on to the caller.
    unsafe { planes::split::<P, PLANES>(a, b, survey) }
}
