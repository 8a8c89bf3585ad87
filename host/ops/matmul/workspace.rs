//! A stream's scratch memory for matmul, and how a plan divides it.

use super::problem::Problem;
use crate::{Buffer, Result, Stream, View};
use warpsmith_kernels::matmul::{Operand, Tiling, Unit, tuning::Combine};

/// The size of an element in a plane or a repacked copy.
pub const COPY_BYTES: usize = 2;
/// A cache line. Each row of a copy starts at one.
pub const LINE_BYTES: usize = 128;
const REGION_ALIGN: usize = 256;
/// The most blocks that split, and so the most records of a survey.
pub const MAX_RECORDS: u32 = 384;
const RECORD_BYTES: usize = 8;

/// The bytes of each part of the workspace, in the order in which they lie.
#[derive(Clone, Copy, Debug)]
pub struct Regions {
    pub records: usize,
    /// A's and B's planes or aligned copies.
    pub copies: [usize; 2],
    pub partials: usize,
}

impl Regions {
    #[inline]
    pub fn new(problem: &Problem, tiling: &Tiling, splits: u32) -> Self {
        let is_split = tiling.planes > 1;
        let is_readable = |operand: &Operand| match (tiling.unit, problem.input_bytes) {
            (Unit::Mma, COPY_BYTES) => operand.has_whole_packs(problem.depth, COPY_BYTES),
            (Unit::Wgmma, COPY_BYTES) => problem.is_aligned(operand),
            _ => !is_split,
        };
        let copy = |operand: &Operand| {
            if is_readable(operand) {
                return 0;
            }
            // Two planes may be followed by three in the same place.
            let planes = if is_split { 3 } else { 1 };
            let [inner, outer] = operand.axes([operand.lines, problem.depth]);
            region([
                copy_pitch(inner) * COPY_BYTES,
                outer as usize,
                planes,
                problem.matrices(operand) as usize,
            ])
        };
        let [rows, columns] = problem.output.size;
        let partials = [
            partial_pitch(columns) * problem.sum_bytes,
            rows as usize,
            problem.batches as usize,
            splits as usize,
        ];
        Self {
            records: if is_split { MAX_RECORDS as usize * RECORD_BYTES } else { 0 },
            copies: [copy(&problem.a), copy(&problem.b)],
            partials: if splits > 1 { region(partials) } else { 0 },
        }
    }

    pub fn bytes(&self) -> usize {
        self.records + self.copies[0] + self.copies[1] + self.partials
    }
}

/// The product of `factors`, aligned, and capped at a size that no device has.
fn region(factors: [usize; 4]) -> usize {
    factors.into_iter().fold(1, usize::saturating_mul).min(1 << 60).next_multiple_of(REGION_ALIGN)
}

/// The elements from row to row in the copy of an operand.
pub fn copy_pitch(inner: u32) -> usize {
    (inner as usize).next_multiple_of(LINE_BYTES / COPY_BYTES)
}

/// The elements from row to row in partial sums.
pub fn partial_pitch(columns: u32) -> usize {
    (columns as usize).next_multiple_of(Combine::WIDTH)
}

/// Grows to the largest size that the stream has needed, and is reused from then on.
#[derive(Default)]
pub(crate) struct Workspace(Option<Buffer<u8>>);

impl Workspace {
    pub fn reserve(&mut self, stream: &Stream, bytes: usize) -> Result<View<'_, u8>> {
        // The old buffer goes first, so that the two never exist together.
        let buffer = match self.0.take().filter(|buffer| buffer.len() >= bytes) {
            Some(buffer) => buffer,
            None => stream.alloc(bytes)?,
        };
        Ok(self.0.insert(buffer).view())
    }
}
