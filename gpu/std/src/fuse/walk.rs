//! The grid's one pass over a source: wide, coalesced loads with several in flight.

use super::{ELEMENTS_IN_FLIGHT, PACKS_IN_FLIGHT, Source};
use crate::{memory, thread, unroll};

/// The indices at which packs of some width are aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// Every index.
    Anywhere,
    /// This index, which is less than the width, and every multiple of the width after it.
    From(usize),
    /// None.
    Nowhere,
}

impl Alignment {
    /// For packs of `width` elements, at most 16 bytes, in the array at `start`.
    #[inline(always)]
    pub fn of<T>(start: *const T, width: usize) -> Self {
        if memory::pack_align::<T>(width) == align_of::<T>() {
            return Self::Anywhere;
        }
        let gap = start.addr().wrapping_neg() % (width * size_of::<T>());
        if gap.is_multiple_of(size_of::<T>()) {
            Self::From(gap / size_of::<T>())
        } else {
            Self::Nowhere
        }
    }

    /// The indices that both allow.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Anywhere, only) | (only, Self::Anywhere) => only,
            _ if self == other => self,
            _ => Self::Nowhere,
        }
    }
}

pub const fn narrower(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// What is done with each pack.
pub trait Visitor<Item> {
    /// The widest pack that it takes.
    const WIDTH: usize = memory::PACK_BYTES;

    #[inline(always)]
    fn alignment(&self, _width: usize) -> Alignment {
        Alignment::Anywhere
    }

    /// # Safety
    /// The items are the source's from `index` on, and `W` is 1 or `alignment(W)` allows `index`.
    unsafe fn visit<const W: usize>(&mut self, index: usize, items: [Item; W]);
}

/// Shows every element to exactly one thread's `visitor`.
#[inline(always)]
pub fn walk<S: Source, V: Visitor<S::Item>>(source: S, visitor: &mut V) {
    // Constant conditions, so that only one width is compiled.
    if const { narrower(S::WIDTH, V::WIDTH) >= 8 } {
        walk_in_packs::<8, S, V>(source, visitor);
    } else if const { narrower(S::WIDTH, V::WIDTH) >= 4 } {
        walk_in_packs::<4, S, V>(source, visitor);
    } else if const { narrower(S::WIDTH, V::WIDTH) >= 2 } {
        walk_in_packs::<2, S, V>(source, visitor);
    } else {
        // SAFETY: single elements need no alignment, and they span the source exactly.
        unsafe { walk_run::<1, PACKS_IN_FLIGHT, S, V>(source, visitor, 0, source.length()) };
    }
}

#[inline(always)]
fn walk_in_packs<const W: usize, S: Source, V: Visitor<S::Item>>(source: S, visitor: &mut V) {
    let len = source.length();
    let head = match source.alignment(W).and(visitor.alignment(W)) {
        Alignment::Anywhere => 0,
        Alignment::From(first) => first.min(len),
        Alignment::Nowhere => {
            // SAFETY: single elements need no alignment, and they span the source exactly.
            return unsafe { walk_run::<1, ELEMENTS_IN_FLIGHT, S, V>(source, visitor, 0, len) };
        }
    };
    let packs = (len - head) / W;
    // SAFETY: `head` is aligned for both, and the packs end within the source.
    unsafe { walk_run::<W, PACKS_IN_FLIGHT, S, V>(source, visitor, head, packs) };

    let mut leftover = thread::global_rank();
    while leftover < len - packs * W {
        let index = if leftover < head { leftover } else { leftover + packs * W };
        // SAFETY: a single element before or after the packs, and so in range.
        unsafe { visitor.visit(index, source.load::<1>(index)) };
        leftover += thread::global_count();
    }
}

/// Visits `packs` packs from element `start` on. Each block takes tiles of `DEPTH` packs a thread.
///
/// # Safety
/// The packs are in range, and `W` is 1 or source and visitor both allow packs at `start`.
#[inline(always)]
unsafe fn walk_run<const W: usize, const DEPTH: usize, S: Source, V: Visitor<S::Item>>(
    source: S,
    visitor: &mut V,
    start: usize,
    packs: usize,
) {
    let threads = thread::count() as usize;
    let mut first = thread::block_rank() * threads * DEPTH + thread::rank() as usize;
    let index = |first: usize, step: usize| start + (first + step * threads) * W;
    while first + (DEPTH - 1) * threads < packs {
        // SAFETY: even the last of these packs is below `packs`.
        let load = |step| unsafe { source.load::<W>(index(first, step)) };
        let loaded: [_; DEPTH] = memory::array(load);
        unroll!(for step in 0..DEPTH {
            // SAFETY: loaded from this index.
            unsafe { visitor.visit(index(first, step), loaded[step]) };
        });
        first += thread::global_count() * DEPTH;
    }
    unroll!(for step in 0..DEPTH - 1 {
        if first + step * threads < packs {
            // SAFETY: this pack is below `packs`.
            unsafe { visitor.visit(index(first, step), source.load::<W>(index(first, step))) };
        }
    });
}
