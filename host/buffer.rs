//! Typed arrays in device memory, and borrowed views of them.

use crate::{DeviceCopy, allocation::Allocation};
use std::{
    fmt,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
    sync::Arc,
};

/// An array in device memory. It may be dropped while queued work uses it: the memory returns to
/// the pool when that work is done.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

/// A borrowed part of a [`Buffer`], for reading.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) allocation: &'a Allocation,
    offset: usize,
    len: usize,
    element: PhantomData<&'a [T]>,
}

/// An exclusively borrowed part of a [`Buffer`], for writing.
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>, PhantomData<&'a mut [T]>);

impl<T: DeviceCopy> Buffer<T> {
    pub(crate) fn new(allocation: Allocation, len: usize) -> Self {
        Self { allocation: allocation.share(), len, element: PhantomData }
    }

    /// The whole buffer.
    pub fn view(&self) -> View<'_, T> {
        View { allocation: &self.allocation, offset: 0, len: self.len, element: PhantomData }
    }

    /// The whole buffer, for writing.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.view(), PhantomData)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Some of the elements. Panics if `range` is out of bounds, as a slice does.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.view().slice(range)
    }

    /// Some of the elements, for writing. Panics if `range` is out of bounds, as a slice does.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        self.view_mut().slice_mut(range)
    }
}

impl<T: DeviceCopy> View<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Some of the elements. Panics if `range` is out of bounds, as a slice does.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        // Units take no memory, and give std's own bounds checks and messages.
        let len = [(); usize::MAX][..self.len]
            [(Bound::Included(start), range.end_bound().cloned())]
            .len();
        Self { offset: self.offset + start, len, ..self }
    }

    /// The address of the first element in device memory. Only the device may follow it.
    pub fn as_ptr(&self) -> *const T {
        self.allocation.start::<T>().wrapping_add(self.offset)
    }
}

impl<T: DeviceCopy> ViewMut<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The same elements, for reading.
    pub fn view(&self) -> View<'_, T> {
        self.0
    }

    /// The same elements, borrowed for a shorter time.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0, PhantomData)
    }

    /// Some of the elements. Panics if `range` is out of bounds, as a slice does.
    #[track_caller]
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range), PhantomData)
    }

    /// The elements before `middle` and those from it on. Panics if `middle` is past the end.
    #[track_caller]
    pub fn split_at_mut(self, middle: usize) -> (Self, Self) {
        (Self(self.0.slice(..middle), PhantomData), Self(self.0.slice(middle..), PhantomData))
    }

    /// The address of the first element in device memory. Only the device may follow it.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.as_ptr().cast_mut()
    }
}

macro_rules! borrows {
    ($($owner:ty),*) => {$(
        impl<'a, T: DeviceCopy> From<&'a $owner> for View<'a, T> {
            fn from(owner: &'a $owner) -> Self {
                owner.view()
            }
        }

        impl<'a, T: DeviceCopy> From<&'a mut $owner> for ViewMut<'a, T> {
            fn from(owner: &'a mut $owner) -> Self {
                owner.view_mut()
            }
        }
    )*};
}

borrows!(Buffer<T>, ViewMut<'_, T>);

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), &self.allocation.context.info.name);
        write!(f, "Buffer<{element}> of {} on {device}", self.len)
    }
}
