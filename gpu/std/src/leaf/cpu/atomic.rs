//! Atomics on the CPU's own, at the strongest order. The checks are told the order that was asked.

use crate::{
    atomic::{Order, Scope},
    leaf::Update,
};
use core::sync::atomic::{self, AtomicU32, AtomicU64, Ordering::SeqCst};
use warpsmith_sim::{
    memory::{self, Atomic, Effect},
    shared,
};

fn simulated(scope: Scope) -> memory::Scope {
    match scope {
        Scope::Block => memory::Scope::Block,
        Scope::Device => memory::Scope::Device,
        Scope::System => memory::Scope::System,
    }
}

#[track_caller]
pub fn fence(scope: Scope) {
    atomic::fence(SeqCst);
    memory::note_fence(simulated(scope));
}

/// One instruction, which writes what `change` makes of the old value, if anything.
#[track_caller]
unsafe fn run<T: Word>(
    place: *mut T,
    [reads, writes]: [bool; 2],
    (order, scope): (Order, Scope),
    change: impl Fn(T) -> Option<T>,
) -> T {
    let acquires = matches!(order, Order::Acquire | Order::AcqRel);
    let releases = matches!(order, Order::Release | Order::AcqRel);
    let atomic = Atomic { reads, writes, acquires, releases, scope: simulated(scope) };
    memory::around_atomic(place, atomic, || {
        // SAFETY: passed on to the caller.
        let old = unsafe { T::modify(place, &change) };
        match change(old) {
            None => (old, Effect::Looked),
            Some(new) if new.same_bits(old) => (old, Effect::Rewrote),
            Some(_) => (old, Effect::Changed),
        }
    })
}

pub trait Word: Copy {
    /// Replaces the value with what `change` makes of it, if anything, and returns the old one.
    unsafe fn modify(place: *mut Self, change: impl Fn(Self) -> Option<Self>) -> Self;
    fn updated(self, update: Update, value: Self, in_shared: bool) -> Self;
    fn same_bits(self, other: Self) -> bool;

    #[track_caller]
    unsafe fn atomic_load(place: *mut Self, order: Order, scope: Scope) -> Self {
        // SAFETY: passed on to the caller.
        unsafe { run(place, [true, false], (order, scope), |_| None) }
    }

    #[track_caller]
    unsafe fn atomic_store(place: *mut Self, value: Self, order: Order, scope: Scope) {
        // SAFETY: passed on to the caller.
        unsafe { run(place, [false, true], (order, scope), |_| Some(value)) };
    }

    #[track_caller]
    unsafe fn atomic_update(
        update: Update,
        place: *mut Self,
        value: Self,
        order: Order,
        scope: Scope,
    ) -> Self {
        let in_shared = shared::contains(place.cast());
        let change = |old: Self| Some(old.updated(update, value, in_shared));
        // SAFETY: passed on to the caller.
        unsafe { run(place, [true; 2], (order, scope), change) }
    }

    #[track_caller]
    unsafe fn atomic_compare_and_swap(
        place: *mut Self,
        expected: Self,
        new: Self,
        order: Order,
        scope: Scope,
    ) -> Self {
        let change = |old: Self| old.same_bits(expected).then_some(new);
        // SAFETY: passed on to the caller.
        unsafe { run(place, [true; 2], (order, scope), change) }
    }
}

/// In global memory, a GPU's atomic addition takes subnormal inputs and results as zeros.
fn add_f32(old: f32, value: f32, in_shared: bool) -> f32 {
    let flush = |x: f32| if x.is_subnormal() && !in_shared { 0.0_f32.copysign(x) } else { x };
    flush(flush(old) + flush(value))
}

macro_rules! word {
    ($type:ty, $bits:ty, $atomic:ty, |$old:ident, $value:ident, $in_shared:pat_param|
        $($update:ident => $new:expr),*) => {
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

            fn updated(self, update: Update, $value: Self, $in_shared: bool) -> Self {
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
        word!($type, $bits, $atomic, |old, value, _| Add => old.wrapping_add(value), Min => old.min(value),
            Max => old.max(value), And => old & value, Or => old | value, Xor => old ^ value);
    };
}

integer_word!(u32, u32, AtomicU32);
integer_word!(i32, u32, AtomicU32);
integer_word!(u64, u64, AtomicU64);
integer_word!(i64, u64, AtomicU64);
word!(f32, u32, AtomicU32, |old, value, in_shared| Add => add_f32(old, value, in_shared));
word!(f64, u64, AtomicU64, |old, value, _| Add => old + value);
