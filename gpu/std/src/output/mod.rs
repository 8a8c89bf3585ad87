//! The ways in which a safe kernel writes an array.

mod tiles;

pub use tiles::{Out2d, Tile, Tiles};

use crate::{
    DeviceCopy, leaf,
    param::{ByMut, Span, array_param},
    thread,
};

/// An output array in which each thread owns its own elements, and can read and write them.
///
/// With `n` threads in the grid, thread `t` owns the elements `t`, `t + n`, `t + 2n` and so on,
/// counting threads as [`thread::global_rank`] does. That holds for a grid of any shape and size.
pub struct Out<T>(Span<T>);

impl<T: DeviceCopy> Out<T> {
    /// The length of the whole array.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether the whole array is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The calling thread's first element with its index, if the array reaches that far.
    #[inline(always)]
    #[track_caller]
    pub fn element(&mut self) -> Option<(usize, &mut T)> {
        self.iter_mut().next()
    }

    /// All of the calling thread's elements with their indices: a grid-stride loop.
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (Span { start, len }, caller) = (self.0, core::panic::Location::caller());
        // SAFETY: a span's address is not null. Knowing so saves a test of each `Option<&mut T>`.
        unsafe { core::hint::assert_unchecked(!start.is_null()) };
        let (mut next, stride) = rank_and_count();
        core::iter::from_fn(move || {
            let index = next;
            (index < len).then(|| {
                next += stride;
                leaf::memory::note_exclusive(start.wrapping_add(index), caller);
                // SAFETY: in range, owned by this thread alone, and yielded once per borrow of `self`.
                (index, unsafe { &mut *start.add(index) })
            })
        })
    }
}

/// [`thread::global_rank`] and [`thread::global_count`], with a short path for a launch along x.
///
/// A thread that handles one element spends much of its time here. Other launches correct the
/// result of that path, so that the compiler starts on it before the test.
#[inline(always)]
fn rank_and_count() -> (usize, usize) {
    let (block, grid) = (thread::block_dim(), thread::grid_dim());
    let (in_block, in_grid) = (thread::thread_idx(), thread::block_idx());
    let (width, column) = (block.x as usize, in_grid.x as usize);
    let (mut rank, mut count) = (column * width + in_block.x as usize, grid.x as usize * width);
    if block.y | block.z | grid.y | grid.z != 1 {
        core::hint::cold_path();
        let (lines, line) = (block.y * block.z, in_block.y + block.y * in_block.z);
        rank += (thread::block_rank() * lines as usize + line as usize - column) * width;
        count *= (grid.y * grid.z) as usize * lines as usize;
    }
    (rank, count)
}

/// A write-only output array in which any thread may write any element.
///
/// If two threads write one element, it ends up as either value or a mix of their bytes.
pub struct Sink<T>(Span<T>);

impl<T: DeviceCopy> Sink<T> {
    /// The length of the array.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether the array is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.start
    }

    /// Writes one element. Panics if `index` is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, index: usize, value: T) {
        crate::memory::check_index(index, self.0.len);
        // SAFETY: in range, and a pack of one needs no extra alignment.
        unsafe { self.set_pack(index, [value]) }
    }

    /// Writes `W` adjacent elements with one wide store.
    ///
    /// # Safety
    /// They are in range, and the first is aligned to [`pack_align`](crate::memory::pack_align).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn set_pack<const W: usize>(&mut self, index: usize, values: [T; W]) {
        // SAFETY: the caller checked range and alignment, and no thread reads a sink.
        unsafe { leaf::memory::store_racy(self.0.start.add(index), values) }
    }
}

array_param!(DeviceCopy, Out<T>, Span<T>);
array_param!(DeviceCopy, Sink<T>, Span<T>);

impl<T: DeviceCopy> ByMut for Out<T> {
    #[inline(always)]
    unsafe fn own(raw: Span<T>) -> Self {
        Self(raw)
    }
}

impl<T: DeviceCopy> ByMut for Sink<T> {
    #[inline(always)]
    unsafe fn own(raw: Span<T>) -> Self {
        Self(raw)
    }
}
