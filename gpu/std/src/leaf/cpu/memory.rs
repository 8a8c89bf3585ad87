//! Loads and stores, and the block's shared memory.

use crate::memory::{PACK_BYTES, pack_align};
use core::{
    alloc::Layout,
    mem::MaybeUninit,
    sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed},
};
use warpsmith_sim::{memory, shared};

pub use shared::{address_of as shared_address, dynamic as dynamic_shared};

#[inline]
#[track_caller]
pub unsafe fn load<T: Copy, const W: usize>(source: *const T) -> [T; W] {
    memory::before_load(source, W, const { pack_align::<T>(W) });
    // SAFETY: passed on to the caller.
    unsafe { source.cast::<[T; W]>().read() }
}

#[inline]
#[track_caller]
pub unsafe fn store<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    let align = const { pack_align::<T>(W) };
    // SAFETY: passed on to the caller.
    unsafe { memory::around_store(target, W, align, || target.cast::<[T; W]>().write(values)) }
}

#[inline]
#[track_caller]
pub unsafe fn load_volatile<T: Copy>(source: *const T) -> T {
    memory::before_volatile_load(source);
    // SAFETY: passed on to the caller.
    unsafe { source.read_volatile() }
}

/// Blocks run on different OS threads, so stores that may race must be atomic.
#[inline]
#[track_caller]
pub unsafe fn store_racy<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    let align = const { pack_align::<T>(W) };
    // SAFETY: passed on to the caller.
    unsafe { memory::around_store(target, W, align, || write_atomically(target, values)) }
}

#[inline]
unsafe fn write_atomically<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    // SAFETY: the caller vouches for `target`, and the units cover `values` exactly.
    unsafe {
        if align_of::<T>() >= 4 {
            let words = values.as_ptr().cast::<MaybeUninit<u32>>();
            for index in 0..size_of_val(&values) / 4 {
                let word = freeze(words.add(index).read());
                AtomicU32::from_ptr(target.cast::<u32>().add(index)).store(word, Relaxed);
            }
        } else {
            for index in 0..size_of_val(&values) {
                let mut word = MaybeUninit::new(0_u32);
                word.as_mut_ptr()
                    .cast::<u8>()
                    .copy_from(values.as_ptr().cast::<u8>().add(index), 1);
                let byte = freeze(word).to_ne_bytes()[0];
                AtomicU8::from_ptr(target.cast::<u8>().add(index)).store(byte, Relaxed);
            }
        }
    }
}

#[inline]
#[track_caller]
pub unsafe fn load_shared<T: Copy>(source: *const T) -> T {
    // Refuses a handle that was carried out of its block.
    shared_address(source.cast());
    // SAFETY: in the calling block's window, which only this OS thread touches.
    unsafe { load_volatile(source) }
}

#[inline]
#[track_caller]
pub unsafe fn store_shared<T: Copy>(target: *mut T, value: T) {
    shared_address(target.cast());
    // SAFETY: as for `load_shared`.
    unsafe { memory::around_store(target, 1, align_of::<T>(), || target.write_volatile(value)) }
}

/// Fixes the bits of a word that may hold padding.
#[inline]
pub fn freeze(word: MaybeUninit<u32>) -> u32 {
    let frozen;
    // SAFETY: emits nothing; the register keeps whatever bits it had.
    #[allow(asm_sub_register)]
    unsafe {
        core::arch::asm!("/* {} */", inlateout(reg) word => frozen, options(pure, nomem, nostack, preserves_flags));
    }
    frozen
}

#[track_caller]
pub fn __warpsmith_shared_array<Array, Site>() -> *mut u8 {
    let layout = Layout::new::<Array>().align_to(PACK_BYTES).expect("16 is an alignment");
    shared::static_array(typeid::of::<(Array, Site)>(), layout)
}

/// Says that the code at `caller` is given a `&mut T` to this element of global memory.
#[inline(always)]
pub fn note_exclusive<T>(element: *mut T, caller: &'static core::panic::Location<'static>) {
    // SAFETY: callers are about to make that reference, to a type for which any bytes are a value.
    unsafe { memory::before_lending(element, caller) }
}
