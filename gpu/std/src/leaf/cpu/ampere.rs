//! Models of `cp.async`, `ldmatrix` and `mma.sync`. A copy lands at once.

use super::{
    memory::shared_pointer,
    tensor_core::{Factor, dot_add},
    warp::{gather, lane, sync},
};
use crate::NarrowFloat;
use core::array::from_fn;

const WARP: u32 = u32::MAX;

#[track_caller]
pub unsafe fn copy_async<const BYTES: usize>(target: u32, source: *const u8, valid: u32) {
    let aligned = (target as usize | source.addr()).is_multiple_of(BYTES);
    assert!(aligned, "a copy of {BYTES} bytes from {source:p} to {target} is misaligned");
    let target = shared_pointer::<u8>(target);
    // SAFETY: passed on to the caller.
    unsafe {
        target.write_bytes(0, BYTES);
        target.copy_from(source, valid as usize);
    }
}

pub fn commit_copies() {}

pub fn wait_for_copies<const PENDING: usize>() {}

/// The calling lane's group of four, and its place in that group.
pub(super) fn group_and_place() -> (usize, usize) {
    (lane() as usize / 4, lane() as usize % 4)
}

#[track_caller]
pub unsafe fn load_tiles<const TRANSPOSED: bool>(row: u32) -> [u32; 4] {
    assert!(row.is_multiple_of(16), "shared address {row} is not aligned to 16 bytes");
    let (rows, (g, q)) = (gather(WARP, row), group_and_place());
    let tiles = from_fn(|tile| {
        let [low, high] = [2 * q, 2 * q + 1].map(|column| {
            let (row, column) = if TRANSPOSED { (column, g) } else { (g, column) };
            // SAFETY: inside a row that the caller vouches for.
            u32::from(unsafe {
                shared_pointer::<u16>(rows[8 * tile + row] + 2 * column as u32).read()
            })
        });
        low | high << 16
    });
    sync(WARP);
    tiles
}

#[track_caller]
pub unsafe fn multiply<T: NarrowFloat>(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    let (a, b) = (a.map(|word| gather(WARP, word)), b.map(|word| gather(WARP, word)));
    let (g, q) = group_and_place();
    let factor = |lanes: &[u32; 32], line: usize, k: usize| {
        Factor::decode::<T>((lanes[4 * line + k % 8 / 2] >> (k % 2 * 16)) as u16)
    };
    for (index, sum) in sums.iter_mut().enumerate() {
        let row = from_fn(|k| factor(&a[index / 2 + 2 * (k / 8)], g, k));
        let column = from_fn(|k| factor(&b[k / 8], 2 * q + index % 2, k));
        *sum = dot_add(*sum, &row, &column);
    }
}

#[track_caller]
pub unsafe fn multiply_f64(sums: &mut [f64; 4], a: [f64; 4], b: [f64; 2]) {
    let gather_f64 = |value: f64| -> [f64; 32] {
        let [low, high] = [0, 32].map(|shift| gather(WARP, (value.to_bits() >> shift) as u32));
        from_fn(|lane| f64::from_bits(u64::from(low[lane]) | u64::from(high[lane]) << 32))
    };
    let (a, b, (g, q)) = (a.map(gather_f64), b.map(gather_f64), group_and_place());
    for (index, sum) in sums.iter_mut().enumerate() {
        for k in 0..8 {
            let from_a = a[index / 2 + 2 * (k / 4)][4 * g + k % 4];
            *sum = from_a.mul_add(b[k / 4][4 * (2 * q + index % 2) + k % 4], *sum);
        }
    }
}
