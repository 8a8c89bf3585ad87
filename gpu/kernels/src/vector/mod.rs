//! Kernels that pass once over whole arrays.

pub mod across;
pub mod down;
pub mod extreme;
pub mod fill;
pub mod norm;
pub mod reduce;
pub mod scan;
pub mod tuning;

use warpsmith_std::{Arch, arch, hopper};

/// Every kernel here starts with this, so that its launch can overlap the end of the one before.
#[inline(always)]
fn wait_for_inputs() {
    if arch().includes(Arch::Sm90) {
        hopper::wait_for_previous_kernel();
    }
}
