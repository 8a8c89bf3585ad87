//! Atomics and fences with an explicit order and scope.
//!
//! `core::sync::atomic` also works, but every ordering above `Relaxed` costs two system-wide
//! fences, and the simulator cannot see those accesses.

use crate::{
    DeviceCopy, leaf,
    leaf::Update,
    param::{ByRef, Span, array_param},
    shared::Shared,
};
use core::cell::UnsafeCell;

/// How an atomic access orders the thread's other accesses, as in `core`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Orders nothing else.
    Relaxed,
    /// Later accesses stay after it. Means nothing for a store.
    Acquire,
    /// Earlier accesses stay before it. Means nothing for a load.
    Release,
    /// Both.
    AcqRel,
}

/// The threads for which an access is atomic and ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// The caller's block.
    Block,
    /// All threads on this GPU.
    Device,
    /// All GPUs and the host.
    System,
}

/// A sequentially consistent fence among the threads of `scope`.
#[inline(always)]
#[track_caller]
pub fn fence(scope: Scope) {
    leaf::atomic::fence(scope);
}

/// A number that has atomic instructions.
pub trait AtomicValue: DeviceCopy + leaf::atomic::Word {}

/// An integer that has atomic instructions.
pub trait AtomicInteger: AtomicValue {}

macro_rules! mark {
    ($trait:ident: $($type:ty),*) => {$(impl $trait for $type {})*};
}
mark!(AtomicValue: u32, i32, u64, i64, f32, f64);
mark!(AtomicInteger: u32, i32, u64, i64);

/// A number that many threads may update. A kernel takes `&Atomic<T>` or `&[Atomic<T>]`.
///
/// Its methods are relaxed and device-wide; [`Atomic::with`] chooses otherwise.
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

// SAFETY: every access is atomic.
unsafe impl<T: AtomicValue> Sync for Atomic<T> {}

array_param!(AtomicValue, [Atomic<T>], Span<T>);
array_param!(AtomicValue, Atomic<T>, *mut T);

impl<T: AtomicValue> ByRef for Atomic<T> {
    #[inline(always)]
    unsafe fn borrow(raw: &*mut T) -> &Self {
        // SAFETY: the host lent this element for the launch, and to this parameter alone.
        unsafe { Self::from_ptr(*raw) }
    }
}

/// An [`Atomic`] with the order and scope of its next access.
#[derive(Clone, Copy)]
pub struct Ordered<'a, T> {
    atomic: &'a Atomic<T>,
    order: Order,
    scope: Scope,
}

impl<T: AtomicValue> Atomic<T> {
    /// Views a number in global or shared memory as atomic.
    ///
    /// # Safety
    /// `pointer` is valid and aligned for `'a`, and no plain access races with the atomic ones.
    #[inline(always)]
    pub unsafe fn from_ptr<'a>(pointer: *mut T) -> &'a Self {
        // SAFETY: `Atomic<T>` is laid out as `T`, and the caller vouches for the rest.
        unsafe { &*pointer.cast() }
    }

    /// Chooses the order and scope of an access.
    #[inline(always)]
    pub fn with(&self, order: Order, scope: Scope) -> Ordered<'_, T> {
        Ordered { atomic: self, order, scope }
    }
}

/// Gives `Ordered` each method, and `Atomic` and `Shared` its relaxed form.
macro_rules! accesses {
    ($bound:ident: $($(#[$doc:meta])* fn $name:ident($($argument:ident),*) $(-> $result:ty)? =
        $leaf:ident($($extra:expr)?);)*) => {
        impl<T: $bound> Ordered<'_, T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(self, $($argument: T),*) $(-> $result)? {
                // SAFETY: an `Atomic` is valid, aligned and only ever accessed atomically.
                unsafe { T::$leaf($($extra,)? self.atomic.0.get(), $($argument,)* self.order, self.scope) }
            }
        )*}

        impl<T: $bound> Atomic<T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(&self, $($argument: T),*) $(-> $result)? {
                self.with(Order::Relaxed, Scope::Device).$name($($argument),*)
            }
        )*}

        /// Relaxed atomic accesses to the element at `index`, which panic if it is out of range.
        impl<T: $bound> Shared<T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(self, index: usize, $($argument: T),*) $(-> $result)? {
                // SAFETY: the element is in the caller's block, and the reference ends here. A
                // `Shared` has only volatile accesses besides, whose races are defined.
                let atomic = unsafe { Atomic::from_ptr(self.element(index)) };
                atomic.with(Order::Relaxed, Scope::Block).$name($($argument),*)
            }
        )*}
    };
}

accesses! { AtomicValue:
    /// Reads the value.
    fn load() -> T = atomic_load();
    /// Writes the value.
    fn store(value) = atomic_store();
    /// Writes the value and returns the old one.
    fn swap(value) -> T = atomic_update(Update::Swap);
    /// Writes `new` if the value has the bits of `expected`, and returns the old value.
    fn compare_and_swap(expected, new) -> T = atomic_compare_and_swap();
    /// Adds and returns the old value. Integers wrap; in global memory, `f32` flushes subnormals.
    fn fetch_add(value) -> T = atomic_update(Update::Add);
}

accesses! { AtomicInteger:
    /// Keeps the smaller value and returns the old one.
    fn fetch_min(value) -> T = atomic_update(Update::Min);
    /// Keeps the larger value and returns the old one.
    fn fetch_max(value) -> T = atomic_update(Update::Max);
    /// Applies a bitwise and, and returns the old value.
    fn fetch_and(value) -> T = atomic_update(Update::And);
    /// Applies a bitwise or, and returns the old value.
    fn fetch_or(value) -> T = atomic_update(Update::Or);
    /// Applies a bitwise exclusive or, and returns the old value.
    fn fetch_xor(value) -> T = atomic_update(Update::Xor);
}
