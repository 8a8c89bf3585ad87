//! The last layer of a reduction: from one state per thread to one result per launch.

use super::{Meeting, Reducer};
use crate::{
    DeviceCopy,
    atomic::{Atomic, Order, Scope},
    memory,
    param::{ByMut, array_param},
    thread, unroll,
};

/// The scratch space and destination behind a [`Total`], as the host passes them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawTotal {
    /// Room for `capacity` states of [`Self::MAX_BYTES`] each, aligned to that size.
    pub partials: *mut u8,
    /// Blocks that have finished. It is zero between launches.
    pub arrivals: *mut u32,
    /// The result in device memory, or its mailbox in mapped host memory.
    pub result: *mut u8,
    /// The most blocks that the launch may have.
    pub capacity: u32,
    /// Zero for a result in device memory. Otherwise the mailbox gets one `u64` per four bytes of
    /// the result, with this number in its high half, so that the host sees when each has arrived.
    pub sequence: u32,
}

impl RawTotal {
    /// The largest state or result.
    pub const MAX_BYTES: usize = 64;
}

/// Where a kernel's one reduction puts its result. See [`Source::reduce`](super::Source::reduce).
pub struct Total<T> {
    raw: RawTotal,
    used: bool,
    result: core::marker::PhantomData<T>,
}

array_param!(DeviceCopy, Total<T>, RawTotal);

impl<T: DeviceCopy> ByMut for Total<T> {
    #[inline(always)]
    unsafe fn own(raw: RawTotal) -> Self {
        Self { raw, used: false, result: core::marker::PhantomData }
    }
}

impl<T: DeviceCopy> Total<T> {
    /// Merges the `state` of every thread in the grid, in a fixed order, and delivers the result.
    ///
    /// Every thread calls this once. Each block leaves its state in scratch memory, and the last
    /// to do so merges them.
    #[inline(always)]
    #[track_caller]
    pub fn finish<Item, R: Reducer<Item, Output = T>>(&mut self, reducer: R, state: R::State) {
        const { assert!(size_of::<R::State>() <= RawTotal::MAX_BYTES, "a state is at most 64 bytes") };
        const { assert!(align_of::<R::State>() <= RawTotal::MAX_BYTES) };
        assert!(!core::mem::replace(&mut self.used, true), "a `Total` takes one reduction");
        let RawTotal { partials, arrivals, capacity, .. } = self.raw;
        let parts = thread::block_count();
        assert!(parts <= capacity as usize, "too many blocks for a `Total`");
        let meeting = Meeting { arrivals, part: thread::block_rank() as u32, parts: parts as u32 };
        let merge = |first, second| reducer.merge(first, second);
        // SAFETY: the host provides the counter and a slot for each block, for this one reduction.
        let merged = unsafe { meeting.merge(partials.cast(), state, reducer.start(), merge) };
        if let Some(state) = merged {
            self.deliver(reducer.finish(state));
        }
    }

    #[inline(always)]
    fn deliver(&self, result: T) {
        const { assert!(size_of::<T>() <= RawTotal::MAX_BYTES, "a result is at most 64 bytes") };
        if self.raw.sequence == 0 {
            // SAFETY: the host lent one `T`, and one thread in the grid gets here.
            return unsafe { memory::store(self.raw.result.cast(), [result]) };
        }
        let mut words = [core::mem::MaybeUninit::new(0_u32); RawTotal::MAX_BYTES / 4];
        // SAFETY: `T` fits in the words.
        unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(result) };
        unroll!(for index in 0..size_of::<T>().div_ceil(4).max(1) {
            let word = crate::leaf::memory::freeze(words[index]);
            // SAFETY: the mailbox has a `u64` for each word, which the host only reads atomically.
            let slot = unsafe { Atomic::from_ptr(self.raw.result.cast::<u64>().add(index)) };
            let stamped = u64::from(self.raw.sequence) << 32 | u64::from(word);
            slot.with(Order::Relaxed, Scope::System).store(stamped);
        });
    }
}
