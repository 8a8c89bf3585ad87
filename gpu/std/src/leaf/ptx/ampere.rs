//! `cp.async`, `ldmatrix` and `mma.sync`.

use crate::NarrowFloat;
use core::arch::asm;

#[inline(always)]
pub unsafe fn copy_async<const BYTES: usize>(target: u32, source: *const u8, valid: u32) {
    macro_rules! copy {
        ($cache:literal) => {
            // SAFETY: passed on to the caller. A global address equals its generic one.
            unsafe {
                asm!(concat!("cp.async.", $cache, ".shared.global [{}], [{}], {bytes}, {};"),
                    in(reg32) target, in(reg64) source, in(reg32) valid, bytes = const BYTES, options(nostack))
            }
        };
    }
    // Only whole 16-byte copies can bypass L1.
    if const { BYTES == 16 } { copy!("cg") } else { copy!("ca") }
}

#[inline(always)]
pub fn commit_copies() {
    // SAFETY: only groups copies.
    unsafe { asm!("cp.async.commit_group;", options(nostack)) }
}

#[inline(always)]
pub fn wait_for_copies<const PENDING: usize>() {
    // SAFETY: only waits.
    unsafe { asm!("cp.async.wait_group {};", const PENDING, options(nostack)) }
}

#[inline(always)]
pub unsafe fn load_tiles<const TRANSPOSED: bool>(row: u32) -> [u32; 4] {
    let mut tiles = [0; 4];
    macro_rules! load {
        ($transpose:literal) => {
            // SAFETY: passed on to the caller.
            unsafe {
                asm!(concat!("ldmatrix.sync.aligned.m8n8.x4", $transpose, ".shared.b16 {{{}, {}, {}, {}}}, [{}];"),
                    out(reg32) tiles[0], out(reg32) tiles[1], out(reg32) tiles[2], out(reg32) tiles[3],
                    in(reg32) row, options(nostack, readonly))
            }
        };
    }
    if TRANSPOSED {
        load!(".trans")
    } else {
        load!("")
    }
    tiles
}

macro_rules! multiply {
    ($shape_and_types:literal, $class:ident, $sums:ident, $a:ident, $b:ident) => {
        // SAFETY: the caller brings the whole warp.
        unsafe {
            asm!(
                concat!("mma.sync.aligned.", $shape_and_types,
                    " {{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};"),
                inout($class) $sums[0], inout($class) $sums[1], inout($class) $sums[2], inout($class) $sums[3],
                in($class) $a[0], in($class) $a[1], in($class) $a[2], in($class) $a[3],
                in($class) $b[0], in($class) $b[1],
                options(nostack, nomem),
            )
        }
    };
}

#[inline(always)]
pub unsafe fn multiply<T: NarrowFloat>(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    if T::IS_BF16 {
        multiply!("m16n8k16.row.col.f32.bf16.bf16.f32", reg32, sums, a, b);
    } else {
        multiply!("m16n8k16.row.col.f32.f16.f16.f32", reg32, sums, a, b);
    }
}

#[inline(always)]
pub unsafe fn multiply_f64(sums: &mut [f64; 4], a: [f64; 4], b: [f64; 2]) {
    multiply!("m16n8k8.row.col.f64.f64.f64.f64", reg64, sums, a, b);
}
