//! Shared memory: one window per block, holding the dynamic part and then the static arrays.

use crate::{
    Caller, Fault, FaultKind, Launch,
    thread::{self, Thread, fail},
};
use std::{
    alloc::Layout,
    any::TypeId,
    cell::{Cell, RefCell, UnsafeCell},
    mem::MaybeUninit,
    ops::Range,
    panic::Location,
};

/// The distance between the windows of a cluster's blocks. No GPU has more shared memory.
const WINDOW_BYTES: usize = 256 << 10;
const STATIC_LIMIT: usize = 48 << 10;
/// Unused bytes before each static array, so that an overrun does not land in the next.
const GAP_BYTES: usize = 128;
/// Unwritten floats read as NaN and unwritten indices as far out of range.
pub(crate) const POISON: u8 = 0xff;

#[repr(C, align(1024))]
struct Window(UnsafeCell<[u8; WINDOW_BYTES]>);

pub(crate) struct SharedMemory {
    windows: Box<[MaybeUninit<Window>]>,
    dynamic_bytes: usize,
    /// The static arrays met so far, by the type that names each declaration.
    statics: RefCell<Vec<(TypeId, Array)>>,
    /// The end of the last array.
    used: Cell<usize>,
}

#[derive(Clone)]
pub(crate) struct Array {
    pub offsets: Range<usize>,
    /// `None` for the dynamic part.
    pub declared: Option<Caller>,
}

impl SharedMemory {
    pub fn new(launch: &Launch) -> Self {
        assert!(launch.shared_bytes <= launch.arch.shared_bytes(), "too much shared memory");
        Self {
            windows: Box::new_uninit_slice(launch.cluster as usize),
            dynamic_bytes: launch.shared_bytes,
            statics: RefCell::default(),
            used: Cell::new(launch.shared_bytes),
        }
    }

    pub fn poison(&self) {
        self.poison_range(0, self.used.get());
    }

    fn poison_range(&self, start: usize, end: usize) {
        for rank in 0..self.windows.len() {
            // SAFETY: `used` never exceeds a window, and the bytes sit in an `UnsafeCell`.
            unsafe { self.at(rank as u32, start).write_bytes(POISON, end - start) };
        }
    }

    #[inline]
    pub fn at(&self, block_rank: u32, offset: usize) -> *mut u8 {
        let first = self.windows.as_ptr().cast::<u8>().cast_mut();
        first.wrapping_add(block_rank as usize * WINDOW_BYTES + offset)
    }

    /// The block and offset of `address`, if it is in one of the windows.
    #[inline]
    pub fn locate(&self, address: usize) -> Option<(u32, usize)> {
        let distance = address.wrapping_sub(self.at(0, 0).expose_provenance());
        let rank = distance / WINDOW_BYTES;
        (rank < self.windows.len()).then_some((rank as u32, distance % WINDOW_BYTES))
    }

    /// The array that holds `offset`, or else the nearest.
    pub fn array_near(&self, offset: usize) -> Array {
        let dynamic = Array { offsets: 0..self.dynamic_bytes, declared: None };
        if offset < self.dynamic_bytes {
            return dynamic;
        }
        let statics = self.statics.borrow();
        let distance = |Array { offsets, .. }: &&Array| {
            offsets.start.saturating_sub(offset) + (offset + 1).saturating_sub(offsets.end)
        };
        let all = statics.iter().map(|(_, array)| array);
        let nearest = all.chain(Some(&dynamic).filter(|_| self.dynamic_bytes > 0));
        nearest.min_by_key(distance).unwrap_or(&dynamic).clone()
    }

    #[cold]
    #[track_caller]
    fn place(&self, thread: &Thread, site: TypeId, layout: Layout) -> usize {
        assert!(layout.align() <= align_of::<Window>(), "shared memory aligns to at most 1024");
        let mut statics = self.statics.borrow_mut();
        let earlier: usize = statics.iter().map(|(_, array)| array.offsets.len()).sum();
        let (bytes, limit) = (earlier + layout.size(), thread.cluster.launch.arch.shared_bytes());
        let offset = (self.used.get() + GAP_BYTES).next_multiple_of(layout.align().max(GAP_BYTES));
        let end = offset + layout.size();
        if bytes > STATIC_LIMIT || bytes + self.dynamic_bytes > limit || end > WINDOW_BYTES {
            let message = format!(
                "{bytes} bytes of static and {} of dynamic shared memory exceed the limits of \
                 {STATIC_LIMIT} static and {limit} in all",
                self.dynamic_bytes,
            );
            fail(Fault::new(FaultKind::Refused, message, thread.here("declares this array")));
        }
        self.poison_range(self.used.replace(end), end);
        statics.push((site, Array { offsets: offset..end, declared: Some(Location::caller()) }));
        offset
    }
}

/// The calling block's copy of the static array declared at `site`.
#[track_caller]
pub fn static_array(site: TypeId, layout: Layout) -> *mut u8 {
    let thread = thread::current();
    let shared = &thread.cluster.shared;
    let offset_of =
        |(known, array): &(TypeId, Array)| (*known == site).then_some(array.offsets.start);
    let known = shared.statics.borrow().iter().find_map(offset_of);
    let offset = match known {
        Some(offset) => offset,
        None => shared.place(thread, site, layout),
    };
    shared.at(thread.block_rank, offset)
}

/// The calling block's dynamic shared memory, aligned to 1024 bytes, and its size.
#[inline]
pub fn dynamic() -> (*mut u8, usize) {
    let thread = thread::current();
    (thread.cluster.shared.at(thread.block_rank, 0), thread.cluster.shared.dynamic_bytes)
}

/// Whether `pointer` is in the shared memory of the caller's cluster.
#[inline]
pub fn contains(pointer: *const u8) -> bool {
    thread::try_current().is_some_and(|it| it.cluster.shared.locate(pointer.addr()).is_some())
}

/// The offset of `pointer` in the calling block's window: its shared-space address.
#[inline]
#[track_caller]
pub fn address_of(pointer: *const u8) -> u32 {
    let offset = pointer.addr().wrapping_sub(dynamic().0.addr());
    assert!(offset < WINDOW_BYTES, "{pointer:p} is not in this block's shared memory");
    offset as u32
}

/// The pointer behind `bytes` bytes at a shared-space address in block `block_rank` of the cluster.
#[inline]
#[track_caller]
pub fn pointer_to(block_rank: u32, address: u32, bytes: usize) -> *mut u8 {
    let shared = &thread::current().cluster.shared;
    if block_rank as usize >= shared.windows.len() || address as usize + bytes > shared.used.get() {
        outside(block_rank, address, bytes);
    }
    shared.at(block_rank, address as usize)
}

#[cold]
#[track_caller]
fn outside(rank: u32, address: u32, bytes: usize) -> ! {
    let thread = thread::current();
    let (blocks, used) = (thread.cluster.launch.cluster, thread.cluster.shared.used.get());
    let message = match rank < blocks {
        true => format!("{bytes} bytes at shared address {address} pass the end, at {used}"),
        false => format!("a cluster of {blocks} has no block {rank}"),
    };
    fail(Fault::new(FaultKind::OutOfRange, message, thread.here("uses it")))
}
