//! `mbarrier`: a barrier in shared memory that counts arrivals and copied bytes.

use crate::{
    Caller, Fault, FaultKind, StepKind,
    check::{Agent, Extent, Kind, Knowledge, Route},
    launch::ThreadId,
    memory::require_alignment,
    shared,
    thread::{self, Reason, Thread, fail},
};
use std::panic::Location;
use warpsmith_abi::Arch;

const BYTES: usize = 8;
/// Both counts stay below this.
const LIMIT: u32 = 1 << 20;

struct State {
    /// Its block in the cluster, and its shared address.
    place: (u32, u32),
    arrivals: u32,
    pending_arrivals: u32,
    pending_bytes: i64,
    /// The phases that have ended.
    phase: u32,
    /// The first phase since it was last set up, whose parity is 0.
    first_phase: u32,
    /// Who set it up and where, until a fence shows that to tensor copies.
    unpublished: Option<(ThreadId, Caller)>,
    /// What has been released to the current phase, and to those that have ended.
    gathering: Knowledge,
    released: Knowledge,
}

/// The barriers that a cluster has set up. Their state is kept here and not in their bytes.
#[derive(Default)]
pub(crate) struct Barriers(Vec<State>);

impl Barriers {
    fn number(&self, place: (u32, u32)) -> Option<usize> {
        self.0.iter().position(|state| state.place == place)
    }

    /// Counts on a barrier, and ends its phase if nothing is left.
    pub(super) fn count(&mut self, number: usize, arrivals: u32, bytes: i64) {
        let state = &mut self.0[number];
        state.pending_arrivals -= arrivals;
        state.pending_bytes += bytes;
        if state.pending_arrivals == 0 && state.pending_bytes == 0 {
            state.phase += 1;
            state.pending_arrivals = state.arrivals;
            state.gathering.learn(Agent::Loads, number as u32, state.phase);
            state.released = state.gathering.clone();
        }
    }

    pub(super) fn publish(&mut self, id: ThreadId) {
        for state in &mut self.0 {
            state.unpublished.take_if(|(owner, _)| *owner == id);
        }
    }
}

#[track_caller]
fn touch(thread: &Thread, (rank, address): (u32, u32), kind: Kind) {
    super::require(thread, Arch::Sm90);
    let (start, at) = (shared::pointer_to(rank, address, BYTES), Location::caller());
    require_alignment(start.addr(), BYTES);
    thread.check(|it| it.access(thread, thread.id, Extent::of_bytes(start, BYTES, 0), kind, at));
}

/// The number of the barrier at `place`, which the caller is about to use.
#[track_caller]
fn find(thread: &Thread, place: (u32, u32), arrives: bool) -> usize {
    touch(thread, place, Kind { route: Route::Barrier, writes: arrives });
    let Some(number) = thread.cluster.phase_barriers.borrow().number(place) else {
        let message = format!("no barrier has been set up at shared address {}", place.1);
        fail(Fault::new(FaultKind::Uninitialised, message, thread.here("uses it")))
    };
    number
}

/// The number and current phase of the barrier that a tensor load is about to count on.
#[track_caller]
pub(super) fn find_for_copy(thread: &Thread, place: (u32, u32)) -> (usize, u32) {
    let number = find(thread, place, false);
    let state = &thread.cluster.phase_barriers.borrow().0[number];
    if let Some((id, at)) = state.unpublished.filter(|_| thread.is_checked()) {
        let message = "a tensor copy may not see that its barrier has been set up";
        let fault = Fault::new(FaultKind::MissingFence, message, thread.here("starts the copy"));
        let fault = fault.and(thread.cluster.site(id, at, "sets the barrier up"));
        fail(fault.help("call `Barrier::publish` after `init`"));
    }
    (number, state.phase)
}

/// Starts phase 0 of the barrier at a shared address.
#[track_caller]
pub fn init(address: u32, arrivals: u32) {
    let thread = thread::current();
    if !(1..LIMIT).contains(&arrivals) {
        let message = format!("a barrier counts 1 to {} arrivals, not {arrivals}", LIMIT - 1);
        fail(Fault::new(FaultKind::BarrierMisuse, message, thread.here("sets it up")));
    }
    let place = (thread.block_rank, address);
    touch(thread, place, Kind::WRITE);
    let barriers = &mut *thread.cluster.phase_barriers.borrow_mut();
    let known = barriers.number(place);
    let phase = known.map_or(0, |number| barriers.0[number].phase);
    let state = State {
        place,
        arrivals,
        pending_arrivals: arrivals,
        pending_bytes: 0,
        phase,
        first_phase: phase,
        unpublished: Some((thread.id, Location::caller())),
        gathering: Knowledge::default(),
        released: Knowledge::default(),
    };
    match known {
        Some(number) => barriers.0[number] = state,
        None => barriers.0.push(state),
    }
}

/// Shows the barriers that the calling thread has set up to tensor copies.
#[track_caller]
pub fn publish() {
    let thread = thread::current();
    if !thread.omits(StepKind::Publish) {
        thread.cluster.phase_barriers.borrow_mut().publish(thread.id);
    }
}

/// Expects `bytes` more in the current phase of a barrier in block `rank`, and arrives once.
#[track_caller]
pub fn arrive(rank: u32, address: u32, bytes: u32) {
    let thread = thread::current();
    let number = find(thread, (rank, address), true);
    let barriers = &mut *thread.cluster.phase_barriers.borrow_mut();
    let state = &mut barriers.0[number];
    if state.pending_arrivals == 0 || bytes >= LIMIT {
        let message = match bytes < LIMIT {
            true => format!("a phase gets more than its {} arrivals", state.arrivals),
            false => format!("a phase expects at most {} bytes, not {bytes}", LIMIT - 1),
        };
        fail(Fault::new(FaultKind::BarrierMisuse, message, thread.here("arrives")));
    }
    thread.tell(|checker| state.gathering.join(&checker.order.release(thread.id)));
    barriers.count(number, 1, bytes.into());
}

/// Waits until the barrier's current phase does not have this `parity`.
#[track_caller]
pub fn wait(address: u32, parity: u32) {
    let thread = thread::current();
    if thread.omits(StepKind::PhaseWait) {
        return;
    }
    let number = find(thread, (thread.block_rank, address), false);
    let barriers = &thread.cluster.phase_barriers;
    thread.wait_until(Reason::Phase { barrier: address, parity }, || {
        let state = &barriers.borrow().0[number];
        (state.phase - state.first_phase) % 2 != parity % 2
    });
    thread.tell(|it| it.order.known_mut(thread.id).join(&barriers.borrow().0[number].released));
}
