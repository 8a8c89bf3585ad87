//! Shared memory: fast scratch that the threads of one block have in common.

use crate::{DeviceCopy, leaf, memory};

/// Declares a shared array of a fixed length, and returns a [`Shared`] handle to it.
///
/// Each place in the source has its own array, once per instance of a generic function.
///
/// ```
/// use warpsmith_std::prelude::*;
///
/// #[kernel(block = 64)]
/// pub fn reverse(values: &mut Out<u32>) {
///     let tile = shared![u32; 64];
///     let rank = thread::rank() as usize;
///     let Some((_, value)) = values.element() else { return };
///     tile.set(rank, *value);
///     thread::sync_threads();
///     *value = tile.get(63 - rank);
/// }
/// ```
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {
        $crate::shared::declare::<[$element; $len], $element, _>(|| ())
    };
}

/// A handle to an array in the block's shared memory. Its contents start out arbitrary.
///
/// Another thread's `set` is visible after a barrier. Without one, `get` returns the old value,
/// the new one or a mix of their bytes, which is a bug but not undefined behaviour.
pub struct Shared<T> {
    start: *mut T,
    len: usize,
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<T> {}

/// The array of `shared!`, which is laid out as `Array`. The closure's type names the place.
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn declare<Array, T: DeviceCopy, Site>(_: Site) -> Shared<T> {
    const { assert!(align_of::<Array>() >= align_of::<T>()) };
    let start = leaf::memory::__warpsmith_shared_array::<Array, Site>().cast();
    Shared { start, len: size_of::<Array>().checked_div(size_of::<T>()).unwrap_or(usize::MAX) }
}

/// The launch's dynamic shared memory, aligned to 1024 bytes, as an array of as many `T`s as fit.
///
/// Every call returns the same memory. Divide it with [`Shared::split_at`].
#[inline(always)]
pub fn dynamic<T: DeviceCopy>() -> Shared<T> {
    const { assert!(align_of::<T>() <= 1024 && size_of::<T>() > 0) };
    let (start, bytes) = leaf::memory::dynamic_shared();
    Shared { start: start.cast(), len: bytes / size_of::<T>() }
}

/// The address of `pointer` within the block's shared window, as tensor instructions take it.
#[inline(always)]
#[track_caller]
pub fn address_of<T>(pointer: *const T) -> u32 {
    leaf::memory::shared_address(pointer.cast())
}

impl<T: DeviceCopy> Shared<T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The first element, aligned to at least 16 bytes unless the array came from a split.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        self.start
    }

    /// Reads an element. Panics if `index` is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        memory::check_index(index, self.len);
        // SAFETY: in range, and any bytes are a `T`.
        unsafe { leaf::memory::load_shared(self.start.add(index)) }
    }

    /// Writes an element. Panics if `index` is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        memory::check_index(index, self.len);
        // SAFETY: in range, and no reference to the element exists.
        unsafe { leaf::memory::store_shared(self.start.add(index), value) }
    }

    /// The elements before `middle` and those from it on. Panics if `middle` is past the end.
    #[inline(always)]
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        assert!(middle <= self.len, "split point is past the end of the shared array");
        let rest = Self { start: self.start.wrapping_add(middle), len: self.len - middle };
        (Self { len: middle, ..self }, rest)
    }
}
