//! A model of bulk tensor copies. A copy lands at once.

use super::hopper::{cluster_rank, count};
use crate::hopper::tma::{ROW_BYTES, RawTensorMap, swizzle};
use warpsmith_abi::TensorLayout;
use warpsmith_sim::shared;

impl RawTensorMap {
    /// The map that the simulator understands.
    pub fn simulated(layout: TensorLayout) -> Self {
        const { assert!(size_of::<TensorLayout>() <= size_of::<Self>()) };
        let mut map = Self([0; 16]);
        let [columns, rows] = layout.box_extent.map(u64::from);
        let head = [layout.address, layout.element_bytes.into(), columns, rows];
        let words = head.into_iter().chain(layout.extent).chain(layout.pitch);
        map.0.iter_mut().zip(words).for_each(|(slot, word)| *slot = word);
        map
    }

    /// Calls `copy` with each element's place in block `rank` and, if it is inside the array, in
    /// global memory, and its size. Returns the bytes in the box.
    #[track_caller]
    fn for_each_element(
        &self,
        position: [i32; 3],
        rank: u32,
        address: u32,
        copy: impl Fn(*mut u8, Option<*mut u8>, usize),
    ) -> i32 {
        let [start, size, columns, rows, width, height, matrices, row_pitch, matrix_pitch, ..] =
            self.0;
        let [x, y, z] = position.map(|coordinate| i64::from(coordinate) as u64);
        assert!(address.is_multiple_of(8 * ROW_BYTES), "a box at {address} is not aligned to 1024");
        assert!(
            x.wrapping_mul(size).is_multiple_of(16),
            "a box at column {x} is not aligned to 16 bytes"
        );
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let local = address + row as u32 * ROW_BYTES + (column * size) as u32;
            let (x, y) = (x.wrapping_add(column), y.wrapping_add(row));
            let global = (x < width && y < height && z < matrices)
                .then(|| (start + x * size + y * row_pitch + z * matrix_pitch) as usize)
                .map(core::ptr::with_exposed_provenance_mut);
            copy(shared::pointer_to(rank, swizzle(local)), global, size as usize);
        }
        (rows * columns * size) as i32
    }
}

pub fn prefetch(_: &RawTensorMap) {}

#[track_caller]
pub unsafe fn load(map: &RawTensorMap, position: [i32; 3], target: u32, barrier: u32) {
    // SAFETY: passed on to the caller.
    unsafe { multicast(map, position, target, barrier, 1 << cluster_rank()) }
}

#[track_caller]
pub unsafe fn multicast(
    map: &RawTensorMap,
    position: [i32; 3],
    target: u32,
    barrier: u32,
    blocks: u16,
) {
    for rank in (0..u16::BITS).filter(|rank| blocks >> rank & 1 == 1) {
        // SAFETY: the map describes a live array, and the caller vouches for the shared memory.
        unsafe {
            let bytes =
                map.for_each_element(position, rank, target, |local, global, size| match global {
                    Some(global) => local.copy_from(global, size),
                    None => local.write_bytes(0, size),
                });
            count(rank, barrier, 0, -bytes);
        }
    }
}

#[track_caller]
pub unsafe fn store(map: &RawTensorMap, position: [i32; 3], source: u32) {
    map.for_each_element(position, cluster_rank(), source, |local, global, size| {
        if let Some(global) = global {
            // SAFETY: the caller vouches for both sides.
            unsafe { global.copy_from(local, size) };
        }
    });
}

pub fn fence_shared_writes() {}

pub fn commit_stores() {}

pub fn wait_for_store_reads<const PENDING: usize>() {}
