//! Atomic instructions, spelled out for each order and scope.

use crate::{
    atomic::{Order, Scope},
    leaf::Update,
};
use core::arch::asm;

/// Runs `OPCODE.ORDER.SCOPE` followed by `$rest`, with the given spelling of each order.
macro_rules! ordered {
    ($opcode:literal, $order:ident [$acquire:literal, $release:literal, $both:literal],
        $scope:ident, $($rest:tt)*) => {
        match $order {
            Order::Relaxed => scoped!($opcode, ".relaxed", $scope, $($rest)*),
            Order::Acquire => scoped!($opcode, $acquire, $scope, $($rest)*),
            Order::Release => scoped!($opcode, $release, $scope, $($rest)*),
            Order::AcqRel => scoped!($opcode, $both, $scope, $($rest)*),
        }
    };
}

macro_rules! scoped {
    ($opcode:literal, $order:literal, $scope:ident, [$($text:literal),*] $($operands:tt)*) => {
        match $scope {
            Scope::Block => asm!(concat!($opcode, $order, ".cta", $($text),*) $($operands)*, options(nostack)),
            Scope::Device => asm!(concat!($opcode, $order, ".gpu", $($text),*) $($operands)*, options(nostack)),
            Scope::System => asm!(concat!($opcode, $order, ".sys", $($text),*) $($operands)*, options(nostack)),
        }
    };
}

#[inline(always)]
pub fn fence(scope: Scope) {
    // SAFETY: a fence only orders.
    unsafe { scoped!("fence", ".sc", scope, [";"]) }
}

pub trait Word: Copy {
    unsafe fn atomic_load(place: *mut Self, order: Order, scope: Scope) -> Self;
    unsafe fn atomic_store(place: *mut Self, value: Self, order: Order, scope: Scope);
    unsafe fn atomic_update(
        update: Update,
        place: *mut Self,
        value: Self,
        order: Order,
        scope: Scope,
    ) -> Self;
    unsafe fn atomic_compare_and_swap(
        place: *mut Self,
        expected: Self,
        new: Self,
        order: Order,
        scope: Scope,
    ) -> Self;
}

macro_rules! word {
    ($type:ty, $class:ident, $bits:literal, $($update:ident = $name:literal $suffix:literal),*) => {
        impl Word for $type {
            #[inline(always)]
            unsafe fn atomic_load(place: *mut Self, order: Order, scope: Scope) -> Self {
                let value;
                // SAFETY: the caller vouches for `place`.
                unsafe {
                    ordered!("ld", order [".acquire", ".relaxed", ".acquire"], scope,
                        [$bits, " {}, [{}];"], out($class) value, in(reg64) place);
                }
                value
            }

            #[inline(always)]
            unsafe fn atomic_store(place: *mut Self, value: Self, order: Order, scope: Scope) {
                // SAFETY: the caller vouches for `place`.
                unsafe {
                    ordered!("st", order [".relaxed", ".release", ".release"], scope,
                        [$bits, " [{}], {};"], in(reg64) place, in($class) value);
                }
            }

            #[inline(always)]
            unsafe fn atomic_update(update: Update, place: *mut Self, value: Self, order: Order, scope: Scope) -> Self {
                let old;
                // SAFETY: the caller vouches for `place`.
                unsafe {
                    #[allow(unreachable_patterns)]
                    match update {
                        $(Update::$update => ordered!("atom", order [".acquire", ".release", ".acq_rel"], scope,
                            [$name, $suffix, " {}, [{}], {};"], out($class) old, in(reg64) place, in($class) value),)*
                        _ => unreachable!(),
                    }
                }
                old
            }

            #[inline(always)]
            unsafe fn atomic_compare_and_swap(place: *mut Self, expected: Self, new: Self, order: Order, scope: Scope) -> Self {
                let old;
                // SAFETY: the caller vouches for `place`.
                unsafe {
                    ordered!("atom", order [".acquire", ".release", ".acq_rel"], scope,
                        [".cas", $bits, " {}, [{}], {}, {};"],
                        out($class) old, in(reg64) place, in($class) expected, in($class) new);
                }
                old
            }
        }
    };
}

macro_rules! integer_word {
    ($type:ty, $class:ident, $bits:literal, $unsigned:literal, $own:literal) => {
        word!($type, $class, $bits, Swap = ".exch" $bits, Add = ".add" $unsigned, Min = ".min" $own,
            Max = ".max" $own, And = ".and" $bits, Or = ".or" $bits, Xor = ".xor" $bits);
    };
}

integer_word!(u32, reg32, ".b32", ".u32", ".u32");
integer_word!(i32, reg32, ".b32", ".u32", ".s32");
integer_word!(u64, reg64, ".b64", ".u64", ".u64");
integer_word!(i64, reg64, ".b64", ".u64", ".s64");
word!(f32, reg32, ".b32", Swap = ".exch" ".b32", Add = ".add" ".f32");
word!(f64, reg64, ".b64", Swap = ".exch" ".b64", Add = ".add" ".f64");
