//! Wide loads and stores through raw pointers, in global or shared memory.
//!
//! A pack is `W` adjacent elements that move in accesses of up to 16 bytes.

use crate::leaf;

/// The widest access that one thread can make.
pub const PACK_BYTES: usize = 16;

/// The number of `T`s that fill the widest access, or 1 if no number does.
pub const fn pack_width<T>() -> usize {
    let size = size_of::<T>();
    if size.is_power_of_two() && size < PACK_BYTES { PACK_BYTES / size } else { 1 }
}

/// The alignment that a pack of `width` elements needs: its size, up to 16 bytes.
#[inline(always)]
pub const fn pack_align<T>(width: usize) -> usize {
    let size = width * size_of::<T>();
    if width == 1 || !size.is_power_of_two() || align_of::<T>() > PACK_BYTES {
        align_of::<T>()
    } else if size < PACK_BYTES {
        size
    } else {
        PACK_BYTES
    }
}

/// Loads a pack.
///
/// # Safety
/// `source` is valid for `W` elements, aligned to [`pack_align`], and no thread writes them now.
#[inline(always)]
#[track_caller]
pub unsafe fn load<T: Copy, const W: usize>(source: *const T) -> [T; W] {
    // SAFETY: passed on to the caller.
    unsafe { leaf::memory::load(source) }
}

/// Stores a pack.
///
/// # Safety
/// `target` is valid for `W` elements, aligned to [`pack_align`], and no other thread uses them now.
#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    // SAFETY: passed on to the caller.
    unsafe { leaf::memory::store(target, values) }
}

/// Loads a value that another block published, bypassing this multiprocessor's cache.
///
/// # Safety
/// `source` is valid and aligned, and its writer's store happens before this load.
#[inline(always)]
#[track_caller]
pub unsafe fn load_fresh<T: Copy>(source: *const T) -> T {
    // SAFETY: passed on to the caller.
    unsafe { leaf::memory::load_volatile(source) }
}

/// Builds an array whose elements stay in registers.
#[inline(always)]
pub fn array<T: Copy, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let mut elements = [core::mem::MaybeUninit::uninit(); N];
    crate::unroll!(for index in 0..N {
        elements[index].write(element(index));
    });
    // SAFETY: every element was written, and `MaybeUninit<T>` is laid out as `T`.
    unsafe { core::mem::transmute_copy(&elements) }
}

/// Panics as a slice would if `index` is out of range.
#[inline(always)]
#[track_caller]
pub(crate) fn check_index(index: usize, len: usize) {
    // SAFETY: a slice of a zero-sized type needs no memory.
    let units = unsafe { core::slice::from_raw_parts(core::ptr::dangling::<()>(), len) };
    units[index]
}
