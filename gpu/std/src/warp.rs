//! Exchanges between the 32 threads (lanes) of a warp.
//!
//! Every lane of a [`Group`] must make the same call. Lanes that have returned, or that a block
//! of an odd size lacks, are not waited for, and a value read from one is arbitrary.

use crate::{DeviceCopy, WARP_SIZE, leaf, leaf::Shuffle, thread, unroll};
use core::mem::MaybeUninit;

/// The calling thread's position in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    leaf::warp::lane()
}

/// The position of the calling thread's warp in its block.
#[inline(always)]
pub fn index() -> u32 {
    thread::rank() / WARP_SIZE
}

/// The number of lanes in the calling thread's warp: 32, except in the last warp of a block.
#[inline(always)]
pub fn lane_count() -> u32 {
    (thread::count() - index() * WARP_SIZE).min(WARP_SIZE)
}

/// Some lanes of the calling thread's warp, the caller among them.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    mask: u32,
}

/// The whole warp.
pub const ALL: Group = Group { mask: u32::MAX };

impl Group {
    /// The lanes whose bits are set in `mask`.
    ///
    /// # Safety
    /// The caller's own bit is set, and every lane in the mask uses the same mask.
    #[inline(always)]
    pub unsafe fn from_mask(mask: u32) -> Self {
        Self { mask }
    }

    /// Waits for the group's lanes and makes their earlier writes visible to each other.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        leaf::warp::sync(self.mask);
    }

    /// One bit for each lane whose `vote` is true.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        leaf::warp::ballot(self.mask, vote)
    }

    /// The `value` of lane `source`, modulo 32.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle<T: DeviceCopy>(self, value: T, source: u32) -> T {
        self.exchange(Shuffle::Index, value, source)
    }

    /// The `value` of the lane `distance` below, or the caller's own if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: DeviceCopy>(self, value: T, distance: u32) -> T {
        self.exchange(Shuffle::Up, value, distance)
    }

    /// The `value` of the lane `distance` above, or the caller's own if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: DeviceCopy>(self, value: T, distance: u32) -> T {
        self.exchange(Shuffle::Down, value, distance)
    }

    /// The `value` of the lane whose number differs from the caller's in the bits of `flip`.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: DeviceCopy>(self, value: T, flip: u32) -> T {
        self.exchange(Shuffle::Xor, value, flip)
    }

    #[inline(always)]
    #[track_caller]
    fn exchange<T: DeviceCopy>(self, mode: Shuffle, value: T, operand: u32) -> T {
        /// Pads `T` to whole registers.
        #[repr(C, align(4))]
        struct Registers<T>(T);

        let mut registers = MaybeUninit::new(Registers(value));
        let words = registers.as_mut_ptr().cast::<MaybeUninit<u32>>();
        unroll!(for index in 0..size_of::<Registers<T>>() / 4 {
            // SAFETY: `Registers` is a whole number of aligned words.
            let word = unsafe { &mut *words.add(index) };
            *word = leaf::warp::shuffle(mode, self.mask, *word, operand);
        });
        // SAFETY: the words came from some lane's `T` or are arbitrary, and any bytes are a `T`.
        unsafe { registers.assume_init().0 }
    }
}

/// Waits for the lanes of `mask`: Rust-CUDA's name for [`Group::sync`].
///
/// # Safety
/// As for [`Group::from_mask`].
#[inline(always)]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: passed on to the caller.
    unsafe { Group::from_mask(mask) }.sync();
}

/// Combines the `value`s of the warp's first `lanes` lanes, in lane order and in a fixed tree.
///
/// Every lane calls it. Only lane 0 gets the result.
#[inline(always)]
#[track_caller]
pub fn reduce_to_first<T: DeviceCopy>(mut value: T, lanes: u32, combine: impl Fn(T, T) -> T) -> T {
    unroll!(for step in 0..WARP_SIZE.ilog2() {
        let above = ALL.shuffle_down(value, 1 << step);
        if lanes == WARP_SIZE || lane_id() + (1 << step) < lanes {
            value = combine(value, above);
        }
    });
    value
}

/// Combines the `value`s of all lanes, in lane order and in a fixed tree.
///
/// Every lane calls it, and every lane gets the result.
#[inline(always)]
#[track_caller]
pub fn reduce<T: DeviceCopy>(value: T, combine: impl Fn(T, T) -> T) -> T {
    ALL.shuffle(reduce_to_first(value, lane_count(), combine), 0)
}

/// Combines the `value`s of the lanes up to and including the caller, in lane order.
///
/// Every lane calls it.
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: DeviceCopy>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    unroll!(for step in 0..WARP_SIZE.ilog2() {
        let below = ALL.shuffle_up(value, 1 << step);
        if lane_id() >= 1 << step {
            value = combine(below, value);
        }
    });
    value
}

/// Combines the `value`s of the lanes before the caller, in lane order. Lane 0 gets `empty`.
///
/// Every lane calls it.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: DeviceCopy>(value: T, empty: T, combine: impl Fn(T, T) -> T) -> T {
    let below = ALL.shuffle_up(inclusive_scan(value, combine), 1);
    if lane_id() == 0 { empty } else { below }
}

/// The `value` of lane `source`, modulo 32. Every lane calls it.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: DeviceCopy>(value: T, source: u32) -> T {
    ALL.shuffle(value, source)
}
