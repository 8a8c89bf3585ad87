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
///     tile.set(rank, values.element().map_or(0, |(_, value)| *value));
///     thread::sync_threads();
///     if let Some((_, value)) = values.element() {
///         *value = tile.get(63 - rank);
///     }
/// }
/// ```
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {
        $crate::shared::declare::<[$element; $len], $element, _>(|| ())
    };
}

/// Declares a shared array as [`shared!`] does, and returns a raw pointer to its first element.
///
/// The elements may be of any type, and start out uninitialised.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $len:expr) => {
        $crate::shared::declare_raw::<[$element; $len], _>(|| ()).cast::<$element>()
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
pub fn declare<Array, T: DeviceCopy, Site>(site: Site) -> Shared<T> {
    const { assert!(align_of::<Array>() >= align_of::<T>()) };
    let start = declare_raw::<Array, Site>(site).cast();
    Shared { start, len: size_of::<Array>().checked_div(size_of::<T>()).unwrap_or(usize::MAX) }
}

/// The memory of `shared_array!`.
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn declare_raw<Array, Site>(_: Site) -> *mut u8 {
    leaf::memory::__warpsmith_shared_array::<Array, Site>()
}

/// The start of the launch's dynamic shared memory, aligned to 1024 bytes.
#[inline(always)]
pub fn dynamic_shared_mem<T>() -> *mut T {
    leaf::memory::dynamic_shared().0.cast()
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

    /// The address of an element, for the calling thread to access.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn element(self, index: usize) -> *mut T {
        memory::check_index(index, self.len);
        // The simulator refuses a handle that was carried out of its block.
        address_of(self.start);
        self.start.wrapping_add(index)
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
