//! Which borrows of a buffer may stand for which kernel parameters.

use crate::{Buffer, DeviceCopy, Error, Result, View, ViewMut};
use warpsmith_std::{
    Out, Out2d, Sink, Tiles,
    atomic::{Atomic, AtomicValue},
    call::{Arg, Use, Uses},
    param::{Param, Plane, Span},
};

impl<'a, T: DeviceCopy> View<'a, T> {
    /// Notes the use and gives the address and length.
    #[inline]
    pub(crate) fn bind_span(self, writes: bool, uses: &mut Uses<'a>) -> Span<T> {
        let (start, len, element_bytes) = (self.as_ptr().addr(), self.len(), size_of::<T>());
        uses.push(Use {
            allocation: self.allocation,
            writes,
            parameter: "",
            start,
            len,
            element_bytes,
        });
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
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, T: $bound> Arg<'a, $parameter> for $borrow {
            #[inline]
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

/// One borrowed element of a buffer: the argument for a kernel's `&T`.
#[derive(Clone, Copy)]
pub struct Item<'a, T>(View<'a, T>);

/// One exclusively borrowed element of a buffer: the argument for a kernel's `&Atomic<T>`.
pub struct ItemMut<'a, T>(ViewMut<'a, T>);

/// An exclusively borrowed buffer as rows: the argument for a kernel's `Out2d` or `Tiles`.
pub struct RowsMut<'a, T> {
    data: ViewMut<'a, T>,
    columns: usize,
}

impl<'a, T: DeviceCopy> View<'a, T> {
    /// One element. Panics if `index` is out of bounds, as a slice does.
    #[track_caller]
    pub fn at(self, index: usize) -> Item<'a, T> {
        Item(self.slice(index..=index))
    }
}

impl<'a, T: DeviceCopy> ViewMut<'a, T> {
    /// One element, for writing. Panics if `index` is out of bounds, as a slice does.
    #[track_caller]
    pub fn at_mut(self, index: usize) -> ItemMut<'a, T> {
        ItemMut(self.slice_mut(index..=index))
    }

    /// The elements as rows of this length, which they must fill exactly.
    pub fn rows_mut(self, columns: usize) -> Result<RowsMut<'a, T>> {
        if !self.len().is_multiple_of(columns) {
            let len = self.len();
            return Err(Error::Shape(format!("{len} elements are not whole rows of {columns}")));
        }
        Ok(RowsMut { data: self, columns })
    }
}

impl<T: DeviceCopy> Buffer<T> {
    /// One element. Panics if `index` is out of bounds, as a slice does.
    #[track_caller]
    pub fn at(&self, index: usize) -> Item<'_, T> {
        self.view().at(index)
    }

    /// One element, for writing. Panics if `index` is out of bounds, as a slice does.
    #[track_caller]
    pub fn at_mut(&mut self, index: usize) -> ItemMut<'_, T> {
        self.view_mut().at_mut(index)
    }

    /// The elements as rows of this length, which they must fill exactly.
    pub fn rows_mut(&mut self, columns: usize) -> Result<RowsMut<'_, T>> {
        self.view_mut().rows_mut(columns)
    }
}

// SAFETY: the borrow holds exactly one element, and is recorded.
unsafe impl<'a, T: DeviceCopy> Arg<'a, T> for Item<'a, T> {
    fn bind(self, uses: &mut Uses<'a>) -> *const T {
        self.0.bind_span(false, uses).start
    }
}

// SAFETY: as above, and the borrow is exclusive.
unsafe impl<'a, T: AtomicValue> Arg<'a, Atomic<T>> for ItemMut<'a, T> {
    fn bind(self, uses: &mut Uses<'a>) -> *mut T {
        self.0.0.bind_span(true, uses).start
    }
}

impl<'a, T: DeviceCopy> RowsMut<'a, T> {
    fn bind_plane(self, uses: &mut Uses<'a>) -> Plane<T> {
        let Span { start, len } = self.data.0.bind_span(true, uses);
        Plane { start, rows: len.checked_div(self.columns).unwrap_or(0), columns: self.columns }
    }
}

// SAFETY: the rows lie inside the borrow, which is exclusive and recorded.
unsafe impl<'a, T: DeviceCopy> Arg<'a, Out2d<T>> for RowsMut<'a, T> {
    fn bind(self, uses: &mut Uses<'a>) -> Plane<T> {
        self.bind_plane(uses)
    }
}

// SAFETY: as above.
unsafe impl<'a, T: DeviceCopy, const ROWS: usize, const COLUMNS: usize>
    Arg<'a, Tiles<T, ROWS, COLUMNS>> for RowsMut<'a, T>
{
    fn bind(self, uses: &mut Uses<'a>) -> Plane<T> {
        self.bind_plane(uses)
    }
}
