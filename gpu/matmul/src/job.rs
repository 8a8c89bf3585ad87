//! One launch's description of a product, and its division into tiles.

use super::{Output, Tiling, hopper::BOX_SIDE, planes::Survey, tuning::GROUP_ROWS};
use warpsmith_std::{
    hopper::tma::{RawTensorMap, TensorMap},
    memory,
    param::ByRef,
    prelude::*,
};

/// A or B, seen as lines along k: A's rows or B's columns. Strides count elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Operand {
    /// The first element.
    pub start: *const u8,
    /// The number of lines.
    pub lines: u32,
    /// 1 if k is the contiguous axis, and 0 if the lines are.
    pub k_major: u32,
    /// The stride along the axis that is not contiguous.
    pub pitch: usize,
    /// The stride from matrix to matrix.
    pub batch_stride: usize,
}

impl Operand {
    /// Whether k is the contiguous axis.
    #[inline(always)]
    pub fn is_k_major(&self) -> bool {
        self.k_major != 0
    }

    /// A position or size as `[contiguous, other]` instead of `[line, k]`, or the reverse.
    #[inline(always)]
    pub fn axes<N>(&self, [line, k]: [N; 2]) -> [N; 2] {
        if self.is_k_major() { [k, line] } else { [line, k] }
    }

    /// The rows of the boxes that TMA reads it in. TMA is slow to fill missing rows with zeros, so
    /// a thin operand gets boxes with none.
    #[inline(always)]
    pub fn box_rows(&self) -> u32 {
        if self.is_k_major() { self.lines.min(BOX_SIDE) } else { BOX_SIDE }
    }

    /// The address of an element, which need not exist.
    #[inline(always)]
    pub fn at<T>(&self, batch: u32, line: u32, k: u32) -> *const T {
        let [inner, outer] = self.axes([line, k]);
        let offset =
            batch as usize * self.batch_stride + outer as usize * self.pitch + inner as usize;
        self.start.cast::<T>().wrapping_add(offset)
    }

    /// Whether every run of `width` elements that starts at a multiple of `width` is a pack.
    #[inline(always)]
    pub fn has_packs<T>(&self, width: usize) -> bool {
        let bits = self.start.addr() | ((self.pitch | self.batch_stride) * size_of::<T>());
        bits.is_multiple_of(memory::pack_align::<T>(width))
    }

    /// Whether its rows start and end on 16-byte packs. A `cp.async` of less than a pack still
    /// reads a whole one, which compute-sanitizer reports at the end of a buffer.
    #[inline(always)]
    pub fn has_whole_packs(&self, depth: u32, element_bytes: usize) -> bool {
        let [inner, _] = self.axes([self.lines, depth]);
        let elements = self.pitch | self.batch_stride | inner as usize;
        (self.start.addr() | (elements * element_bytes)).is_multiple_of(memory::PACK_BYTES)
    }
}

/// Loads `W` adjacent elements, of which only the first `valid` exist and the rest become `padding`.
///
/// # Safety
/// Those elements are readable, and `source` is aligned as a pack if `aligned`.
#[inline(always)]
#[track_caller]
pub(super) unsafe fn load_clipped<T: Copy, const W: usize>(
    source: *const T,
    valid: u32,
    aligned: bool,
    padding: T,
) -> [T; W] {
    // SAFETY: only existing elements are read, and as a pack only if aligned.
    unsafe {
        if aligned && valid as usize >= W {
            return memory::load(source);
        }
        memory::array(|index| {
            if index < valid as usize {
                memory::load::<T, 1>(source.add(index))[0]
            } else {
                padding
            }
        })
    }
}

/// The argument of every matmul kernel. All sizes and counts are below 2^31.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Job {
    /// For wgmma: A and B (or their planes) in their `box_rows`, and the output in boxes of 16.
    pub maps: [RawTensorMap; 3],
    /// The operand whose lines are the output's rows.
    pub a: Operand,
    /// The operand whose lines are the output's columns.
    pub b: Operand,
    /// Where the sums go. With several splits it has a matrix for each split of each batch.
    pub output: Output,
    /// What splitting `f32` into planes found out.
    pub survey: Survey,
    /// K.
    pub depth: u32,
    /// The part of K that one split covers, a multiple of the tiling's depth.
    pub split_depth: u32,
    /// The number of splits of K.
    pub splits: u32,
    /// The number of matrices.
    pub batches: u32,
}

super::raw_param!(Job);

/// The work of one block: a rectangle of one output matrix, over a range of k.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub batch: u32,
    /// The output's matrix.
    pub matrix: u32,
    pub row: u32,
    pub column: u32,
    pub first_k: u32,
    pub depth: u32,
}

impl Job {
    /// The number of tiles, counting a cluster's as one.
    #[inline(always)]
    pub fn tile_count(&self, tiling: &Tiling) -> u32 {
        let [rows, columns] = tiling.tiles(self.a.lines, self.b.lines);
        rows * columns * self.batches * self.splits
    }

    /// The share of tile `index` that falls to block `rank` of its cluster.
    ///
    /// Tiles run down a group of rows before moving right, so that those in flight share operands in L2.
    #[inline(always)]
    pub(super) fn tile(&self, tiling: &Tiling, index: u32, rank: u32) -> Tile {
        let [rows, columns] = tiling.tiles(self.a.lines, self.b.lines);
        let (matrix, index) = divide(index, rows * columns);
        let (batch, split) = divide(matrix, self.splits);
        let group_rows = (GROUP_ROWS / (tiling.rows * tiling.cluster)).min(rows);
        let (group, index) = divide(index, group_rows * columns);
        let (column, row) = divide(index, group_rows.min(rows - group * group_rows));
        // Turning back at the end of a group reuses the columns that are still in L2.
        let column = if group % 2 == 0 { column } else { columns - 1 - column };
        let first_k = split * self.split_depth;
        Tile {
            batch,
            matrix,
            row: ((group * group_rows + row) * tiling.cluster + rank) * tiling.rows,
            column: column * tiling.columns,
            first_k,
            depth: self.split_depth.min(self.depth - first_k),
        }
    }

    #[inline(always)]
    pub(super) fn map<T: DeviceCopy>(&self, index: usize) -> &TensorMap<T> {
        // SAFETY: the host encoded the map, and only copies depend on its element size.
        unsafe { TensorMap::borrow(&self.maps[index]) }
    }
}

/// Quotient and remainder. Most are trivial for small problems, where a division's latency shows.
#[inline(always)]
fn divide(number: u32, divisor: u32) -> (u32, u32) {
    let quotient = if number < divisor { 0 } else { number / divisor.max(1) };
    (quotient, number - quotient * divisor)
}
