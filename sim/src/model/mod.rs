//! Models of the tensor-core instructions and the asynchronous copies that feed them.
//!
//! Data moves as soon as an instruction is issued. Asynchrony lies in the checks, for which the
//! access lasts until a wait covers it, so that a missing wait is found in every schedule.

mod arithmetic;
pub mod copy;
pub mod mbarrier;
pub mod tensor_copy;
pub mod warp_matrix;
pub mod wgmma;

pub use arithmetic::Format;

use crate::{
    Fault, FaultKind,
    thread::{Thread, fail},
};
use warpsmith_abi::Arch;

/// The bytes in a row of a swizzled box.
const ROW_BYTES: u32 = 128;

/// The 128-byte swizzle: bits 7 to 9 of an address flip bits 4 to 6.
fn swizzle(address: u32) -> u32 {
    address ^ (address >> 3 & 0x70)
}

/// Ends the launch if the GPU that it models lacks the calling instruction.
#[track_caller]
fn require(thread: &Thread, needed: Arch) {
    let arch = thread.cluster.launch.arch;
    if !arch.includes(needed) {
        let message = format!("this instruction needs {needed}, but the kernel runs as {arch}");
        let fault = Fault::new(FaultKind::Refused, message, thread.here("runs it"));
        fail(fault.help("declare the target in `#[kernel(arch = ..)]`, or branch on `arch()`"));
    }
}
