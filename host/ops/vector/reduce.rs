//! Reductions of a whole array, whose result goes to the host or stays on the device.

use super::{Element, Float};
use crate::{Error, Result, Stream, View, ViewMut, ops::BuiltIn, total::Reduction};
use warpsmith_kernels::vector::reduce::{dot, extreme, norm, place, sum};
use warpsmith_std::fuse::Sum;

/// Declares both forms of reductions of one array. `$empty` names one that needs an element, and
/// `$reducer` is the kernel's, if the host can run it too.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident, $into:ident<$bound:ident>($($empty:literal)?) -> $output:ty
        $(as $shown:ty)? = $kernel:ident($($smallest:literal)?) $(with $reducer:expr)?;)*) => {
        impl Stream {$(
            $(#[$doc])*
            pub fn $name<'a, T: $bound>(
                &self,
                x: impl Into<View<'a, T>>,
            ) -> Result<reductions!(@first $($shown,)? $output)> {
                let x = x.into();
                $(refuse_empty(x.len(), $empty)?;)?
                reductions!(@to_host self, x, [$($reducer)?], |total| $kernel::<T>($($smallest,)? x, total))
                    $(.map(|result| result as $shown))?
            }

            #[doc = concat!("Queues [`Self::", stringify!($name), "`], with its result going to the one element of `out`.")]
            pub fn $into<'a, T: $bound>(
                &self,
                x: impl Into<View<'a, T>>,
                out: impl Into<ViewMut<'a, $output>>,
            ) -> Result<()> {
                let x = x.into();
                $(refuse_empty(x.len(), $empty)?;)?
                self.reduce_to_device(self.over(x), out.into(), |total| {
                    $kernel::<T>($($smallest,)? x, total)
                })
            }
        )*}
    };
    (@to_host $stream:ident, $x:ident, [], $call:expr) => {
        $stream.reduce_to_host($stream.over($x), $call)
    };
    (@to_host $stream:ident, $x:ident, [$reducer:expr], $call:expr) => {
        $stream.reduce_with_host::<_, T, _, _>($stream.over($x), $reducer, $call)
    };
    (@first $type:ty $(, $rest:ty)?) => { $type };
}

reductions! {
    /// The sum of the elements, which is 0 if there are none.
    ///
    /// It is accumulated in 64 bits. 16-bit floats return `f32`; integers return 64 bits and wrap.
    sum, sum_into<Element>() -> T::Sum = sum() with Sum;
    /// The Euclidean norm. It neither overflows nor underflows if the answer is representable.
    norm, norm_into<Float>() -> T::Sum = norm() with T::NORM;
    /// The smallest element, or NaN if there is one. An empty array is an error.
    min, min_into<Element>("minimum") -> T = extreme(true);
    /// The largest element, or NaN if there is one. An empty array is an error.
    max, max_into<Element>("maximum") -> T = extreme(false);
    /// The first index of the smallest element, or of a NaN. An empty array is an error.
    argmin, argmin_into<Element>("argmin") -> u64 as usize = place(true);
    /// The first index of the largest element, or of a NaN. An empty array is an error.
    argmax, argmax_into<Element>("argmax") -> u64 as usize = place(false);
}

impl Stream {
    /// The dot product, accumulated and returned as by [`Self::sum`].
    pub fn dot<'a, T: Element>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'a, T>>,
    ) -> Result<T::Sum> {
        let (x, y) = (x.into(), y.into());
        Error::check_lengths("a dot product", x.len(), y.len())?;
        self.reduce_with_host::<_, (T, T), _, _>(self.over_pair(x), Sum, |total| {
            dot::<T>(x, y, total)
        })
    }

    /// Queues [`Self::dot`], with its result going to the one element of `out`.
    pub fn dot_into<'a, T: Element>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'a, T>>,
        out: impl Into<ViewMut<'a, T::Sum>>,
    ) -> Result<()> {
        let (x, y) = (x.into(), y.into());
        Error::check_lengths("a dot product", x.len(), y.len())?;
        self.reduce_to_device(self.over_pair(x), out.into(), |total| dot::<T>(x, y, total))
    }

    fn over<T: Element>(&self, x: View<'_, T>) -> Reduction<'_, BuiltIn> {
        Reduction {
            library: &self.0.built_in,
            bytes: x.len() * size_of::<T>(),
            is_built_in: true,
            reads_one_array: true,
        }
    }

    fn over_pair<T: Element>(&self, x: View<'_, T>) -> Reduction<'_, BuiltIn> {
        Reduction { reads_one_array: false, ..self.over(x) }
    }
}

pub(super) fn refuse_empty(len: usize, operation: &'static str) -> Result<()> {
    if len == 0 { Err(Error::Empty { operation }) } else { Ok(()) }
}
