//! The tensor memory accelerator: copies of whole boxes, with the 128-byte swizzle.

use super::{ROW_BYTES, mbarrier, swizzle};
use crate::{
    Fault, FaultKind, StepKind,
    check::{Agent, Extent, Kind, Queue, Route},
    memory::require_alignment,
    shared,
    thread::{self, Thread, fail},
};
use std::{panic::Location, ptr};
use warpsmith_abi::{Arch, TensorLayout};

/// The swizzle moves pieces of this size.
const PIECE_BYTES: u32 = 16;

/// One row of a box.
struct Row {
    /// Its shared address before the swizzle, and the bytes that it takes there.
    address: u32,
    bytes: u32,
    /// The part of it that is inside the array: bytes before it, its start, and its bytes.
    skipped: u32,
    global: *mut u8,
    inside: u32,
}

impl Row {
    /// Calls `copy` with each piece of the part that is inside: shared address, global one, bytes.
    fn for_each_piece(&self, mut copy: impl FnMut(u32, *mut u8, usize)) {
        for offset in (0..self.inside).step_by(PIECE_BYTES as usize) {
            let bytes = (self.inside - offset).min(PIECE_BYTES) as usize;
            let global = self.global.wrapping_add(offset as usize);
            copy(swizzle(self.address + self.skipped + offset), global, bytes);
        }
    }

    fn extents(&self, window: *mut u8) -> (Extent, Extent) {
        let local =
            Extent::of_bytes(window.wrapping_add(self.address as usize), ROW_BYTES as usize, 0);
        (local, Extent::of_bytes(self.global, self.inside as usize, 0))
    }
}

/// The window of block `rank`, and the rows of the box that starts at `address` in it.
#[track_caller]
fn rows(
    thread: &Thread,
    map: &TensorLayout,
    position: [i32; 3],
    (rank, address): (u32, u32),
) -> (*mut u8, impl Iterator<Item = Row>) {
    super::require(thread, Arch::Sm90);
    let (size, [columns, rows]) = (i64::from(map.element_bytes), map.box_extent);
    let start = shared::pointer_to(rank, address, (rows * ROW_BYTES) as usize);
    require_alignment(start.addr(), 8 * ROW_BYTES as usize);
    let [x, y, z] = position.map(i64::from);
    if x * size % i64::from(PIECE_BYTES) != 0 {
        let message = format!("a box at column {x} does not start at a multiple of 16 bytes");
        fail(Fault::new(FaultKind::Misaligned, message, thread.here("copies it")));
    }
    let [width, height, matrices] = map.extent.map(|side| side as i64);
    let [row_pitch, matrix_pitch] = map.pitch.map(|bytes| bytes as i64);
    let (first, end) = (x.max(0), (x + i64::from(columns)).min(width));
    let (origin, bytes) = (map.address as i64, columns * map.element_bytes);
    let row = move |row: u32| {
        let y = y + i64::from(row);
        let mut row = Row {
            address: address + row * ROW_BYTES,
            bytes,
            skipped: 0,
            global: ptr::null_mut(),
            inside: 0,
        };
        if first < end && (0..height).contains(&y) && (0..matrices).contains(&z) {
            let global = origin + first * size + y * row_pitch + z * matrix_pitch;
            row.global = ptr::with_exposed_provenance_mut(global as usize);
            (row.skipped, row.inside) =
                (((first - x) * size) as u32, ((end - first) * size) as u32);
        }
        row
    };
    (start.wrapping_sub(address as usize), (0..rows).map(row))
}

/// Loads a box to shared address `target` in each of the cluster's `blocks`, a bit mask, and counts
/// its bytes on each one's `barrier`.
///
/// # Safety
/// `map` describes a live array.
#[track_caller]
pub unsafe fn load(map: &TensorLayout, position: [i32; 3], target: u32, barrier: u32, blocks: u16) {
    let (thread, at) = (thread::current(), Location::caller());
    for rank in (0..u16::BITS).filter(|rank| blocks >> rank & 1 == 1) {
        let (window, rows) = rows(thread, map, position, (rank, target));
        let (number, phase) = mbarrier::find_for_copy(thread, (rank, barrier));
        let (route, mut bytes) = (Route::TensorLoad { barrier: number as u16 }, 0);
        for row in rows {
            thread.check(|checker| {
                let (local, global) = row.extents(window);
                checker.access_in_phase(
                    thread,
                    global,
                    (Kind { route, writes: false }, phase),
                    at,
                )?;
                checker.access_in_phase(thread, local, (Kind { route, writes: true }, phase), at)
            });
            // SAFETY: the row is in the window, and its part inside is in the caller's array.
            unsafe {
                window.add(row.address as usize).write_bytes(0, ROW_BYTES as usize);
                row.for_each_piece(|to, from, len| window.add(to as usize).copy_from(from, len));
            }
            bytes += i64::from(row.bytes);
        }
        thread.cluster.phase_barriers.borrow_mut().count(number, 0, -bytes);
    }
}

/// Stores the box at shared address `source`, except for what lies outside the array. As on a GPU,
/// a row is cut only at the next multiple of 16 bytes.
///
/// # Safety
/// `map` describes a live array that may be written, up to that multiple.
#[track_caller]
pub unsafe fn store(map: &TensorLayout, position: [i32; 3], source: u32) {
    let (thread, at, route) = (thread::current(), Location::caller(), Route::TensorStore);
    let mut map = *map;
    map.extent[0] = map.extent[0].next_multiple_of((PIECE_BYTES / map.element_bytes).into());
    let (window, rows) = rows(thread, &map, position, (thread.block_rank, source));
    thread.tell(|checker| _ = checker.start(thread.id, Queue::Stores, at));
    for row in rows {
        thread.check(|checker| {
            let (_, global) = row.extents(window);
            checker.access(thread, thread.id, global, Kind { route, writes: true }, at)
        });
        row.for_each_piece(|from, to, len| {
            let from = window.wrapping_add(from as usize);
            let (extent, kind) = (Extent::of_bytes(from, len, 0), Kind { route, writes: false });
            thread.check(|checker| checker.access(thread, thread.id, extent, kind, at));
            // SAFETY: the piece is in the window and in the caller's array.
            unsafe { to.copy_from(from, len) };
        });
    }
}

/// Shows the writes to shared memory that the calling thread knows of to tensor copies and wgmma.
#[track_caller]
pub fn fence() {
    let thread = thread::current();
    if thread.is_checked() && !thread.omits(StepKind::ProxyFence) {
        thread.cluster.phase_barriers.borrow_mut().publish(thread.id);
        thread.tell(|checker| checker.order.fence_proxy(thread.id));
    }
}

/// Closes the calling thread's stores so far into a group.
pub fn commit() {
    let thread = thread::current();
    thread.tell(|checker| checker.commit(thread.id, Queue::Stores));
}

/// Waits until all but the calling thread's newest `pending` groups have read their boxes, and
/// with `written` until they have also written them.
#[track_caller]
pub fn wait(pending: u32, written: bool) {
    let thread = thread::current();
    let agents = &[Agent::StoreReads, Agent::StoreWrites][..1 + usize::from(written)];
    if !thread.omits(StepKind::StoreWait) {
        thread.tell(|checker| checker.wait(thread, Queue::Stores, pending, agents));
    }
}
