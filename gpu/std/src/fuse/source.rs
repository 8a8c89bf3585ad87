//! Arrays that exist only as a recipe for each element.

use super::{
    Reducer, Sum, Team, Total,
    walk::{self, Alignment, Visitor},
};
use crate::{DeviceCopy, Sink, memory, number::Number};

/// An array whose elements are loaded or computed on demand. Slices are the simplest.
///
/// # Safety
/// `length` and `alignment` always return the same, and `load` is sound wherever they allow it.
pub unsafe trait Source: Copy {
    /// The type of an element.
    type Item: Copy;
    /// What is loaded for an element, before any computation.
    type Raw: Copy;
    /// Elements in a pack: as many as fill 16 bytes of the widest array that is read.
    const WIDTH: usize;

    /// The number of elements.
    fn length(self) -> usize;

    /// Where packs of `width` elements may start.
    fn alignment(self, width: usize) -> Alignment;

    /// Loads the `W` elements from index `base + offset` on. It has no side effect, and may be
    /// repeated. Several loads share a `base`, and a GPU adds each `offset` in one instruction.
    ///
    /// # Safety
    /// They are in range, and `W` is 1 or `alignment(W)` allows that index.
    unsafe fn load<const W: usize>(self, base: usize, offset: u32) -> [Self::Raw; W];

    /// Computes an element from what was loaded for it. It is called once for each element.
    fn compute(self, raw: Self::Raw) -> Self::Item;

    /// Pairs each element with that of `other`. Panics if the lengths differ.
    #[inline(always)]
    #[track_caller]
    fn zip<B: Source>(self, other: B) -> Zip<Self, B> {
        assert!(self.length() == other.length(), "zipped arrays differ in length");
        Zip(self, other)
    }

    /// Applies `function` to each element.
    #[inline(always)]
    fn map<U: Copy, F: Fn(Self::Item) -> U + Copy>(self, function: F) -> Map<Self, F> {
        Map(self, function)
    }

    /// Pairs each element with its index, which comes first.
    #[inline(always)]
    fn enumerate(self) -> Zip<Indices, Self> {
        Zip(indices(self.length()), self)
    }

    /// Writes every element to `sink`. Panics if the lengths differ.
    #[inline(always)]
    #[track_caller]
    fn store(self, sink: &mut Sink<Self::Item>)
    where
        Self::Item: DeviceCopy,
    {
        assert!(self.length() == sink.len(), "the output differs in length from its source");
        walk::walk(self, Team::grid(), &mut Store(sink));
    }

    /// Reduces all elements to `total`. For one launch shape and alignment the order is fixed.
    #[inline(always)]
    #[track_caller]
    fn reduce<R: Reducer<Self::Item>>(self, reducer: R, total: &mut Total<R::Output>) {
        total.finish(reducer, self.fold(total.team(), reducer));
    }

    /// The state of the calling thread's share of the elements, when `team` divides them.
    #[inline(always)]
    #[track_caller]
    fn fold<R: Reducer<Self::Item>>(self, team: Team, reducer: R) -> R::State {
        let mut running = Running { reducer, state: reducer.start() };
        walk::walk(self, team, &mut running);
        running.state
    }

    /// Adds all elements into `total`, in 64-bit arithmetic.
    #[inline(always)]
    #[track_caller]
    fn sum(self, total: &mut Total<<Self::Item as Number>::Sum>)
    where
        Self::Item: Number,
    {
        self.reduce(Sum, total);
    }
}

// SAFETY: packs are loaded only where the slice's address allows.
unsafe impl<T: DeviceCopy> Source for &[T] {
    type Item = T;
    type Raw = T;
    const WIDTH: usize = memory::pack_width::<T>();

    #[inline(always)]
    fn length(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn alignment(self, width: usize) -> Alignment {
        Alignment::of(self.as_ptr(), width)
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn load<const W: usize>(self, base: usize, offset: u32) -> [T; W] {
        // SAFETY: the caller checked range and alignment, and a shared slice does not change.
        unsafe { memory::load(self.as_ptr().add(base).add(offset as usize)) }
    }

    #[inline(always)]
    fn compute(self, raw: T) -> T {
        raw
    }
}

/// The source whose element `i` is `i`.
#[derive(Clone, Copy)]
pub struct Indices(usize);

/// The numbers from 0 up to `len`, as a source.
#[inline(always)]
pub fn indices(len: usize) -> Indices {
    Indices(len)
}

// SAFETY: touches no memory.
unsafe impl Source for Indices {
    type Item = usize;
    type Raw = usize;
    const WIDTH: usize = memory::PACK_BYTES;

    #[inline(always)]
    fn length(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn alignment(self, _: usize) -> Alignment {
        Alignment::Anywhere
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, base: usize, offset: u32) -> [usize; W] {
        memory::array(|place| base + offset as usize + place)
    }

    #[inline(always)]
    fn compute(self, raw: usize) -> usize {
        raw
    }
}

/// The result of [`Source::zip`].
#[derive(Clone, Copy)]
pub struct Zip<A, B>(A, B);

// SAFETY: both sides have one length, and the alignment is one that both allow.
unsafe impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Raw = (A::Raw, B::Raw);
    const WIDTH: usize = walk::narrower(A::WIDTH, B::WIDTH);

    #[inline(always)]
    fn length(self) -> usize {
        self.0.length()
    }

    #[inline(always)]
    fn alignment(self, width: usize) -> Alignment {
        self.0.alignment(width).and(self.1.alignment(width))
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, base: usize, offset: u32) -> [Self::Raw; W] {
        // SAFETY: what holds for the pair holds for each side.
        let (first, second) =
            unsafe { (self.0.load::<W>(base, offset), self.1.load::<W>(base, offset)) };
        memory::array(|place| (first[place], second[place]))
    }

    #[inline(always)]
    fn compute(self, (first, second): Self::Raw) -> Self::Item {
        (self.0.compute(first), self.1.compute(second))
    }
}

/// The result of [`Source::map`].
#[derive(Clone, Copy)]
pub struct Map<S, F>(S, F);

// SAFETY: reads exactly as the inner source does.
unsafe impl<S: Source, U: Copy, F: Fn(S::Item) -> U + Copy> Source for Map<S, F> {
    type Item = U;
    type Raw = S::Raw;
    const WIDTH: usize = S::WIDTH;

    #[inline(always)]
    fn length(self) -> usize {
        self.0.length()
    }

    #[inline(always)]
    fn alignment(self, width: usize) -> Alignment {
        self.0.alignment(width)
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, base: usize, offset: u32) -> [S::Raw; W] {
        // SAFETY: passed on to the caller.
        unsafe { self.0.load::<W>(base, offset) }
    }

    #[inline(always)]
    fn compute(self, raw: S::Raw) -> U {
        self.1(self.0.compute(raw))
    }
}

struct Store<'a, T>(&'a mut Sink<T>);

impl<T: DeviceCopy> Visitor<T> for Store<'_, T> {
    const WIDTH: usize = memory::pack_width::<T>();

    #[inline(always)]
    fn alignment(&self, width: usize) -> Alignment {
        Alignment::of(self.0.as_ptr(), width)
    }

    #[inline(always)]
    unsafe fn visit<const W: usize>(&mut self, index: usize, items: [T; W]) {
        // SAFETY: the sink is as long as the source, and the caller respects its alignment.
        unsafe { self.0.set_pack(index, items) }
    }
}

/// One thread's share of a reduction.
struct Running<R, State> {
    reducer: R,
    state: State,
}

impl<Item: Copy, R: Reducer<Item>> Visitor<Item> for Running<R, R::State> {
    #[inline(always)]
    unsafe fn visit<const W: usize>(&mut self, _: usize, items: [Item; W]) {
        self.state = self.reducer.add_pack(self.state, items);
    }

    /// A state takes its elements in increasing order, so this one gets its own.
    #[inline(always)]
    unsafe fn visit_edge(&mut self, _: usize, item: Item) {
        let Self { reducer, state } = *self;
        self.state = reducer.merge(state, reducer.add(reducer.start(), item));
    }
}
