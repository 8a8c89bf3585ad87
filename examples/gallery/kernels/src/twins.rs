//! Safe kernels beside their raw-pointer twins, for the benchmark of what safety costs.

use warpsmith_std::prelude::*;

/// Adds `a` times `x` to `y`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut Out<f32>) {
    for (index, y) in y.iter_mut() {
        *y += a * x[index];
    }
}

/// [`saxpy()`] as CUDA C++ has it.
///
/// # Safety
/// Both arrays have `len` elements, and the launch has one dimension and under 2^32 threads.
#[kernel]
pub unsafe fn raw_saxpy(a: f32, x: *const f32, y: *mut f32, len: usize) {
    let index = thread::index_1d() as usize;
    if index < len {
        // SAFETY: in range, and no other thread has this index.
        unsafe { *y.add(index) += a * *x.add(index) };
    }
}

/// Sums each three neighbours of `x`, which is two longer than `out`.
#[kernel(block = 256)]
pub fn stencil(x: &[f32], out: &mut Out<f32>) {
    if let Some((index, out)) = out.element() {
        let sum = x[index] + x[index + 1] + x[index + 2];
        assert!(sum.is_finite(), "the sum at {index} is {sum}");
        *out = sum;
    }
}

/// [`stencil()`] without any check.
///
/// # Safety
/// `out` has `len` elements and `x` two more, and the launch is as for [`raw_saxpy()`].
#[kernel(block = 256)]
pub unsafe fn raw_stencil(x: *const f32, out: *mut f32, len: usize) {
    let index = thread::index_1d() as usize;
    if index < len {
        // SAFETY: in range, and no other thread has this index.
        unsafe { *out.add(index) = *x.add(index) + *x.add(index + 1) + *x.add(index + 2) };
    }
}
