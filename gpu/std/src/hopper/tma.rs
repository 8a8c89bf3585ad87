//! The tensor memory accelerator: one thread copies a whole box between global and shared memory.
//!
//! In shared memory a box has rows of 128 bytes, starts at a multiple of 1024 bytes and is
//! [`swizzle`]d. Positions are `[column, row, matrix]`. Loads read zeros outside the array, and
//! stores skip what is outside, except that they write each row up to a multiple of 16 bytes.

use super::Barrier;
use crate::{
    DeviceCopy, leaf,
    param::{ByRef, array_param},
};
use core::marker::PhantomData;

/// The bytes in a row of a box.
pub const ROW_BYTES: u32 = 128;

/// Where the byte at a plain row-major `address` in a box really is.
#[inline(always)]
pub const fn swizzle(address: u32) -> u32 {
    address ^ (address >> 3 & 0x70)
}

/// The driver's opaque description of an array and its box size.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct RawTensorMap(pub [u64; 16]);

/// A kernel parameter, taken as `&TensorMap<T>`, that describes a stack of matrices of `T`.
#[repr(transparent)]
pub struct TensorMap<T>(RawTensorMap, PhantomData<T>);

array_param!(DeviceCopy, TensorMap<T>, RawTensorMap);

impl<T: DeviceCopy> ByRef for TensorMap<T> {
    #[inline(always)]
    unsafe fn borrow(raw: &RawTensorMap) -> &Self {
        // SAFETY: the map is a transparent wrapper.
        unsafe { &*core::ptr::from_ref(raw).cast() }
    }
}

impl<T: DeviceCopy> TensorMap<T> {
    /// Fetches the description ahead of the first copy.
    #[inline(always)]
    pub fn prefetch(&self) {
        leaf::tma::prefetch(&self.0);
    }

    /// Starts loading the box at `position` to shared address `target`. The whole box's bytes count
    /// towards `barrier`.
    ///
    /// # Safety
    /// The box starts at a multiple of 16 bytes in its row. Nobody touches the target until they
    /// have waited for that phase of `barrier`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(&self, position: [i32; 3], target: u32, barrier: Barrier) {
        // SAFETY: passed on to the caller.
        unsafe { leaf::tma::load(&self.0, position, target, barrier.0) }
    }

    /// [`Self::load`] to the same address and barrier in each of the cluster's `blocks`, a bit mask.
    ///
    /// # Safety
    /// The conditions of `load` hold in every one of those blocks.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn multicast(&self, position: [i32; 3], target: u32, barrier: Barrier, blocks: u16) {
        // SAFETY: passed on to the caller.
        unsafe { leaf::tma::multicast(&self.0, position, target, barrier.0, blocks) }
    }

    /// Starts storing the box at shared address `source` to `position`.
    ///
    /// # Safety
    /// The map's array may be written. The box's writers called [`fence_shared_writes`] and then
    /// synchronised with the caller, and nobody changes it until [`wait_for_store_reads`] covers it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store(&self, position: [i32; 3], source: u32) {
        // SAFETY: passed on to the caller.
        unsafe { leaf::tma::store(&self.0, position, source) }
    }
}

/// Makes the calling thread's writes to shared memory visible to tensor copies and wgmma.
#[inline(always)]
#[track_caller]
pub fn fence_shared_writes() {
    leaf::tma::fence_shared_writes();
}

/// Closes the calling thread's stores so far into a group.
#[inline(always)]
#[track_caller]
pub fn commit_stores() {
    leaf::tma::commit_stores();
}

/// Waits until all but the calling thread's newest `PENDING` groups have read their boxes.
#[inline(always)]
#[track_caller]
pub fn wait_for_store_reads<const PENDING: usize>() {
    leaf::tma::wait_for_store_reads::<PENDING>();
}
