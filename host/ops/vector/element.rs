//! The types that the vector kernels are built for.

use crate::{Error, Instance, Number, Result, bf16, f16, ops::bound::Has};
use warpsmith_kernels::vector::{fill::*, norm::Magnitude, reduce::*, scan::scan};

/// A type that the vector operations support: `f16`, `bf16`, `f32`, `f64`, `i32`, `u32`, `i64`, `u64`.
pub trait Element:
    Number
    + Has<fill<Self>, Is: Instance>
    + Has<fill_with<Self>, Is: Instance>
    + Has<scan<Self>, Is: Instance>
    + Has<dot<Self>, Is: Instance>
    + Has<sum<Self>, Is: Instance>
    + Has<sum_across<Self>, Is: Instance>
    + Has<sum_down<Self>, Is: Instance>
    + Has<extreme<Self>, Is: Instance>
    + Has<extreme_across<Self>, Is: Instance>
    + Has<extreme_down<Self>, Is: Instance>
    + Has<place<Self>, Is: Instance>
    + Has<place_across<Self>, Is: Instance>
    + Has<place_down<Self>, Is: Instance>
{
    /// The type of a fill's start and step: `f64` for floats and `i128` for integers.
    type Step: Copy;

    /// The start and step as the kernel takes them, if all `len` elements fit the type.
    #[doc(hidden)]
    fn sequence(start: Self::Step, step: Self::Step, len: usize) -> Result<[Self::Wide; 2]>;
}

/// An [`Element`] that is a float.
pub trait Float:
    Element<Step = f64>
    + Magnitude
    + Has<norm<Self>, Is: Instance>
    + Has<norm_across<Self>, Is: Instance>
    + Has<norm_down<Self>, Is: Instance>
{
}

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
