//! Copies 16-bit operands whose start or pitch is not aligned as tensor-core kernels need.

use super::{Operand, job::load_clipped};
use warpsmith_std::{memory, prelude::*};

/// Elements that a thread moves at a time. A copy's pitch is a multiple of it.
pub const RUN: usize = 8;

/// An operand and the place of its copy, which has the same contiguous axis.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Transfer {
    /// The operand.
    pub source: Operand,
    /// The copy's first element. Rows follow each other, then planes, then matrices.
    pub target: *mut u8,
    /// The copy's pitch.
    pub pitch: usize,
    /// K.
    pub depth: u32,
    /// The number of matrices, which is zero if nothing is to be copied.
    pub matrices: u32,
}

super::raw_param!(Transfer);

impl Transfer {
    /// The length of the contiguous axis and of the other.
    #[inline(always)]
    pub fn extent(&self) -> [u32; 2] {
        self.source.axes([self.source.lines, self.depth])
    }

    /// The number of runs in all matrices.
    #[inline(always)]
    pub fn runs(&self) -> usize {
        let [inner, outer] = self.extent();
        (inner as usize).div_ceil(RUN) * outer as usize * self.matrices as usize
    }

    /// Run `index`, padded with zeros, and its offset in the first plane of a copy with `planes`.
    ///
    /// # Safety
    /// The source is a live operand of `T`, and `index` is below [`Self::runs`].
    #[inline(always)]
    pub(super) unsafe fn load<T: Copy>(
        &self,
        index: usize,
        planes: usize,
        zero: T,
    ) -> ([T; RUN], usize) {
        let [inner, outer] = self.extent().map(|side| side.max(1) as usize);
        let (line, column) = (index / inner.div_ceil(RUN), index % inner.div_ceil(RUN) * RUN);
        let (matrix, row) = if line < outer { (0, line) } else { (line / outer, line % outer) };
        let [line, k] = self.source.axes([column as u32, row as u32]);
        let (source, valid) = (self.source.at(matrix as u32, line, k), (inner - column) as u32);
        // SAFETY: the row has `valid` elements from there on.
        let run = unsafe { load_clipped(source, valid, self.source.has_packs::<T>(RUN), zero) };
        (run, (matrix * planes * outer + row) * self.pitch + column)
    }

    /// Shows each run to one thread of the grid, with its offset as [`Self::load`] gives it.
    /// `rank` numbers those threads.
    ///
    /// # Safety
    /// The source is a live operand of `T`.
    #[inline(always)]
    pub(super) unsafe fn for_each_run<T: Copy>(
        &self,
        rank: usize,
        planes: usize,
        zero: T,
        mut visit: impl FnMut([T; RUN], usize),
    ) {
        let (runs, stride) = (self.runs(), thread::global_count());
        let mut index = rank;
        while index < runs {
            // SAFETY: both indices are in range.
            let (first, second) = unsafe {
                (
                    self.load(index, planes, zero),
                    (index + stride < runs).then(|| self.load(index + stride, planes, zero)),
                )
            };
            visit(first.0, first.1);
            if let Some((run, offset)) = second {
                visit(run, offset);
            }
            index += 2 * stride;
        }
    }
}

/// Copies two operands of 16-bit elements.
///
/// # Safety
/// The sources are live, and the targets are aligned to 16 bytes and have room for their copies.
#[inline(always)]
pub unsafe fn repack(a: &Transfer, b: &Transfer) {
    super::join_stream();
    let copy = |transfer: &Transfer, rank| {
        // SAFETY: each run goes to its own aligned place, inside the padded pitch.
        unsafe {
            transfer.for_each_run(rank, 1, 0_u16, |run, offset| {
                memory::store(transfer.target.cast::<u16>().add(offset), run)
            })
        }
    };
    // From opposite ends of the grid, so that small operands are copied side by side.
    copy(b, thread::global_rank());
    copy(a, thread::global_count() - 1 - thread::global_rank());
}
