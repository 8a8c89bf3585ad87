//! Types that can live in GPU memory.

use crate::{Dim3, Fingerprint, bf16, f16};

/// Plain data that can be copied between host and GPU. Derive it on a `#[repr(C)]` struct.
///
/// # Safety
/// Every bit pattern is a value of the type, it holds no reference, and `LAYOUT` covers its size,
/// alignment and field offsets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot live in GPU memory",
    note = "use numbers, arrays of them, or a `#[repr(C)]` struct with `#[derive(DeviceCopy)]`"
)]
pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {
    /// A hash of the layout. The build fails if host and GPU compute different ones.
    const LAYOUT: Fingerprint;
}

macro_rules! plain_data {
    ($($type:ty),*) => {$(
        // SAFETY: made of numbers alone, so any bit pattern is a value.
        unsafe impl $crate::DeviceCopy for $type {
            const LAYOUT: $crate::Fingerprint = $crate::Fingerprint::of::<Self>(stringify!($type));
        }
    )*};
}

#[cfg(feature = "glam")]
pub(crate) use plain_data;

plain_data!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
plain_data!(f16, bf16, f32, f64, Dim3, ());

// SAFETY: an array is its elements side by side.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const LAYOUT: Fingerprint = T::LAYOUT.with_number(N);
}
