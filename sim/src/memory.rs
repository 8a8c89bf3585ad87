//! What a kernel's loads, stores, atomics and fences tell the simulator.
//!
//! The callers make the accesses themselves. Outside a kernel only alignment is checked.

use crate::{
    Caller, Fault, FaultKind, StepKind,
    check::{Extent, Kind, Route},
    thread::{self, Thread, fail},
};
use std::panic::Location;

/// An atomic that changes memory uses this much of its thread's turn.
const ATOMIC_FUEL: u32 = 64;

/// Ends the launch unless `address` is a multiple of `align`, as a GPU would.
#[inline]
#[track_caller]
pub(crate) fn require_alignment(address: usize, align: usize) {
    if !address.is_multiple_of(align) {
        misaligned(address, align);
    }
}

#[cold]
#[track_caller]
fn misaligned(address: usize, align: usize) -> ! {
    let excess = format!("is {} bytes past a multiple of {align}", address % align);
    let Some(thread) = thread::try_current() else { panic!("{address:#x} {excess}") };
    let place = thread.check(|checker| Ok(checker.name_place(thread, address)));
    let place = place.flatten().unwrap_or_else(|| format!("address {address:#x}"));
    fail(Fault::new(FaultKind::Misaligned, format!("{place} {excess}"), thread.here("uses it")))
}

#[inline]
fn checked_thread<'a>() -> Option<&'a Thread> {
    thread::try_current().filter(|thread| thread.is_checked())
}

#[inline]
fn extent<T>(start: *const T, len: usize, align: usize) -> Extent {
    let (address, element_bytes) = (start.expose_provenance(), size_of::<T>());
    Extent { address, bytes: len * element_bytes, element_bytes, unit_bytes: align }
}

#[inline(never)]
fn check(thread: &Thread, extent: Extent, kind: Kind, at: Caller) {
    thread.check(|checker| checker.access(thread, thread.id, extent, kind, at));
}

#[inline(never)]
fn check_stored(thread: &Thread, extent: Extent, at: Caller) {
    thread.check(|checker| checker.inspect_stored(thread.id, extent, at));
}

/// Comes before a load of `len` elements, whose address must be a multiple of `align`.
#[inline]
#[track_caller]
pub fn before_load<T>(source: *const T, len: usize, align: usize) {
    require_alignment(source.addr(), align);
    if let Some(thread) = checked_thread() {
        check(thread, extent(source, len, align), Kind::READ, Location::caller());
    }
}

/// Comes before a load that the compiler keeps, so that a loop of them can wait for a change.
#[inline]
#[track_caller]
pub fn before_volatile_load<T>(source: *const T) {
    if let Some(thread) = thread::try_current().filter(|thread| thread.runs_dry(1)) {
        thread.poll(source.addr());
        // The tank's other loads were most likely polls too.
        thread.cluster.polls.update(|polls| polls + 4096);
    }
    before_load(source, 1, align_of::<T>());
}

/// Runs `store`, which writes `len` elements at an address that must be a multiple of `align`.
///
/// # Safety
/// If the elements are not in a buffer of the launch or in shared memory, they are still valid.
#[inline]
#[track_caller]
pub unsafe fn around_store<T>(target: *mut T, len: usize, align: usize, store: impl FnOnce()) {
    require_alignment(target.addr(), align);
    let (thread, at) = (checked_thread(), Location::caller());
    if let Some(thread) = thread {
        check(thread, extent(target, len, align), Kind::WRITE, at);
    }
    store();
    if let Some(thread) = thread {
        check_stored(thread, extent(target, len, align), at);
    }
}

/// Comes before the code at `at` is given a `&mut T` to `element`.
///
/// # Safety
/// No other reference to the element is in use, and any bytes are a `T`.
#[inline]
pub unsafe fn before_lending<T>(element: *mut T, at: Caller) {
    #[inline(never)]
    fn check_lent(thread: &Thread, extent: Extent, at: Caller) {
        thread.check(|checker| checker.lend(thread, extent, at));
    }
    if let Some(thread) = checked_thread() {
        check_lent(thread, extent(element, 1, align_of::<T>()), at);
    }
}

/// The threads for which an atomic or fence holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The caller's block.
    Block,
    /// All threads of the launch.
    Device,
    /// Those and the host, whose memory the launch need not have been given.
    System,
}

/// What an atomic instruction does.
#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    /// Whether it reads the old value.
    pub reads: bool,
    /// Whether it may write a new one.
    pub writes: bool,
    /// Whether it is ordered before the thread's later accesses.
    pub acquires: bool,
    /// Whether it is ordered after the thread's earlier accesses.
    pub releases: bool,
    /// For whom.
    pub scope: Scope,
}

/// What came of an atomic instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It wrote nothing.
    Looked,
    /// It wrote the value that was there.
    Rewrote,
    /// It wrote another value.
    Changed,
}

/// Runs `perform`, which is an atomic instruction on `place`, and lets other threads run as needed.
#[inline]
#[track_caller]
pub fn around_atomic<T>(place: *mut T, atomic: Atomic, perform: impl FnOnce() -> (T, Effect)) -> T {
    require_alignment(place.addr(), size_of::<T>());
    let Some(thread) = thread::try_current() else { return perform().0 };
    let extent = extent(place, 1, size_of::<T>());
    if thread.is_checked() {
        before_atomic(thread, extent, atomic);
    }
    let (old, effect) = perform();
    after_atomic(thread, extent.address, atomic, effect);
    old
}

#[track_caller]
fn before_atomic(thread: &Thread, extent: Extent, atomic: Atomic) {
    let (route, at) = (Route::Atomic(atomic.scope), Location::caller());
    for (happens, writes) in [(atomic.reads, false), (atomic.writes, true)] {
        if happens {
            check(thread, extent, Kind { route, writes }, at);
        }
    }
}

#[track_caller]
fn after_atomic(thread: &Thread, address: usize, mut atomic: Atomic, effect: Effect) {
    if thread.is_checked() {
        atomic.writes = effect != Effect::Looked;
        atomic.acquires = atomic.acquires && atomic.reads && !thread.omits(StepKind::Acquire);
        atomic.releases = atomic.releases && atomic.writes && !thread.omits(StepKind::Release);
        thread.tell(|checker| checker.order_atomic(thread, address, atomic));
    }
    if effect != Effect::Changed {
        return thread.poll(address);
    }
    thread.cluster.advanced.set(true);
    if thread.is_checked() || thread.runs_dry(ATOMIC_FUEL) {
        thread.give_way();
    }
}

/// Notes a fence that both acquires and releases.
#[track_caller]
pub fn note_fence(scope: Scope) {
    if let Some(thread) = checked_thread()
        && !thread.omits(StepKind::Fence)
    {
        thread.tell(|checker| checker.order.fence(thread.id, scope));
    }
}
