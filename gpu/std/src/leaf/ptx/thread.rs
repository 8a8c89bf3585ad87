//! Special registers and block barriers.

use crate::{Arch, Dim3, marker};
use core::arch::asm;

/// Reads through LLVM's intrinsics, which know each register's range.
macro_rules! special_register {
    ($name:ident, $register:literal) => {
        #[inline(always)]
        pub fn $name() -> Dim3 {
            unsafe extern "C" {
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".x")]
                safe fn x() -> u32;
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".y")]
                safe fn y() -> u32;
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".z")]
                safe fn z() -> u32;
            }
            Dim3::new(x(), y(), z())
        }
    };
}

special_register!(thread_idx, "tid");
special_register!(block_idx, "ctaid");
special_register!(block_dim, "ntid");
special_register!(grid_dim, "nctaid");

#[inline(always)]
pub fn arch() -> Arch {
    // SAFETY: the builder replaces the call with the discriminant of an `Arch`.
    unsafe { core::mem::transmute(marker::__warpsmith_arch()) }
}

#[inline(always)]
pub fn barrier() {
    // SAFETY: without `.aligned`, the barrier is defined even where a warp has diverged.
    unsafe { asm!("barrier.sync 0;", options(nostack)) }
}

#[inline(always)]
pub fn barrier_count(vote: bool) -> u32 {
    let count;
    // SAFETY: as for `barrier`.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.b32 p, {vote}, 0; barrier.red.popc.u32 {count}, 0, p; }}",
            vote = in(reg32) u32::from(vote),
            count = out(reg32) count,
            options(nostack),
        );
    }
    count
}

#[inline(always)]
pub unsafe fn named_barrier(id: u32, threads: u32) {
    // SAFETY: passed on to the caller.
    unsafe { asm!("bar.sync {}, {};", in(reg32) id, in(reg32) threads, options(nostack)) }
}

#[inline(always)]
pub unsafe fn named_arrive(id: u32, threads: u32) {
    // SAFETY: passed on to the caller.
    unsafe { asm!("bar.arrive {}, {};", in(reg32) id, in(reg32) threads, options(nostack)) }
}

#[inline(always)]
pub fn trap() -> ! {
    core::intrinsics::abort()
}
