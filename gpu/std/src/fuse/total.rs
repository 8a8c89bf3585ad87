//! The last layer of a reduction: from one state per thread to one result per launch.

use super::{MAX_STAMPED_WORDS, Meeting, Reducer, Slot, Stamped};
use crate::{
    DeviceCopy,
    atomic::Scope,
    memory,
    param::{ByMut, array_param},
    thread,
};

/// The scratch space and destination behind a [`Total`], as the host passes them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawTotal {
    /// A slot that holds the count of arrivals, then one for each block. All are zero between launches.
    pub slots: *mut Slot,
    /// The result in device memory, or its mailbox in mapped host memory.
    pub result: *mut u8,
    /// The most blocks that the launch may have.
    pub capacity: u32,
    /// Zero for a result in device memory. Otherwise the mailbox is [`Stamped`] with this number.
    pub sequence: u32,
}

impl RawTotal {
    /// The largest state or result.
    pub const MAX_BYTES: usize = 4 * MAX_STAMPED_WORDS;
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
    /// Every thread calls this once.
    #[inline(always)]
    #[track_caller]
    pub fn finish<Item, R: Reducer<Item, Output = T>>(&mut self, reducer: R, state: R::State) {
        self.merge(reducer, || state);
    }

    /// Like [`Self::finish`], but part of the blocks' meeting overlaps the `work` that makes the state.
    #[inline(always)]
    #[track_caller]
    pub(super) fn merge<Item, R: Reducer<Item, Output = T>>(
        &mut self,
        reducer: R,
        work: impl FnOnce() -> R::State,
    ) {
        assert!(!core::mem::replace(&mut self.used, true), "a `Total` takes one reduction");
        let (RawTotal { slots, capacity, .. }, parts) = (self.raw, thread::block_count());
        assert!(parts <= capacity as usize, "too many blocks for a `Total`");
        let (part, parts) = (thread::block_rank() as u32, parts as u32);
        let meeting = Meeting { arrivals: slots.cast(), part, parts };
        let merge = |first, second| reducer.merge(first, second);
        // SAFETY: the host provides the counter and a slot for each block, for this one reduction.
        let merged = unsafe { meeting.merge(slots.add(1), work, reducer.start(), merge) };
        if let Some(state) = merged {
            self.deliver(reducer.finish(state));
        }
    }

    #[inline(always)]
    fn deliver(&self, result: T) {
        let RawTotal { result: target, sequence, .. } = self.raw;
        if sequence == 0 {
            // SAFETY: the host lent one `T`, and one thread in the grid gets here.
            return unsafe { memory::store(target.cast(), [result]) };
        }
        // SAFETY: the mailbox holds any stamped value, and the host only reads it atomically.
        unsafe { Stamped::nth(target.cast(), 0) }.write(result, sequence, Scope::System);
    }
}
