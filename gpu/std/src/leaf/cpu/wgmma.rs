//! Warpgroup multiplies, through the simulator's model.

use super::ampere::format;
use crate::NarrowFloat;
use warpsmith_sim::model::wgmma::{self, Operand};

#[track_caller]
pub unsafe fn multiply<T: NarrowFloat, const REGISTERS: usize, const A: bool, const B: bool>(
    sums: &mut [f32; REGISTERS],
    a: u64,
    b: u64,
    accumulate: bool,
) {
    let (a, b) = (Operand { descriptor: a, k_major: A }, Operand { descriptor: b, k_major: B });
    wgmma::multiply(format::<T>(), sums, a, b, accumulate);
}

#[track_caller]
pub unsafe fn fence() {
    wgmma::fence();
}

#[track_caller]
pub unsafe fn commit() {
    wgmma::commit();
}

#[track_caller]
pub unsafe fn wait<const PENDING: usize>() {
    wgmma::wait(PENDING as u32);
}

pub fn settle<const REGISTERS: usize>(sums: &mut [f32; REGISTERS]) {
    wgmma::settle(sums);
}

pub unsafe fn shrink_registers<const COUNT: u32>() {}

pub unsafe fn grow_registers<const COUNT: u32>() {}
