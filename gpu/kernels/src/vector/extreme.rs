//! The largest or smallest element, and where it is. One kernel serves both ends.

use core::marker::PhantomData;
use warpsmith_std::{
    fuse::{Reducer, pairwise},
    memory::array,
    number::{Native, Number},
    prelude::*,
};

/// Finds the largest element, or with `smallest` the smallest. A NaN beats every number.
#[derive(Clone, Copy)]
pub struct Extreme<T> {
    smallest: bool,
    element: PhantomData<T>,
}

impl<T: Number> Extreme<T> {
    /// For one end of the order.
    #[inline(always)]
    pub fn new(smallest: bool) -> Self {
        Self { smallest, element: PhantomData }
    }

    /// A value that is larger the better `item` is.
    #[inline(always)]
    fn score(self, item: T) -> T::Native {
        item.to_native().reversed_if(self.smallest)
    }
}

impl<T: Number> Reducer<T> for Extreme<T> {
    type State = T::Native;
    type Output = T;

    #[inline(always)]
    fn start(self) -> T::Native {
        Number::LOWEST
    }

    #[inline(always)]
    fn add(self, best: T::Native, item: T) -> T::Native {
        best.greater(self.score(item))
    }

    #[inline(always)]
    fn merge(self, first: T::Native, second: T::Native) -> T::Native {
        first.greater(second)
    }

    #[inline(always)]
    fn finish(self, best: T::Native) -> T {
        T::from_native(best.reversed_if(self.smallest))
    }
}

/// Finds the first index of the [`Extreme`] element.
#[derive(Clone, Copy)]
pub struct Place<T>(pub Extreme<T>);

/// The best score so far, and the first index that has it.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Leader<S> {
    index: u64,
    score: S,
}

#[inline(always)]
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "it is true for a NaN")]
fn beats<S: PartialOrd>(new: S, old: S) -> bool {
    !(new <= old) & old.partial_cmp(&old).is_some()
}

impl<T: Number> Reducer<(usize, T)> for Place<T> {
    type State = Leader<T::Native>;
    type Output = u64;

    /// If nothing beats the lowest score, every element has it, and index 0 is right.
    #[inline(always)]
    fn start(self) -> Self::State {
        Leader { index: 0, score: self.0.start() }
    }

    #[inline(always)]
    fn add(self, leader: Self::State, item: (usize, T)) -> Self::State {
        self.add_pack(leader, [item])
    }

    /// A new leader is rare, so the index is only looked for when the pack has one.
    #[inline(always)]
    fn add_pack<const W: usize>(self, leader: Self::State, items: [(usize, T); W]) -> Self::State {
        let scores: [_; W] = array(|offset| self.0.score(items[offset].1));
        let score = pairwise(scores, Native::greater);
        if !beats(score, leader.score) {
            return leader;
        }
        let mut index = items[W - 1].0;
        unroll!(for back in 2..W + 1 {
            if !beats(score, scores[W - back]) {
                index = items[W - back].0;
            }
        });
        Leader { index: index as u64, score }
    }

    #[inline(always)]
    fn merge(self, first: Self::State, second: Self::State) -> Self::State {
        let is_earlier_tie = !beats(first.score, second.score) & (second.index < first.index);
        if beats(second.score, first.score) | is_earlier_tie { second } else { first }
    }

    #[inline(always)]
    fn finish(self, leader: Self::State) -> u64 {
        leader.index
    }
}
