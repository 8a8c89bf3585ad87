//! Which borrows of a buffer may stand for which kernel parameters.

use crate::{Buffer, DeviceCopy, View, ViewMut};
use warpsmith_std::{
    Out, Sink,
    atomic::{Atomic, AtomicValue},
    call::{Arg, Use, Uses},
    param::{Param, Span},
};

impl<'a, T: DeviceCopy> View<'a, T> {
    /// Notes the use and gives the address and length.
    pub(crate) fn bind_span(self, writes: bool, uses: &mut Uses<'a>) -> Span<T> {
        uses.push(Use { allocation: self.allocation, writes });
        Span { start: self.as_ptr().cast_mut(), len: self.len() }
    }
}

/// Lets shared borrows stand for a read-only parameter.
macro_rules! readable {
    ($bound:path, $parameter:ty, $raw:expr) => {
        bind!($bound, $parameter, $raw, false, View::from => &'a Buffer<T>, View<'a, T>, &'a ViewMut<'_, T>);
    };
}

/// Lets exclusive borrows stand for a parameter that the kernel can write through.
macro_rules! writable {
    ($bound:path, $parameter:ty, $raw:expr) => {
        bind!($bound, $parameter, $raw, true, |borrow| ViewMut::from(borrow).0 =>
            &'a mut Buffer<T>, ViewMut<'a, T>, &'a mut ViewMut<'_, T>);
    };
}

macro_rules! bind {
    ($bound:path, $parameter:ty, $raw:expr, $writes:literal, $view:expr => $($borrow:ty),*) => {$(
        // SAFETY: the borrow keeps the memory alive, is exclusive if the parameter is writable,
        // and is recorded.
        unsafe impl<'a, T: $bound> Arg<'a, $parameter> for $borrow {
            fn bind(self, uses: &mut Uses<'a>) -> <$parameter as Param>::Raw {
                let view: View<'a, T> = $view(self);
                $raw(view.bind_span($writes, uses))
            }
        }
    )*};
}

use std::convert::identity as span;
readable!(DeviceCopy, [T], span);
readable!(DeviceCopy, *const T, |span: Span<T>| span.start.cast_const());
writable!(DeviceCopy, *mut T, |span: Span<T>| span.start);
writable!(DeviceCopy, Out<T>, span);
writable!(DeviceCopy, Sink<T>, span);
writable!(AtomicValue, [Atomic<T>], span);
