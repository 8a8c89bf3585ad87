//! Copies an operand's tile to shared memory, one step at a time.

use crate::{Operand, job::Tile};
use warpsmith_std::{
    ampere,
    hopper::tma::{ROW_BYTES, swizzle},
    memory::PACK_BYTES,
    prelude::*,
};

const PACKS_IN_ROW: u32 = ROW_BYTES / PACK_BYTES as u32;

/// The elements along each side of a square box, which is also the depth of a step.
pub const fn side<T>() -> u32 {
    ROW_BYTES / size_of::<T>() as u32
}

/// Where an element is in an operand's part of a stage, before swizzling.
#[inline(always)]
pub fn offset<T, const K_MAJOR: bool>(line: u32, k: u32) -> u32 {
    let [row, column] = if K_MAJOR {
        [line, k]
    } else {
        [line / side::<T>() * side::<T>() + k, line % side::<T>()]
    };
    row * ROW_BYTES + column * size_of::<T>() as u32
}

/// One thread's share of the copies. An operand of 16-bit elements must be aligned to 16 bytes.
pub struct Loader<T, const K_MAJOR: bool> {
    /// The thread's first pack in the next step.
    source: *const T,
    /// Any element, for copies that read nothing.
    fallback: *const T,
    pitch: usize,
    /// Whether every line is whole, aligned packs.
    is_aligned: bool,
    /// The lines from the tile's first on, and the depth still to come.
    left: [u32; 2],
    lines: u32,
    threads: u32,
}

impl<T, const K_MAJOR: bool> Loader<T, K_MAJOR> {
    #[inline(always)]
    pub fn new(operand: &Operand, tile: &Tile, first_line: u32, lines: u32, threads: u32) -> Self {
        let [line, k] = Self::locate(thread::rank());
        Self {
            source: operand.at(tile.batch, first_line + line, tile.first_k + k),
            fallback: operand.start.cast(),
            pitch: operand.pitch,
            is_aligned: size_of::<T>() < 8 || operand.has_whole_packs(tile.depth, size_of::<T>()),
            left: [operand.lines - first_line, tile.depth],
            lines,
            threads,
        }
    }

    /// The line and k at which pack `index` of a stage begins.
    #[inline(always)]
    fn locate(index: u32) -> [u32; 2] {
        let (row, column) =
            (index / PACKS_IN_ROW, index % PACKS_IN_ROW * side::<T>() / PACKS_IN_ROW);
        if K_MAJOR {
            [row, column]
        } else {
            [row / side::<T>() * side::<T>() + column, row % side::<T>()]
        }
    }

    #[inline(always)]
    fn advanced(&self, [line, k]: [u32; 2]) -> *const T {
        let [inner, outer] = if K_MAJOR { [k, line] } else { [line, k] };
        self.source.wrapping_add(outer as usize * self.pitch + inner as usize)
    }

    /// Starts copying the next step, if there is one, to shared address `stage`.
    ///
    /// # Safety
    /// The operand is live, and nobody uses the stage until the copies are waited for.
    #[inline(always)]
    pub unsafe fn copy_step(&mut self, stage: u32) {
        // SAFETY: passed on to the caller, and an element is always aligned.
        unsafe {
            if const { size_of::<T>() == 8 } && !self.is_aligned {
                self.copy_in_pieces::<8>(stage);
            } else {
                self.copy_in_pieces::<PACK_BYTES>(stage);
            }
        }
        self.source = self.advanced([0, side::<T>()]);
        self.left[1] = self.left[1].saturating_sub(side::<T>());
    }

    /// Copies each pack in pieces of `BYTES`, to which the operand is aligned.
    #[inline(always)]
    unsafe fn copy_in_pieces<const BYTES: usize>(&self, stage: u32) {
        const PACK: u32 = PACK_BYTES as u32;
        let (count, first) =
            (self.lines * PACKS_IN_ROW / self.threads, stage + swizzle(thread::rank() * PACK));
        let copy = |pack: u32, valid: u32| {
            let start = self.advanced(Self::locate(pack * self.threads)).cast::<u8>();
            unroll!(for piece in 0..PACK / BYTES as u32 {
                let skipped = piece * BYTES as u32;
                let source = if valid > skipped {
                    start.wrapping_add(skipped as usize)
                } else {
                    self.fallback.cast()
                };
                let (target, valid) =
                    (first + pack * self.threads * PACK + skipped, valid.saturating_sub(skipped));
                // SAFETY: the pack's first `valid` bytes exist.
                unsafe { ampere::copy_async::<BYTES>(target, source, valid.min(BYTES as u32)) };
            });
        };
        if self.left[0] >= self.lines && self.left[1] >= side::<T>() {
            unroll!(for pack in 0..count {
                copy(pack, PACK);
            });
        } else if self.left[1] > 0 {
            let own = Self::locate(thread::rank());
            // Unrolled further, its invariants would take registers from the main loop.
            unroll!(
                4,
                for pack in 0..count {
                    let step = Self::locate(pack * self.threads);
                    let [lines, depth] =
                        [0, 1].map(|axis| self.left[axis].saturating_sub(own[axis] + step[axis]));
                    let [along, beyond] = if K_MAJOR { [depth, lines] } else { [lines, depth] };
                    let elements =
                        if beyond > 0 { along.min(side::<T>() / PACKS_IN_ROW) } else { 0 };
                    copy(pack, elements * size_of::<T>() as u32);
                }
            );
        }
    }
}
