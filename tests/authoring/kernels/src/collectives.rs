//! Kernels in which threads work together.

use warpsmith_std::prelude::*;

/// The map `x -> a x + b`. Composing maps is associative and does not commute.
pub type Affine = [u32; 2];
pub const IDENTITY: Affine = [1, 0];

pub fn compose([a, b]: Affine, [c, d]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[kernel]
pub fn combine(input: &[Affine], out: &mut Out<[Affine; 9]>) {
    let own = input[thread::global_rank()];
    let scan = block::scan(own, IDENTITY, compose);
    let results = [
        warp::inclusive_scan(own, compose),
        warp::exclusive_scan(own, IDENTITY, compose),
        warp::reduce(own, compose),
        warp::broadcast(own, warp::lane_count() - 1),
        scan.inclusive,
        scan.exclusive,
        scan.total,
        block::reduce(own, compose),
        block::broadcast(own, thread::count() - 1),
    ];
    if let Some((_, out)) = out.element() {
        *out = results;
    }
}

#[kernel(block = 256)]
pub fn histogram(bytes: &[u8], counts: &[Atomic<u32>]) {
    let (own, rank) = (shared![u32; 256], thread::rank() as usize);
    own.set(rank, 0);
    thread::sync_threads();
    for &byte in bytes.iter().skip(thread::global_rank()).step_by(thread::global_count()) {
        own.fetch_add(byte.into(), 1);
    }
    thread::sync_threads();
    counts[rank].fetch_add(own.get(rank));
}

#[inline(never)]
fn scratch<const SITE: usize>() -> Shared<u32> {
    shared![u32; 32]
}

/// Writes five shared arrays, and then reads a neighbour's element of each.
#[kernel(block = 32, shared_bytes = 128)]
pub fn arrays_apart(out: &mut Out<[u32; 5]>) {
    let arrays =
        [shared![u32; 32], shared![u32; 32], scratch::<0>(), scratch::<1>(), shared::dynamic()];
    for (array, base) in arrays.iter().zip((0..).step_by(100)) {
        array.set(thread::rank() as usize, base + thread::rank());
    }
    thread::sync_threads();
    if let Some((index, out)) = out.element() {
        *out = arrays.map(|array| array.get(index ^ 1));
    }
}
