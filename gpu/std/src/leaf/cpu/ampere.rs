//! `cp.async`, `ldmatrix` and `mma.sync`, through the simulator's models.

use crate::NarrowFloat;
use warpsmith_sim::model::{Format, copy, warp_matrix};

pub use copy::commit as commit_copies;

pub(super) fn format<T: NarrowFloat>() -> Format {
    if T::IS_BF16 { Format::Bf16 } else { Format::F16 }
}

#[track_caller]
pub unsafe fn copy_async<const BYTES: usize>(target: u32, source: *const u8, valid: u32) {
    // SAFETY: passed on to the caller.
    unsafe { copy::start(target, source, BYTES, valid as usize) }
}

#[track_caller]
pub fn wait_for_copies<const PENDING: usize>() {
    copy::wait(PENDING as u32);
}

#[track_caller]
pub unsafe fn load_tiles<const TRANSPOSED: bool>(row: u32) -> [u32; 4] {
    warp_matrix::load_tiles(row, TRANSPOSED)
}

#[track_caller]
pub unsafe fn multiply<T: NarrowFloat>(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    *sums = warp_matrix::multiply(format::<T>(), *sums, a, b);
}

#[track_caller]
pub unsafe fn multiply_f64(sums: &mut [f64; 4], a: [f64; 4], b: [f64; 2]) {
    *sums = warp_matrix::multiply_f64(*sums, a, b);
}
