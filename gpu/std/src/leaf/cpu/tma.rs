//! Bulk tensor copies, through the simulator's model.

use super::hopper::cluster_rank;
use crate::hopper::tma::RawTensorMap;
use warpsmith_abi::TensorLayout;
use warpsmith_sim::model::tensor_copy;

pub use tensor_copy::{commit as commit_stores, fence as fence_shared_writes};

impl RawTensorMap {
    /// The map that the simulator understands.
    pub fn simulated(layout: TensorLayout) -> Self {
        let mut map = Self([0; 16]);
        let [columns, rows] = layout.box_extent.map(u64::from);
        let head = [layout.address, layout.element_bytes.into(), columns, rows];
        let words = head.into_iter().chain(layout.extent).chain(layout.pitch);
        map.0.iter_mut().zip(words).for_each(|(slot, word)| *slot = word);
        map
    }

    fn layout(&self) -> TensorLayout {
        let [address, size, columns, rows, width, height, matrices, row_pitch, matrix_pitch, ..] =
            self.0;
        TensorLayout {
            address,
            element_bytes: size as u32,
            extent: [width, height, matrices],
            pitch: [row_pitch, matrix_pitch],
            box_extent: [columns as u32, rows as u32],
        }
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
    // SAFETY: a kernel's map describes an array that the launch borrows.
    unsafe { tensor_copy::load(&map.layout(), position, target, barrier, blocks) }
}

#[track_caller]
pub unsafe fn store(map: &RawTensorMap, position: [i32; 3], source: u32) {
    // SAFETY: as for a load, and the caller vouches that the array may be written.
    unsafe { tensor_copy::store(&map.layout(), position, source) }
}

#[track_caller]
pub fn wait_for_store_reads<const PENDING: usize>() {
    tensor_copy::wait(PENDING as u32, false);
}
