//! A team's one pass over a source: wide, coalesced loads with several in flight.

use super::{ELEMENTS_IN_FLIGHT, PACKS_IN_FLIGHT, Source, Team, issue_loads, opaque};
use crate::{WARP_SIZE, leaf, memory, unroll};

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
    /// For packs of `width` elements, at most 16 bytes, in the array at `start`, which is aligned for `T`.
    #[inline(always)]
    pub fn of<T>(start: *const T, width: usize) -> Self {
        if memory::pack_align::<T>(width) == align_of::<T>() {
            return Self::Anywhere;
        }
        let gap = start.addr().wrapping_neg() % (width * size_of::<T>());
        if align_of::<T>() == size_of::<T>() || gap.is_multiple_of(size_of::<T>()) {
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

    /// Like [`Self::visit`], for an element that may come before those already seen.
    ///
    /// # Safety
    /// The item is the source's at `index`.
    #[inline(always)]
    unsafe fn visit_edge(&mut self, index: usize, item: Item) {
        // SAFETY: passed on to the caller.
        unsafe { self.visit(index, [item]) }
    }
}

/// Shows every element to exactly one thread's `visitor`. Each sees its packs in increasing order,
/// and then its edges: the elements before the first pack and after the last.
#[inline(always)]
pub fn walk<S: Source, V: Visitor<S::Item>>(source: S, team: Team, visitor: &mut V) {
    let mut walk = Walk { source, team, visitor };
    // Constant conditions, so that only one width is compiled.
    if const { narrower(S::WIDTH, V::WIDTH) >= 8 } {
        walk.in_packs::<8, { 2 * ELEMENTS_IN_FLIGHT }>();
    } else if const { narrower(S::WIDTH, V::WIDTH) >= 4 } {
        walk.in_packs::<4, ELEMENTS_IN_FLIGHT>();
    } else if const { narrower(S::WIDTH, V::WIDTH) >= 2 } {
        walk.in_packs::<2, ELEMENTS_IN_FLIGHT>();
    } else {
        // SAFETY: single elements need no alignment, and they span the source exactly.
        unsafe { walk.run::<1, PACKS_IN_FLIGHT>(0, source.length()) };
    }
}

struct Walk<'a, S, V> {
    source: S,
    team: Team,
    visitor: &'a mut V,
}

impl<S: Source, V: Visitor<S::Item>> Walk<'_, S, V> {
    /// In packs of `W`, or with `SINGLES` elements in flight if the arrays have no common alignment.
    #[inline(always)]
    fn in_packs<const W: usize, const SINGLES: usize>(&mut self) {
        let len = self.source.length();
        let head = match self.source.alignment(W).and(self.visitor.alignment(W)) {
            Alignment::Anywhere => 0,
            Alignment::From(first) => first.min(len),
            // SAFETY: single elements need no alignment, and they span the source exactly.
            Alignment::Nowhere => return unsafe { self.run::<1, SINGLES>(0, len) },
        };
        if len == 0 {
            return;
        }
        let (Team { rank, threads, is_brief, .. }, source) = (self.team, self.source);
        let (packs, edges) = ((len - head) / W, (head + (len - head) % W) as u32);
        let edge_index = |edge: u32| edge as usize + if edge < head as u32 { 0 } else { packs * W };
        // SAFETY: the callers below name an edge or the first element.
        let load = |index| unsafe { source.load::<1>(index, 0)[0] };
        // Every thread loads something: behind a condition, the load would be waited for at once.
        let mut early = is_brief.then(|| load(if rank < edges { edge_index(rank) } else { 0 }));
        issue_loads();
        // SAFETY: `head` is aligned for both, and the packs are in range.
        unsafe { self.run::<W, PACKS_IN_FLIGHT>(head, packs) };

        let mut edge = opaque(rank);
        while self.team.is_last_part() && edge < edges {
            let item = source.compute(early.take().unwrap_or_else(|| load(edge_index(edge))));
            // SAFETY: loaded from this index, which is in range.
            unsafe { self.visitor.visit_edge(edge_index(edge), item) };
            edge += threads;
            crate::marker::__warpsmith_unroll(1);
        }
    }

    /// Visits the team's share of `packs` packs from element `start` on. Each part takes tiles of
    /// `DEPTH` packs a thread.
    ///
    /// # Safety
    /// The packs are in range, and `W` is 1 or source and visitor both allow packs at `start`.
    #[inline(always)]
    unsafe fn run<const W: usize, const DEPTH: usize>(&mut self, start: usize, packs: usize) {
        let (Team { rank, threads, part, parts, .. }, source) = (self.team, self.source);
        // Single elements straddle cache lines, so a warp keeps its steps together to share them.
        let (stride, lane) = if W == 1 && threads.is_multiple_of(WARP_SIZE) {
            (WARP_SIZE, rank % WARP_SIZE)
        } else {
            (threads, rank)
        };
        let own = (rank - lane) * DEPTH as u32 + lane;
        let offset = |step: usize| (own + step as u32 * stride) * W as u32;
        let tile = threads as usize * DEPTH;
        let share = self.team.share(packs);
        let mut first = share.start + part * tile;
        while first < share.end {
            // Steps past the end load the last pack again, so that no load waits behind a branch.
            let last = opaque((share.end - 1 - first).min(tile) as u32 * W as u32);
            let base = start + first * W;
            // SAFETY: every such pack is below `packs`.
            let load = |step| unsafe { source.load::<W>(base, offset(step).min(last)) };
            let loaded: [_; DEPTH] = memory::array(load);
            // Pinning so many single elements would spill registers.
            if W > 1 {
                leaf::streaming::pin_loads();
            } else {
                issue_loads();
            }
            unroll!(for step in 0..DEPTH {
                if offset(step) <= last {
                    // SAFETY: loaded from this index, as the step was not cut short.
                    unsafe { self.visit(base + offset(step) as usize, loaded[step]) };
                }
            });
            first += parts * tile;
        }
    }

    /// # Safety
    /// `raw` was loaded from `index`, which the visitor's alignment allows.
    #[inline(always)]
    unsafe fn visit<const W: usize>(&mut self, index: usize, raw: [S::Raw; W]) {
        let items: [_; W] = memory::array(|offset| self.source.compute(raw[offset]));
        // SAFETY: passed on to the caller.
        unsafe { self.visitor.visit(index, items) }
    }
}
