//! Tensor-core multiplies.

use super::rank;
use warpsmith_std::{
    ampere,
    hopper::{tma, wgmma},
    prelude::*,
};

const TILE_BYTES: usize = 64 * tma::ROW_BYTES as usize;

/// A tile of zeros that the tensor cores may read.
fn tile() -> (Shared<u32>, wgmma::Operand<bf16, true>) {
    let tile = shared::dynamic::<u32>();
    (rank()..tile.len()).step_by(128).for_each(|index| tile.set(index, 0));
    tma::fence_shared_writes();
    thread::sync_threads();
    (tile, wgmma::Operand::new(shared::address_of(tile.as_ptr()), 0))
}

#[kernel(block = 32, arch = Sm80)]
pub unsafe fn multiply_by_half_a_warp(bug: bool, y: &mut Sink<f32>) {
    let mut sums = [0.0; 4];
    if rank() < 16 || !bug {
        unsafe { ampere::multiply::<f16>(&mut sums, [thread::rank(); 4], [1; 2]) }; // blamed
    }
    y.set(rank(), sums[0]);
}

#[kernel(block = 128, arch = Sm90a, shared_bytes = TILE_BYTES)]
pub unsafe fn accumulator_read_early(bug: bool, y: &mut Sink<f32>) {
    let ((_, operand), mut sums) = (tile(), [0.0; 4]);
    unsafe {
        wgmma::fence();
        wgmma::multiply(&mut sums, operand, operand, false); // blamed
        wgmma::commit();
        if bug {
            y.set(rank(), sums[0] + 1.0); // blamed
        }
        wgmma::wait::<0>();
    }
    wgmma::settle(&mut sums);
    y.set(rank(), sums[0] + 1.0);
}

#[kernel(block = 128, arch = Sm90a, shared_bytes = TILE_BYTES)]
pub unsafe fn operand_overwritten(bug: bool, y: &mut Sink<f32>) {
    let ((tile, operand), mut sums) = (tile(), [0.0; 4]);
    unsafe {
        wgmma::fence();
        wgmma::multiply(&mut sums, operand, operand, false); // blamed
        wgmma::commit();
        if !bug {
            wgmma::wait::<0>();
        }
        thread::sync_threads();
        tile.set(rank(), 1); // blamed
        wgmma::wait::<0>();
    }
    wgmma::settle(&mut sums);
    y.set(rank(), sums[0]);
}

#[kernel(block = 128, arch = Sm90a, shared_bytes = TILE_BYTES)]
pub unsafe fn accumulators_not_fenced(bug: bool, y: &mut Sink<f32>) {
    let ((_, operand), mut sums) = (tile(), [rank() as f32; 4]);
    unsafe {
        if !bug {
            wgmma::fence();
        }
        wgmma::multiply(&mut sums, operand, operand, true); // blamed
        wgmma::commit();
        wgmma::wait::<0>();
    }
    wgmma::settle(&mut sums);
    y.set(rank(), sums[0]);
}
