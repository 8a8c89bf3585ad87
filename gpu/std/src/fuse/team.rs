//! How threads divide an array between them.

use super::SECOND_WAVE_DIVISOR;
use crate::{Arch, arch, thread};
use core::ops::Range;

/// The threads that divide an array between them: `parts` groups of `threads` threads.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub(super) rank: u32,
    /// At most 1024, and `parts` at most 2^50, so that no index wraps.
    pub(super) threads: u32,
    pub(super) part: usize,
    pub(super) parts: usize,
    /// Whether it has so few elements that one more wait for memory would show.
    pub(super) is_brief: bool,
    /// Whether it leaves the end of the array to a second wave, and whether it is that wave.
    leaves_end: bool,
    takes_end: bool,
}

impl Team {
    /// Every thread of the grid.
    #[inline(always)]
    pub fn grid() -> Self {
        let (rank, threads) = (thread::rank(), thread::count());
        let (part, parts) = (thread::block_rank(), thread::block_count());
        Self { rank, threads, part, parts, is_brief: false, leaves_end: false, takes_end: false }
    }

    /// The caller's `2^log_threads` neighbours in its block, as number `part` of `parts` groups.
    #[inline(always)]
    pub fn neighbours(log_threads: u32, part: u32, parts: u32) -> Self {
        let threads = 1 << log_threads.min(10);
        let (rank, part, parts) = (thread::rank() & (threads - 1), part as usize, parts as usize);
        Self { rank, threads, part, parts, is_brief: true, leaves_end: false, takes_end: false }
    }

    /// The caller's wave in a row of blocks, of which those after the first `leading` take only the
    /// end of the array. Short launches wait for this, so it has no branch and no wide arithmetic.
    #[inline(always)]
    pub(super) fn wave(leading: u32) -> Self {
        let (block, blocks) = (thread::block_idx().x, thread::grid_dim().x);
        // Older targets have too few registers to spare.
        let leading = if arch().includes(Arch::Sm80) { leading } else { blocks };
        let (takes_end, leaves_end) = (block >= leading, (block < leading) & (leading < blocks));
        let (part, parts) =
            if takes_end { (block - leading, blocks - leading) } else { (block, leading) };
        Self { part: part as usize, parts: parts as usize, leaves_end, takes_end, ..Self::grid() }
    }

    /// Which of an array's packs are this team's.
    #[inline(always)]
    pub(super) fn share(self, packs: usize) -> Range<usize> {
        /// Keeps the second wave's loads on whole cache lines.
        const GRAIN: usize = 1024;
        let split = (packs - packs / SECOND_WAVE_DIVISOR) / GRAIN * GRAIN;
        (if self.takes_end { split } else { 0 })..(if self.leaves_end { split } else { packs })
    }

    /// Whether the caller's group is the last of all, which has the fewest packs.
    #[inline(always)]
    pub(super) fn is_last_part(self) -> bool {
        !self.leaves_end & (self.part + 1 == self.parts)
    }
}
