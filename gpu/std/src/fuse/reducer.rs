//! Ways of turning many elements into one.

use crate::{
    DeviceCopy,
    number::{Accumulator, Number},
};

/// An operator for [`Source::reduce`](super::Source::reduce).
///
/// Threads take elements in an interleaved order, so it should be associative and commutative.
pub trait Reducer<Item>: Copy {
    /// What each thread keeps, at most 64 bytes.
    type State: DeviceCopy;
    /// The result, at most 64 bytes.
    type Output: DeviceCopy;

    /// The state of no elements.
    fn start(self) -> Self::State;
    /// Takes in one element.
    fn add(self, state: Self::State, item: Item) -> Self::State;
    /// Joins two states.
    fn merge(self, first: Self::State, second: Self::State) -> Self::State;
    /// Turns the state of all elements into the result.
    fn finish(self, state: Self::State) -> Self::Output;
}

/// A reducer made of an identity and a function of two elements.
#[derive(Clone, Copy)]
pub struct Fold<T, F>(pub T, pub F);

impl<T: DeviceCopy, F: Fn(T, T) -> T + Copy> Reducer<T> for Fold<T, F> {
    type State = T;
    type Output = T;

    #[inline(always)]
    fn start(self) -> T {
        self.0
    }

    #[inline(always)]
    fn add(self, state: T, item: T) -> T {
        self.1(state, item)
    }

    #[inline(always)]
    fn merge(self, first: T, second: T) -> T {
        self.1(first, second)
    }

    #[inline(always)]
    fn finish(self, state: T) -> T {
        state
    }
}

/// Adds numbers, or the products of pairs of numbers, in their [`Number::Accumulator`].
#[derive(Clone, Copy)]
pub struct Sum;

macro_rules! sum_of {
    ($item:ty, |$name:pat_param| $term:expr) => {
        impl<T: Number> Reducer<$item> for Sum {
            type State = T::Accumulator;
            type Output = T::Sum;

            #[inline(always)]
            fn start(self) -> Self::State {
                Accumulator::EMPTY
            }

            #[inline(always)]
            fn add(self, state: Self::State, $name: $item) -> Self::State {
                state.add($term)
            }

            #[inline(always)]
            fn merge(self, first: Self::State, second: Self::State) -> Self::State {
                first.merge(second)
            }

            #[inline(always)]
            fn finish(self, state: Self::State) -> T::Sum {
                Number::from_wide(state.total())
            }
        }
    };
}

sum_of!(T, |item| item.to_wide());
sum_of!((T, T), |(x, y)| crate::number::Wide::times(x.to_wide(), y.to_wide()));
