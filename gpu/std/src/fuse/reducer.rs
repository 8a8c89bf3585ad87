//! Ways of turning many elements into one.

use crate::{
    DeviceCopy, memory,
    number::{Accumulator, Native, Number},
    unroll,
};

/// An operator for [`Source::reduce`](super::Source::reduce).
///
/// Each thread takes its elements in increasing order, but the threads' shares interleave, so the
/// operator should be associative and commutative.
pub trait Reducer<Item>: Copy {
    /// What each thread keeps, at most 64 bytes.
    type State: DeviceCopy;
    /// The result, at most 64 bytes.
    type Output: DeviceCopy;

    /// The state of no elements.
    fn start(self) -> Self::State;
    /// Takes in one element.
    fn add(self, state: Self::State, item: Item) -> Self::State;
    /// Takes in `W` elements, a power of two. Override it where that is cheaper than one by one.
    #[inline(always)]
    fn add_pack<const W: usize>(self, mut state: Self::State, items: [Item; W]) -> Self::State
    where
        Item: Copy,
    {
        unroll!(for offset in 0..W {
            state = self.add(state, items[offset]);
        });
        state
    }
    /// Joins two states.
    fn merge(self, first: Self::State, second: Self::State) -> Self::State;
    /// Turns the state of all elements into the result.
    fn finish(self, state: Self::State) -> Self::Output;
}

/// Combines `W` values, a power of two, in a balanced tree.
#[inline(always)]
pub fn pairwise<T: Copy, const W: usize>(mut values: [T; W], combine: impl Fn(T, T) -> T) -> T {
    const { assert!(W.is_power_of_two()) };
    unroll!(for level in 0..W.ilog2() {
        unroll!(for index in 0..W / 2 {
            if index < W >> (level + 1) {
                values[index] = combine(values[2 * index], values[2 * index + 1]);
            }
        });
    });
    values[0]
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
///
/// A pack of 16-bit floats is first added pairwise in `f32`, because a GPU converts slowly.
#[derive(Clone, Copy)]
pub struct Sum;

macro_rules! sum_of {
    ($item:ty, |$name:pat_param, $convert:ident| $term:expr) => {
        impl<T: Number> Reducer<$item> for Sum {
            type State = T::Accumulator;
            type Output = T::Sum;

            #[inline(always)]
            fn start(self) -> Self::State {
                Accumulator::EMPTY
            }

            #[inline(always)]
            fn add(self, state: Self::State, $name: $item) -> Self::State {
                let $convert = T::to_wide;
                state.add($term)
            }

            #[inline(always)]
            fn add_pack<const W: usize>(
                self,
                mut state: Self::State,
                items: [$item; W],
            ) -> Self::State {
                if const { size_of::<T>() == 2 } {
                    let terms: [_; W] = memory::array(|offset| {
                        let ($name, $convert) = (items[offset], T::to_sum);
                        $term
                    });
                    return state.add(pairwise(terms, Native::plus).to_wide());
                }
                unroll!(for offset in 0..W {
                    state = self.add(state, items[offset]);
                });
                state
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

sum_of!(T, |item, convert| convert(item));
sum_of!((T, T), |(x, y), convert| convert(x).times(convert(y)));
