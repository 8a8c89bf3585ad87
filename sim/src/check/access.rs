//! The record of an access to memory, and when two of them race.

use super::order::{Agent, Knowledge};
use crate::{Caller, launch::ThreadId, memory::Scope};
use warpsmith_abi::WARP_SIZE;

/// The bytes that an access covers.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub address: usize,
    pub bytes: usize,
    /// The size of the elements that the source code counts in, or 0 if it counts bytes.
    pub element_bytes: usize,
    /// The bytes that a lane moves with one instruction, or 0 if no lane moves them.
    pub unit_bytes: usize,
}

impl Extent {
    pub fn of_bytes(start: *const u8, bytes: usize, unit_bytes: usize) -> Self {
        Self { address: start.expose_provenance(), bytes, element_bytes: 0, unit_bytes }
    }

    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.address..self.address.saturating_add(self.bytes)
    }
}

/// How an access reaches memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Plain,
    Atomic(Scope),
    /// An operation on an `mbarrier`.
    Barrier,
    Copy,
    TensorLoad {
        barrier: u16,
    },
    TensorStore,
    Multiply,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Kind {
    pub route: Route,
    pub writes: bool,
}

impl Kind {
    pub const READ: Self = Self { route: Route::Plain, writes: false };
    pub const WRITE: Self = Self { route: Route::Plain, writes: true };

    pub fn is_asynchronous(self) -> bool {
        !self.is_atomic() && self.route != Route::Plain
    }

    pub fn is_atomic(self) -> bool {
        matches!(self.route, Route::Atomic(_) | Route::Barrier)
    }

    /// Whether it reads through the asynchronous proxy, which sees ordinary writes only once fenced.
    pub fn needs_fence(self) -> bool {
        !self.writes && matches!(self.route, Route::TensorStore | Route::Multiply)
    }

    pub fn agent(self) -> Agent {
        match self.route {
            Route::Plain | Route::Atomic(_) | Route::Barrier => Agent::Thread,
            Route::Copy => Agent::Copies,
            Route::TensorLoad { .. } => Agent::Loads,
            Route::TensorStore if self.writes => Agent::StoreWrites,
            Route::TensorStore => Agent::StoreReads,
            Route::Multiply => Agent::Multiplies,
        }
    }
}

/// The same access by some lanes of one warp.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub at: Caller,
    pub cluster: u32,
    pub epoch: u32,
    pub lanes: u32,
    pub warp: u16,
    pub kind: Kind,
}

impl Access {
    pub fn first_thread(&self) -> ThreadId {
        self.thread(self.lanes.trailing_zeros())
    }

    fn thread(&self, lane: u32) -> ThreadId {
        u32::from(self.warp) * WARP_SIZE + lane
    }

    /// Whether the two must be ordered. `block_warps` is the number of warps in a block.
    #[inline]
    pub fn conflicts_with(&self, other: &Self, block_warps: u16) -> bool {
        if !(self.kind.writes || other.kind.writes) {
            return false;
        }
        if !(self.kind.is_atomic() && other.kind.is_atomic()) {
            return true;
        }
        let block = |access: &Self| (access.cluster, access.warp / block_warps);
        let is_narrow = |access: &Self| access.kind.route == Route::Atomic(Scope::Block);
        (is_narrow(self) || is_narrow(other)) && block(self) != block(other)
    }

    /// Whether both come from one warp in one way, so that a lane's later one stands for both.
    #[inline]
    pub fn is_like(&self, other: &Self) -> bool {
        self.warp == other.warp && self.cluster == other.cluster && self.kind == other.kind
    }

    /// A thread whose part in this access, as `agent`, is not known to be over in `cluster`.
    #[inline]
    pub fn unknown_to(&self, known: &Knowledge, cluster: u32, agent: Agent) -> Option<ThreadId> {
        let foreign = (self.cluster != cluster).then(|| known.foreign.run_at(self.cluster).0);
        let clock = foreign.as_ref().unwrap_or(&known.local);
        if let Route::TensorLoad { barrier } = self.kind.route {
            let (epoch, _) = clock.run_at(agent.key(barrier.into()));
            return (epoch < self.epoch).then(|| self.first_thread());
        }
        let (first_key, mut lanes) = (agent.key(self.thread(0)), self.lanes);
        while lanes != 0 {
            let lane = lanes.trailing_zeros();
            let (epoch, end) = clock.run_at(first_key + lane);
            if epoch < self.epoch {
                return Some(self.thread(lane));
            }
            lanes &= u32::MAX.checked_shl(end - first_key).unwrap_or(0);
        }
        None
    }
}
