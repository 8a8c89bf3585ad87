//! Shared memory: one window per block, holding the dynamic part and then the static arrays.

use crate::{Launch, thread};
use std::{
    alloc::Layout,
    any::TypeId,
    cell::{Cell, RefCell, UnsafeCell},
    mem::MaybeUninit,
};

/// The distance between the windows of a cluster's blocks. No GPU has more shared memory.
const WINDOW_BYTES: usize = 256 << 10;
const STATIC_LIMIT: usize = 48 << 10;
/// Unwritten floats read as NaN and unwritten indices as far out of range.
const POISON: u8 = 0xff;

#[repr(C, align(1024))]
struct Window(UnsafeCell<[u8; WINDOW_BYTES]>);

pub(crate) struct SharedMemory {
    windows: Box<[MaybeUninit<Window>]>,
    dynamic_bytes: usize,
    /// The offset of each static array met so far, by the type that names its declaration.
    statics: RefCell<Vec<(TypeId, usize)>>,
    used: Cell<usize>,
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

    fn at(&self, block_rank: u32, offset: usize) -> *mut u8 {
        let first = self.windows.as_ptr().cast::<u8>().cast_mut();
        first.wrapping_add(block_rank as usize * WINDOW_BYTES + offset)
    }

    #[track_caller]
    fn place(&self, site: TypeId, layout: Layout, limit: usize) -> usize {
        let mut statics = self.statics.borrow_mut();
        if let Some(&(_, offset)) = statics.iter().find(|(known, _)| *known == site) {
            return offset;
        }
        assert!(
            layout.align() <= align_of::<Window>(),
            "shared memory aligns to at most 1024 bytes"
        );
        let offset = self.used.get().next_multiple_of(layout.align());
        let end = offset + layout.size();
        let static_bytes = end - self.dynamic_bytes;
        assert!(
            static_bytes <= STATIC_LIMIT && end <= limit,
            "{static_bytes} bytes of static and {} of dynamic shared memory exceed the limits of \
             {STATIC_LIMIT} static and {limit} in all",
            self.dynamic_bytes,
        );
        self.poison_range(self.used.replace(end), end);
        statics.push((site, offset));
        offset
    }
}

/// The calling block's copy of the static array declared at `site`.
#[track_caller]
pub fn static_array(site: TypeId, layout: Layout) -> *mut u8 {
    let thread = thread::current();
    let cluster = thread.cluster;
    let offset = cluster.shared.place(site, layout, cluster.launch.arch.shared_bytes());
    cluster.shared.at(thread.block_rank, offset)
}

/// The calling block's dynamic shared memory, aligned to 1024 bytes, and its size.
pub fn dynamic() -> (*mut u8, usize) {
    let thread = thread::current();
    (thread.cluster.shared.at(thread.block_rank, 0), thread.cluster.shared.dynamic_bytes)
}

/// The offset of `pointer` in the calling block's window: its shared-space address.
#[track_caller]
pub fn address_of(pointer: *const u8) -> u32 {
    let offset = pointer.addr().wrapping_sub(dynamic().0.addr());
    assert!(offset < WINDOW_BYTES, "{pointer:p} is not in this block's shared memory");
    offset as u32
}

/// The pointer behind a shared-space address in block `block_rank` of the cluster.
#[track_caller]
pub fn pointer_to(block_rank: u32, address: u32) -> *mut u8 {
    let shared = &thread::current().cluster.shared;
    assert!((block_rank as usize) < shared.windows.len(), "the cluster has no block {block_rank}");
    assert!((address as usize) < shared.used.get(), "shared address {address} is out of range");
    shared.at(block_rank, address as usize)
}
