//! The types that a kernel can take, and how each is rebuilt from its PTX parameters.

use crate::{DeviceCopy, Fingerprint};

/// A type that a kernel can take by value.
///
/// Derive it on an enum or struct that has a `repr`. Unlike [`DeviceCopy`] types, these need not be
/// valid for every bit pattern, and so cannot be the elements of a buffer.
///
/// # Safety
/// It holds no reference, and `LAYOUT` covers its size, alignment and field offsets.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value",
    note = "use numbers, `bool`, arrays, or a `#[repr(C)]` struct with `#[derive(DeviceCopy)]`",
    note = "an enum, or a struct that holds one, needs a `repr` and `#[derive(ByValue)]`",
    note = "outputs are taken by reference, as in `&mut Out<f32>`"
)]
pub unsafe trait ByValue: Copy + Send + Sync + 'static {
    /// A hash of the layout.
    const LAYOUT: Fingerprint;
}

// SAFETY: `DeviceCopy` promises more.
unsafe impl<T: DeviceCopy> ByValue for T {
    const LAYOUT: Fingerprint = T::LAYOUT;
}

// SAFETY: one byte everywhere, and only the host writes it.
unsafe impl ByValue for bool {
    const LAYOUT: Fingerprint = Fingerprint::of::<Self>("bool");
}

// SAFETY: four bytes everywhere, and only the host writes them.
unsafe impl ByValue for char {
    const LAYOUT: Fingerprint = Fingerprint::of::<Self>("char");
}

/// A type that a kernel can take behind `&` or `&mut`, or a raw pointer.
///
/// # Safety
/// `LAYOUT` covers the layout of `Raw` and of the data that it points to.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a reference to `{Self}`",
    note = "kernels take `&[T]`, `&T`, `&[Atomic<T>]`, `&Atomic<T>`, `&mut Out<T>`, \
            `&mut Out2d<T>`, `&mut Tiles<T, R, C>`, `&mut Sink<T>` and `&mut Total<T>`"
)]
pub unsafe trait Param {
    /// What the host passes.
    type Raw: Copy;
    /// A hash of the layout.
    const LAYOUT: Fingerprint;
}

/// A parameter taken behind `&`.
#[diagnostic::on_unimplemented(message = "a kernel cannot take `&{Self}`")]
pub trait ByRef: Param {
    /// Views the launch's one copy of the argument.
    ///
    /// # Safety
    /// `raw` came from an `Arg` for this type.
    unsafe fn borrow(raw: &Self::Raw) -> &Self;
}

/// A parameter taken behind `&mut`, of which each thread has its own copy.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `&mut {Self}`",
    label = "every thread would hold the same `&mut`",
    note = "take `&mut Out<T>`, `&mut Sink<T>` or `&Atomic<T>`"
)]
pub trait ByMut: Param + Sized {
    /// Makes the calling thread's copy.
    ///
    /// # Safety
    /// `raw` came from an `Arg` for this type, and each thread calls this once.
    unsafe fn own(raw: Self::Raw) -> Self;
}

/// The address and length of an array in device memory. The address is aligned and not null.
#[repr(C)]
#[derive(Debug)]
pub struct Span<T> {
    /// The first element.
    pub start: *mut T,
    /// The number of elements.
    pub len: usize,
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

/// The address and shape of a row-major array in device memory, whose rows have no gaps.
#[repr(C)]
#[derive(Debug)]
pub struct Plane<T> {
    /// The first element.
    pub start: *mut T,
    /// The number of rows.
    pub rows: usize,
    /// The length of a row.
    pub columns: usize,
}

impl<T> Clone for Plane<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Plane<T> {}

/// Implements `Param` for a type that gives access to elements of a type `T`.
macro_rules! array_param {
    ($bound:path, $type:ty, $raw:ty) => {
        // SAFETY: the raw form is pointers and counts, and the hash covers what they lead to.
        unsafe impl<T: $bound> $crate::param::Param for $type {
            type Raw = $raw;
            const LAYOUT: $crate::Fingerprint = $crate::Fingerprint::of::<$raw>(stringify!($type))
                .with(<T as $crate::DeviceCopy>::LAYOUT);
        }
    };
}
pub(crate) use array_param;

array_param!(DeviceCopy, [T], Span<T>);
array_param!(DeviceCopy, T, *const T);
array_param!(DeviceCopy, *const T, *const T);
array_param!(DeviceCopy, *mut T, *mut T);

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> ByRef for T {
    #[inline(always)]
    unsafe fn borrow(raw: &*const T) -> &T {
        // SAFETY: the host lent this element for the launch.
        unsafe { &**raw }
    }
}

/// Rebuilds a slice from its two slots.
///
/// # Safety
/// The slots hold the address and length of an array that is valid for the whole launch.
#[doc(hidden)]
#[inline(always)]
pub unsafe fn slice<'launch, T>(start: *const u8, len: *const u8) -> &'launch [T] {
    // SAFETY: passed on to the caller.
    unsafe {
        core::slice::from_raw_parts(start.cast::<*const T>().read(), len.cast::<usize>().read())
    }
}

/// Rebuilds a `&mut` parameter from its slot.
///
/// # Safety
/// As for [`ByMut::own`], with the raw form in `slot`.
#[doc(hidden)]
#[inline(always)]
pub unsafe fn own<P: ByMut>(slot: *const u8) -> P {
    // SAFETY: passed on to the caller.
    unsafe { P::own(slot.cast::<P::Raw>().read()) }
}
