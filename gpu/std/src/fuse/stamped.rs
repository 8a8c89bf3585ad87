//! Values that pass from one block to another, or to the host, without a fence.

use crate::{
    DeviceCopy,
    atomic::{Atomic, Order, Scope},
    unroll,
};
use core::{marker::PhantomData, mem::MaybeUninit};

/// The largest value that can be stamped, in four-byte pieces.
pub const MAX_STAMPED_WORDS: usize = 16;

/// A place for a `T` in which each `u64` holds four of its bytes below a stamp.
///
/// A word is written atomically, so a reader who finds the stamp in every word has the whole value.
#[derive(Clone, Copy)]
pub struct Stamped<T> {
    words: *mut u64,
    value: PhantomData<T>,
}

impl<T: DeviceCopy> Stamped<T> {
    /// The words of one place.
    pub const WORDS: usize = {
        assert!(size_of::<T>() <= 4 * MAX_STAMPED_WORDS, "a state or result is at most 64 bytes");
        if size_of::<T>() == 0 { 1 } else { size_of::<T>().div_ceil(4) }
    };

    /// Place number `index` of those that start at `words`.
    ///
    /// # Safety
    /// It is valid while the result is in use, and only atomics touch it meanwhile.
    #[inline(always)]
    pub unsafe fn nth(words: *mut u64, index: usize) -> Self {
        // SAFETY: passed on to the caller.
        Self { words: unsafe { words.add(index * Self::WORDS) }, value: PhantomData }
    }

    /// Writes `value`, for readers in `scope`.
    #[inline(always)]
    #[track_caller]
    pub fn write(self, value: T, stamp: u32, scope: Scope) {
        let mut pieces = [MaybeUninit::new(0_u32); MAX_STAMPED_WORDS];
        // SAFETY: `WORDS` has checked that `T` fits.
        unsafe { pieces.as_mut_ptr().cast::<T>().write_unaligned(value) };
        unroll!(for index in 0..Self::WORDS {
            let piece = crate::leaf::memory::freeze(pieces[index]);
            let word = u64::from(stamp) << 32 | u64::from(piece);
            self.word(index).with(Order::Relaxed, scope).store(word);
        });
    }

    /// The value, if all of it has come with this stamp from a thread of the same GPU.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, stamp: u32) -> Option<T> {
        Self::decode(stamp, |index| self.word(index).load())
    }

    /// Sets every word to zero.
    #[inline(always)]
    #[track_caller]
    pub fn clear(self) {
        unroll!(for index in 0..Self::WORDS {
            self.word(index).store(0);
        });
    }

    /// Like [`Self::read`], with `load` for each index below [`Self::WORDS`].
    #[inline(always)]
    pub fn decode(stamp: u32, load: impl Fn(usize) -> u64) -> Option<T> {
        let (mut pieces, mut is_whole) = ([0_u32; MAX_STAMPED_WORDS], true);
        unroll!(for index in 0..Self::WORDS {
            let word = load(index);
            pieces[index] = word as u32;
            is_whole &= (word >> 32) as u32 == stamp;
        });
        // SAFETY: `T` fits in the pieces, and any bytes are a `T`.
        is_whole.then_some(unsafe { pieces.as_ptr().cast::<T>().read_unaligned() })
    }

    #[inline(always)]
    fn word(&self, index: usize) -> &Atomic<u64> {
        // SAFETY: every caller's index is below `WORDS`, and `nth` was promised the rest.
        unsafe { Atomic::from_ptr(self.words.add(index)) }
    }
}
