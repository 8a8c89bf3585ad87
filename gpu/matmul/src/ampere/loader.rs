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
            is_aligned: size_of::<T>() < 8 || operand.has_packs::<T>(2),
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
        let count = self.lines * PACKS_IN_ROW / self.threads;
        let first = stage + swizzle(thread::rank() * PACK_BYTES as u32);
        let target = |pack: u32| first + pack * self.threads * PACK_BYTES as u32;
        if self.is_aligned && self.left[0] >= self.lines && self.left[1] >= side::<T>() {
            unroll!(for pack in 0..count {
                let source = self.advanced(Self::locate(pack * self.threads));
                // SAFETY: the whole step exists.
                unsafe {
                    ampere::copy_async::<PACK_BYTES>(target(pack), source.cast(), PACK_BYTES as u32)
                };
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
                    let valid = if beyond > 0 {
                        along.min(side::<T>() / PACKS_IN_ROW) * size_of::<T>() as u32
                    } else {
                        0
                    };
                    let source = |skipped: u32| {
                        let start = self.advanced(step).cast::<u8>().wrapping_add(skipped as usize);
                        if valid > skipped { start } else { self.fallback.cast() }
                    };
                    // SAFETY: `valid` bytes exist from there on, and an element is always aligned.
                    unsafe {
                        if const { size_of::<T>() == 8 } && !self.is_aligned {
                            ampere::copy_async::<8>(target(pack), source(0), valid.min(8));
                            ampere::copy_async::<8>(
                                target(pack) + 8,
                                source(8),
                                valid.saturating_sub(8),
                            );
                        } else {
                            ampere::copy_async::<PACK_BYTES>(target(pack), source(0), valid);
                        }
                    }
                }
            );
        }
        self.source = self.advanced([0, side::<T>()]);
        self.left[1] = self.left[1].saturating_sub(side::<T>());
    }
}
