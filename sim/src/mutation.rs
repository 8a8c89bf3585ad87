//! Leaves a barrier or wait out of a kernel without editing it, to show that a test notices.

use crate::{Caller, thread::Thread};
use std::{fmt, panic::Location};

/// A barrier, wait or fence that a kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    /// Its line. Steps inside `#[track_caller]` helpers share the line of the outermost call.
    pub location: Caller,
    /// What it is.
    pub kind: StepKind,
}

/// The instructions that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum StepKind {
    /// `sync_threads` or `count_votes`.
    BlockBarrier,
    /// `sync_group`.
    GroupBarrier,
    /// `sync_cluster`.
    ClusterBarrier,
    /// A warp's `sync`.
    WarpBarrier,
    /// A memory fence.
    Fence,
    /// The acquiring half of an atomic's order.
    Acquire,
    /// The releasing half of an atomic's order.
    Release,
    /// `wait_for_copies`.
    CopyWait,
    /// A wait for the phase of an `mbarrier`.
    PhaseWait,
    /// `Barrier::publish`.
    Publish,
    /// `fence_shared_writes`.
    ProxyFence,
    /// A wait for tensor stores.
    StoreWait,
    /// `wgmma::fence`.
    MultiplyFence,
    /// `wgmma::wait`.
    MultiplyWait,
    /// `wait_for_previous_kernel`.
    KernelWait,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}", self.kind, self.location)
    }
}

/// What to do with a kernel's [`Step`]s.
#[derive(Clone, Copy, Debug)]
pub struct Mutation {
    omitted: Option<Step>,
    turn: Option<u32>,
}

impl Mutation {
    /// Leaves nothing out, and lists the steps that run.
    pub fn survey() -> Self {
        Self { omitted: None, turn: None }
    }

    /// Leaves `step` out: each thread's `turn`-th pass through it, counted from 0, or all of them.
    ///
    /// # Safety
    /// No kernel relies on the step for the validity of an access that the checks do not see.
    pub unsafe fn omit(step: Step, turn: Option<u32>) -> Self {
        Self { omitted: Some(step), turn }
    }
}

impl Thread {
    /// Whether the calling step is to be left out.
    #[inline]
    #[track_caller]
    pub(crate) fn omits(&self, kind: StepKind) -> bool {
        let Some(mutation) = &self.cluster.mutation else { return false };
        let step = Step { location: Location::caller(), kind };
        let turn = self.check(|checker| Ok(checker.count_turn(self.id, step)));
        mutation.omitted == Some(step) && mutation.turn.is_none_or(|chosen| Some(chosen) == turn)
    }
}
