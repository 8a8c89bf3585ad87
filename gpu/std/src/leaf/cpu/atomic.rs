//! Atomics on the CPU's own, at the strongest order. Each lets the block's other threads run.

use crate::{
    atomic::{Order, Scope},
    leaf::Update,
};
use core::sync::atomic::{self, AtomicU32, AtomicU64, Ordering::SeqCst};
use warpsmith_sim::thread::yield_now;

pub fn fence(_: Scope) {
    atomic::fence(SeqCst);
}

pub trait Word: Copy {
    /// Replaces the value with what `change` makes of it, if anything, and returns the old one.
    unsafe fn modify(place: *mut Self, change: impl Fn(Self) -> Option<Self>) -> Self;
    fn updated(self, update: Update, value: Self) -> Self;
    fn same_bits(self, other: Self) -> bool;

    #[track_caller]
    unsafe fn atomic_load(place: *mut Self, _: Order, _: Scope) -> Self {
        yield_now();
        // SAFETY: passed on to the caller.
        unsafe { Self::modify(place, |_| None) }
    }

    #[track_caller]
    unsafe fn atomic_store(place: *mut Self, value: Self, order: Order, scope: Scope) {
        // SAFETY: passed on to the caller.
        unsafe { Self::atomic_update(Update::Swap, place, value, order, scope) };
    }

    #[track_caller]
    unsafe fn atomic_update(
        update: Update,
        place: *mut Self,
        value: Self,
        _: Order,
        _: Scope,
    ) -> Self {
        yield_now();
        // SAFETY: passed on to the caller.
        unsafe { Self::modify(place, |old| Some(old.updated(update, value))) }
    }

    #[track_caller]
    unsafe fn atomic_compare_and_swap(
        place: *mut Self,
        expected: Self,
        new: Self,
        _: Order,
        _: Scope,
    ) -> Self {
        yield_now();
        // SAFETY: passed on to the caller.
        unsafe { Self::modify(place, |old| old.same_bits(expected).then_some(new)) }
    }
}

macro_rules! word {
    ($type:ty, $bits:ty, $atomic:ty, |$old:ident, $value:ident| $($update:ident => $new:expr),*) => {
        impl Word for $type {
            unsafe fn modify(place: *mut Self, change: impl Fn(Self) -> Option<Self>) -> Self {
                let decode = |bits: $bits| Self::from_ne_bytes(bits.to_ne_bytes());
                let encode = |value: Self| <$bits>::from_ne_bytes(value.to_ne_bytes());
                // SAFETY: the caller vouches for `place`, and both types have one size.
                let atomic = unsafe { <$atomic>::from_ptr(place.cast()) };
                let (Ok(old) | Err(old)) =
                    atomic.fetch_update(SeqCst, SeqCst, |bits| change(decode(bits)).map(encode));
                decode(old)
            }

            fn updated(self, update: Update, $value: Self) -> Self {
                let $old = self;
                #[allow(unreachable_patterns)]
                match update {
                    Update::Swap => $value,
                    $(Update::$update => $new,)*
                    _ => unreachable!("floats have no such atomic"),
                }
            }

            fn same_bits(self, other: Self) -> bool {
                self.to_ne_bytes() == other.to_ne_bytes()
            }
        }
    };
}

macro_rules! integer_word {
    ($type:ty, $bits:ty, $atomic:ty) => {
        word!($type, $bits, $atomic, |old, value| Add => old.wrapping_add(value), Min => old.min(value),
            Max => old.max(value), And => old & value, Or => old | value, Xor => old ^ value);
    };
}

integer_word!(u32, u32, AtomicU32);
integer_word!(i32, u32, AtomicU32);
integer_word!(u64, u64, AtomicU64);
integer_word!(i64, u64, AtomicU64);
word!(f32, u32, AtomicU32, |old, value| Add => old + value);
word!(f64, u64, AtomicU64, |old, value| Add => old + value);
