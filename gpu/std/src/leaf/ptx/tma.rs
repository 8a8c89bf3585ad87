//! Bulk tensor copies.

use crate::hopper::tma::RawTensorMap;
use core::arch::asm;

#[inline(always)]
pub fn prefetch(map: &RawTensorMap) {
    // SAFETY: a hint about memory that the reference keeps valid.
    unsafe { asm!("prefetch.tensormap [{}];", in(reg64) map, options(nostack, readonly)) }
}

/// Runs a copy whose operand `{map}, {position}` is spelled `@`.
macro_rules! copy {
    ($before:literal @ $after:literal, $map:ident, $position:ident, $($operands:tt)*) => {
        // SAFETY: passed on to the caller.
        unsafe {
            asm!(
                concat!("cp.async.bulk.tensor.3d.", $before, "[{map}, {{{x}, {y}, {z}}}]", $after),
                $($operands)*,
                map = in(reg64) $map,
                x = in(reg32) $position[0],
                y = in(reg32) $position[1],
                z = in(reg32) $position[2],
                options(nostack),
            )
        }
    };
}

#[inline(always)]
pub unsafe fn load(map: &RawTensorMap, position: [i32; 3], target: u32, barrier: u32) {
    copy!("shared::cluster.global.mbarrier::complete_tx::bytes [{}], " @ ", [{}];",
        map, position, in(reg32) target, in(reg32) barrier);
}

#[inline(always)]
pub unsafe fn multicast(
    map: &RawTensorMap,
    position: [i32; 3],
    target: u32,
    barrier: u32,
    blocks: u16,
) {
    copy!("shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{}], " @ ", [{}], {};",
        map, position, in(reg32) target, in(reg32) barrier, in(reg16) blocks);
}

#[inline(always)]
pub unsafe fn store(map: &RawTensorMap, position: [i32; 3], source: u32) {
    copy!("global.shared::cta.bulk_group " @ ", [{}];", map, position, in(reg32) source);
}

#[inline(always)]
pub fn fence_shared_writes() {
    // SAFETY: a fence only orders.
    unsafe { asm!("fence.proxy.async.shared::cta;", options(nostack)) }
}

#[inline(always)]
pub fn commit_stores() {
    // SAFETY: only groups copies.
    unsafe { asm!("cp.async.bulk.commit_group;", options(nostack)) }
}

#[inline(always)]
pub fn wait_for_store_reads<const PENDING: usize>() {
    // SAFETY: only waits.
    unsafe { asm!("cp.async.bulk.wait_group.read {};", const PENDING, options(nostack)) }
}
