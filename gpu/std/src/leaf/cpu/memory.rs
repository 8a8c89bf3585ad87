//! Loads and stores, and the block's shared memory.

use crate::memory::{PACK_BYTES, pack_align};
use core::{
    alloc::Layout,
    mem::MaybeUninit,
    sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed},
};
use warpsmith_sim::shared;

pub use shared::{address_of as shared_address, dynamic as dynamic_shared};

/// A GPU faults on a misaligned access where a CPU would not notice.
#[inline]
#[track_caller]
fn check_alignment<T, const W: usize>(pointer: *const T) {
    let align = const { pack_align::<T>(W) };
    assert!(pointer.addr().is_multiple_of(align), "{pointer:p} is not aligned to {align} bytes");
}

#[inline]
#[track_caller]
pub unsafe fn load<T: Copy, const W: usize>(source: *const T) -> [T; W] {
    check_alignment::<T, W>(source);
    // SAFETY: passed on to the caller.
    unsafe { source.cast::<[T; W]>().read() }
}

#[inline]
#[track_caller]
pub unsafe fn store<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    check_alignment::<T, W>(target);
    // SAFETY: passed on to the caller.
    unsafe { target.cast::<[T; W]>().write(values) }
}

#[inline]
#[track_caller]
pub unsafe fn load_volatile<T: Copy>(source: *const T) -> T {
    // SAFETY: passed on to the caller.
    unsafe { load::<T, 1>(source)[0] }
}

/// Blocks run on different OS threads, so stores that may race must be atomic.
#[inline]
#[track_caller]
pub unsafe fn store_racy<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    check_alignment::<T, W>(target);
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
    unsafe { source.read_volatile() }
}

#[inline]
#[track_caller]
pub unsafe fn store_shared<T: Copy>(target: *mut T, value: T) {
    shared_address(target.cast());
    // SAFETY: as for `load_shared`.
    unsafe { target.write_volatile(value) }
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

/// The pointer behind an address in the calling block's shared window.
#[track_caller]
pub(super) fn shared_pointer<T>(address: u32) -> *mut T {
    let pointer = shared::pointer_to(warpsmith_sim::thread::block_rank(), address).cast::<T>();
    assert!(pointer.is_aligned(), "shared address {address} is not aligned to {}", align_of::<T>());
    pointer
}

/// Says that the code at `caller` is given a `&mut T` to this element of global memory.
#[inline(always)]
pub fn note_exclusive<T>(_element: *mut T, _caller: &'static core::panic::Location<'static>) {}
