//! Waiting.

use core::arch::asm;

#[inline(always)]
pub fn sleep(nanoseconds: u32) {
    // SAFETY: only delays the thread.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nostack, nomem)) }
}
