//! Fill, dot, norm and reductions.

use super::bound::Has;
use crate::{Error, Grid, Instance, Number, Result, Stream, View, ViewMut, bf16, f16};
use warpsmith_kernels::vector::{
    fill::fill,
    norm::Magnitude,
    reduce::{dot, maximum, minimum, norm, sum},
};
use warpsmith_std::{fuse::PACKS_IN_FLIGHT, memory::pack_width};

/// A type that the vector operations support: `f16`, `bf16`, `f32`, `f64`, `i32`, `u32`, `i64`, `u64`.
pub trait Element:
    Number
    + Has<fill<Self>, Is: Instance>
    + Has<sum<Self>, Is: Instance>
    + Has<dot<Self>, Is: Instance>
    + Has<minimum<Self>, Is: Instance>
    + Has<maximum<Self>, Is: Instance>
{
    /// The type of a fill's start and step: `f64` for floats and `i128` for integers.
    type Step: Copy;

    /// The start and step as the kernel takes them, if all `len` elements fit the type.
    #[doc(hidden)]
    fn sequence(start: Self::Step, step: Self::Step, len: usize) -> Result<[Self::Wide; 2]>;
}

/// An [`Element`] that is a float.
pub trait Float: Element<Step = f64> + Magnitude + Has<norm<Self>, Is: Instance> {}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Element for $type {
            type Step = f64;

            fn sequence(start: f64, step: f64, _: usize) -> Result<[f64; 2]> {
                Ok([start, step])
            }
        }

        impl Float for $type {}
    )*};
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Element for $type {
            type Step = i128;

            fn sequence(start: i128, step: i128, len: usize) -> Result<[Self::Wide; 2]> {
                let last = step.checked_mul(len as i128 - 1).and_then(|span| span.checked_add(start));
                let fits = |value: i128| Self::try_from(value).is_ok();
                if len > 0 && !(fits(start) && last.is_some_and(fits)) {
                    return Err(Error::FillOverflow { element: Self::NAME, start, step, len });
                }
                // The kernel's arithmetic wraps, so a truncated step gives the same elements.
                Ok([start as _, step as _])
            }
        }
    )*};
}

floats!(f16, bf16, f32, f64);
integers!(i32, u32, i64, u64);

impl Stream {
    /// Queues setting element `i` to `start + i * step`.
    ///
    /// Floats are computed in `f64` from the index. Integers that would leave their type are an error.
    pub fn fill<'a, T: Element>(
        &self,
        target: impl Into<ViewMut<'a, T>>,
        start: T::Step,
        step: T::Step,
    ) -> Result<()> {
        let target = target.into();
        let [start, step] = T::sequence(start, step, target.len())?;
        let threads = target.len().div_ceil(pack_width::<T>() * PACKS_IN_FLIGHT);
        self.launch_built_in(Grid::threads(threads), fill::<T>(start, step, target))
    }

    /// The sum of the elements, which is 0 if there are none.
    ///
    /// It is accumulated in 64 bits. 16-bit floats return `f32`; integers return 64 bits and wrap.
    pub fn sum<'a, T: Element>(&self, x: impl Into<View<'a, T>>) -> Result<T::Sum> {
        let x = x.into();
        self.reduce_with(&self.0.built_in, x.len(), |total| sum::<T>(x, total))
    }

    /// The dot product, accumulated and returned as by [`Self::sum`].
    pub fn dot<'a, T: Element>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'a, T>>,
    ) -> Result<T::Sum> {
        let (x, y) = (x.into(), y.into());
        Error::check_lengths("a dot product", x.len(), y.len())?;
        self.reduce_with(&self.0.built_in, x.len(), |total| dot::<T>(x, y, total))
    }

    /// The Euclidean norm. It neither overflows nor underflows if the answer is representable.
    pub fn norm<'a, T: Float>(&self, x: impl Into<View<'a, T>>) -> Result<T::Sum> {
        let x = x.into();
        self.reduce_with(&self.0.built_in, x.len(), |total| norm::<T>(x, total))
    }

    /// The smallest element, or NaN if there is one. An empty array is an error.
    pub fn min<'a, T: Element>(&self, x: impl Into<View<'a, T>>) -> Result<T> {
        let x = not_empty(x.into(), "minimum")?;
        self.reduce_with(&self.0.built_in, x.len(), |total| minimum::<T>(x, total))
    }

    /// The largest element, or NaN if there is one. An empty array is an error.
    pub fn max<'a, T: Element>(&self, x: impl Into<View<'a, T>>) -> Result<T> {
        let x = not_empty(x.into(), "maximum")?;
        self.reduce_with(&self.0.built_in, x.len(), |total| maximum::<T>(x, total))
    }
}

fn not_empty<'a, T: Element>(x: View<'a, T>, operation: &'static str) -> Result<View<'a, T>> {
    if x.is_empty() { Err(Error::Empty { operation }) } else { Ok(x) }
}
