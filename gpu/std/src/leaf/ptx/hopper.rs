//! Clusters, `mbarrier`, `stmatrix` and overlap between kernels.

use core::arch::asm;

#[inline(always)]
pub fn cluster_rank() -> u32 {
    let rank;
    // SAFETY: reads a special register.
    unsafe {
        asm!("mov.u32 {}, %cluster_ctarank;", out(reg32) rank, options(pure, nomem, nostack))
    };
    rank
}

#[inline(always)]
pub fn sync_cluster() {
    // SAFETY: without `.aligned`, both are defined even where a warp has diverged.
    unsafe {
        asm!("barrier.cluster.arrive;", options(nostack));
        asm!("barrier.cluster.wait;", options(nostack));
    }
}

#[inline(always)]
pub fn release_next_kernel() {
    // SAFETY: the next kernel still has to wait before it reads this one's results.
    unsafe { asm!("griddepcontrol.launch_dependents;", options(nostack)) }
}

#[inline(always)]
pub fn wait_for_previous_kernel() {
    // SAFETY: only waits.
    unsafe { asm!("griddepcontrol.wait;", options(nostack)) }
}

#[inline(always)]
pub unsafe fn store_tiles(row: u32, tiles: [u32; 4]) {
    // SAFETY: passed on to the caller.
    unsafe {
        asm!(
            "stmatrix.sync.aligned.m8n8.x4.shared.b16 [{}], {{{}, {}, {}, {}}};",
            in(reg32) row,
            in(reg32) tiles[0],
            in(reg32) tiles[1],
            in(reg32) tiles[2],
            in(reg32) tiles[3],
            options(nostack),
        );
    }
}

#[inline(always)]
pub unsafe fn barrier_init(barrier: u32, arrivals: u32) {
    // SAFETY: passed on to the caller.
    unsafe {
        asm!("mbarrier.init.shared::cta.b64 [{}], {};", in(reg32) barrier, in(reg32) arrivals, options(nostack))
    }
}

#[inline(always)]
pub fn publish_barriers() {
    // SAFETY: a fence only orders.
    unsafe { asm!("fence.mbarrier_init.release.cluster;", options(nostack)) }
}

#[inline(always)]
pub unsafe fn barrier_arrive(barrier: u32) {
    // SAFETY: passed on to the caller.
    unsafe { asm!("mbarrier.arrive.shared::cta.b64 _, [{}];", in(reg32) barrier, options(nostack)) }
}

#[inline(always)]
pub unsafe fn barrier_arrive_expecting(barrier: u32, bytes: u32) {
    // SAFETY: passed on to the caller.
    unsafe {
        asm!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", in(reg32) barrier, in(reg32) bytes, options(nostack));
    }
}

#[inline(always)]
pub unsafe fn barrier_arrive_in_block(barrier: u32, rank: u32) {
    let remote: u32;
    // SAFETY: passed on to the caller.
    unsafe {
        asm!("mapa.shared::cluster.u32 {}, {}, {};", out(reg32) remote, in(reg32) barrier, in(reg32) rank,
            options(pure, nomem, nostack));
        asm!("mbarrier.arrive.shared::cluster.b64 _, [{}];", in(reg32) remote, options(nostack));
    }
}

#[inline(always)]
pub unsafe fn barrier_wait(barrier: u32, parity: u32) {
    let mut ended = 0_u32;
    // The instruction gives up after a while.
    while ended == 0 {
        // SAFETY: passed on to the caller.
        unsafe {
            asm!(
                "{{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [{}], {}; selp.b32 {}, 1, 0, p; }}",
                in(reg32) barrier,
                in(reg32) parity,
                out(reg32) ended,
                options(nostack),
            );
        }
    }
}
