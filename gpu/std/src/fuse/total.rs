//! The last layer of a reduction: from one state per thread to one result per launch.

use super::{Meeting, Reducer, Team};
use crate::{
    DeviceCopy,
    atomic::{Atomic, Order, Scope},
    block, leaf, memory,
    param::{ByMut, array_param},
    thread, unroll, warp,
};
use core::mem::MaybeUninit;

/// The scratch space and destination behind a [`Total`], as the host passes them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawTotal {
    /// Room for a state of [`Self::MAX_BYTES`] from each block, aligned to that size. If it is null,
    /// each block puts its state in its line of the mailbox, for the host to merge.
    pub partials: *mut u8,
    /// Blocks that have finished. It is zero between launches.
    pub arrivals: *mut u32,
    /// The result in device memory, or its mailbox in mapped host memory.
    pub result: *mut u8,
    /// Zero for a result in device memory. Otherwise the mailbox gets one `u64` per four bytes of
    /// the result, with this number in its high half, so that the host sees when each has arrived.
    pub sequence: u32,
    /// The blocks that divide most of the array. Any after them divide its end.
    pub first_wave: u16,
    /// All blocks of the launch.
    pub blocks: u16,
}

impl RawTotal {
    /// The largest state or result.
    pub const MAX_BYTES: usize = 64;
    /// The `u64`s in a cache line of the host. A block's state gets a line of the mailbox.
    pub const LINE_WORDS: usize = 8;

    /// The `u64`s that a `V` takes in a mailbox.
    pub const fn mailbox_words<V>() -> usize {
        const { assert!(size_of::<V>() <= Self::MAX_BYTES, "a result is at most 64 bytes") };
        if size_of::<V>() == 0 { 1 } else { size_of::<V>().div_ceil(4) }
    }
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
        let RawTotal { partials, arrivals, blocks, .. } = self.raw;
        let (part, grid) = (thread::block_idx().x, thread::grid_dim());
        let is_planned = (grid.x == blocks.into()) & (grid.y | grid.z == 1);
        assert!(is_planned, "a `Total` is for the grid that `reduce` chooses");
        let merge = |first, second| reducer.merge(first, second);
        let state = block::reduce_in_tree::<_, true>(state, merge);
        if partials.is_null() {
            // SAFETY: the host has made a line for each block.
            return unsafe { self.post_line(part as usize, state) };
        }
        let meeting = Meeting { arrivals, part, parts: grid.x };
        // SAFETY: the host provides the counter and a slot for each block, for this one reduction.
        let merged = unsafe { meeting.merge(partials.cast(), state, reducer.start(), merge) };
        if let Some(state) = merged {
            self.deliver(reducer.finish(state));
        }
    }

    /// The threads that the caller divides the array with.
    #[inline(always)]
    pub(super) fn team(&self) -> Team {
        Team::wave(self.raw.first_wave.into())
    }

    #[inline(always)]
    fn deliver(&self, result: T) {
        if self.raw.sequence == 0 {
            // SAFETY: the host lent one `T`, and one thread in the grid gets here.
            return unsafe { memory::store(self.raw.result.cast(), [result]) };
        }
        unroll!(for index in 0..const { RawTotal::mailbox_words::<T>() } {
            // SAFETY: a mailbox holds any result.
            unsafe { self.post(index, piece(result, index)) };
        });
    }

    /// Posts the first thread's `state`. The lanes fill a whole line in one store, because a part
    /// of a line waits for the host to give up the rest, which it is polling.
    ///
    /// # Safety
    /// The result is a mailbox that has this line, and every thread of a warp calls this.
    #[inline(always)]
    #[track_caller]
    unsafe fn post_line<S: DeviceCopy>(&self, line: usize, state: S) {
        let (state, rank, mut own) = (warp::broadcast(state, 0), thread::rank() as usize, 0);
        unroll!(for index in 0..const { RawTotal::mailbox_words::<S>() } {
            own = if rank == index { piece(state, index) } else { own };
        });
        if rank < RawTotal::LINE_WORDS {
            // SAFETY: a word of the line.
            unsafe { self.post(line * RawTotal::LINE_WORDS + rank, own) };
        }
    }

    /// # Safety
    /// The result is a mailbox that has a word at `index`.
    #[inline(always)]
    unsafe fn post(&self, index: usize, piece: u32) {
        // SAFETY: the word exists, and the host only reads it atomically.
        let word = unsafe { Atomic::from_ptr(self.raw.result.cast::<u64>().add(index)) };
        let stamped = u64::from(self.raw.sequence) << 32 | u64::from(piece);
        word.with(Order::Relaxed, Scope::System).store(stamped);
    }
}

/// The four bytes of `value` from `4 * index` on, with zeros past its end.
#[inline(always)]
fn piece<V: DeviceCopy>(value: V, index: usize) -> u32 {
    const { assert!(size_of::<V>() <= RawTotal::MAX_BYTES) };
    let mut pieces = [MaybeUninit::new(0_u32); RawTotal::MAX_BYTES / 4];
    // SAFETY: `V` fits in the pieces.
    unsafe { pieces.as_mut_ptr().cast::<V>().write_unaligned(value) };
    leaf::memory::freeze(pieces[index])
}
