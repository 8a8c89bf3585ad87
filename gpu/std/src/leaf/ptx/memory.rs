//! Loads and stores of a chosen width, and the block's shared memory.

use crate::{marker, memory::pack_align, unroll};
use core::{arch::asm, mem::MaybeUninit};

#[derive(Clone, Copy)]
#[repr(simd)]
struct Words<const N: usize>([u32; N]);

/// Moves a `T` between registers and `memory` in accesses of `ALIGN` bytes, or 16 at most.
macro_rules! in_units {
    ($align:expr, $registers:expr, $memory:expr, |$register:ident, $place:ident| $move:expr) => {{
        macro_rules! of {
            ($unit:ty) => {
                unroll!(for index in 0..size_of_val(&$registers) / size_of::<$unit>() {
                    let $register = $registers.as_mut_ptr().cast::<MaybeUninit<$unit>>().add(index);
                    let $place = $memory.cast::<MaybeUninit<$unit>>().add(index);
                    $move;
                })
            };
        }
        if const { $align >= 16 } {
            of!(Words<4>);
        } else if const { $align == 8 } {
            of!(Words<2>);
        } else if const { $align == 4 } {
            of!(u32);
        } else if const { $align == 2 } {
            of!(u16);
        } else {
            of!(u8);
        }
    }};
}

#[inline(always)]
pub unsafe fn load<T: Copy, const W: usize>(source: *const T) -> [T; W] {
    let mut values = MaybeUninit::<[T; W]>::uninit();
    // SAFETY: the caller vouches for `source`, and the units cover `values` exactly.
    unsafe {
        in_units!(pack_align::<T>(W), values, source, |to, from| to.write_unaligned(from.read()));
        values.assume_init()
    }
}

#[inline(always)]
pub unsafe fn store<T: Copy, const W: usize>(target: *mut T, values: [T; W]) {
    let mut values = MaybeUninit::new(values);
    // SAFETY: the caller vouches for `target`, and the units cover `values` exactly.
    unsafe {
        in_units!(pack_align::<T>(W), values, target, |from, to| to.write(from.read_unaligned()))
    }
}

#[inline(always)]
pub unsafe fn load_volatile<T: Copy>(source: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller vouches for `source`, and the units cover `value` exactly.
    unsafe {
        in_units!(align_of::<T>(), value, source, |to, from| to.write(from.read_volatile()));
        value.assume_init()
    }
}

/// Volatile accesses are relaxed atomics in PTX's memory model, so a race is defined.
#[inline(always)]
pub unsafe fn store_shared<T: Copy>(target: *mut T, value: T) {
    let mut value = MaybeUninit::new(value);
    // SAFETY: the caller vouches for `target`, and the units cover `value` exactly.
    unsafe { in_units!(align_of::<T>(), value, target, |from, to| to.write_volatile(from.read())) }
}

// Racing stores to memory that the kernel never reads cannot affect the kernel.
pub use {load_volatile as load_shared, store as store_racy};

/// Fixes the bits of a word that may hold padding.
#[inline(always)]
pub fn freeze(word: MaybeUninit<u32>) -> u32 {
    let frozen;
    // SAFETY: a register move.
    unsafe {
        asm!("mov.b32 {}, {};", out(reg32) frozen, in(reg32) word, options(pure, nomem, nostack))
    };
    frozen
}

/// Not inlined until the builder has given each instance its own array.
#[inline(never)]
#[expect(clippy::extra_unused_type_parameters, reason = "`Site` keeps the instances apart")]
pub fn __warpsmith_shared_array<Array, Site>() -> *mut u8 {
    marker::__warpsmith_static_shared(const { size_of::<Array>() }, const { align_of::<Array>() })
}

#[inline(always)]
pub fn dynamic_shared() -> (*mut u8, usize) {
    let bytes: u32;
    // SAFETY: reads a special register.
    unsafe {
        asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(pure, nomem, nostack))
    };
    (marker::__warpsmith_dynamic_shared(), bytes as usize)
}

#[inline(always)]
pub fn shared_address(pointer: *const u8) -> u32 {
    let address: u64;
    // SAFETY: converts an address and touches no memory.
    unsafe {
        asm!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) pointer.addr(), options(pure, nomem, nostack));
    }
    address as u32
}

/// Says that the code at `caller` is given a `&mut T` to this element of global memory.
#[inline(always)]
pub fn note_exclusive<T>(_element: *mut T, _caller: &'static core::panic::Location<'static>) {}
