//! What the simulator checks.

use crate::Mutation;

/// What the simulator does besides running kernels. The default is nothing, at full speed.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Look for races, uninitialised reads, stray accesses and misused barriers.
    pub checks: bool,
    /// Also look for uncoalesced accesses and bank conflicts. It turns the checks on.
    pub advice: bool,
    /// Picks the order in which a checked launch runs its threads. A seed replays exactly.
    pub seed: u64,
    /// How many times the threads of a checked launch may poll memory, while nothing changes and
    /// no thread ends, before that counts as a deadlock.
    pub patience: u64,
    /// Lists or leaves out a kernel's barriers and waits. It turns the checks on.
    pub mutation: Option<Mutation>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { checks: false, advice: false, seed: 0, patience: 4_000_000, mutation: None }
    }
}

impl Settings {
    /// The checks, with seed 0.
    pub fn checked() -> Self {
        Self { checks: true, ..Self::default() }
    }

    pub(crate) fn is_checking(&self) -> bool {
        self.checks || self.advice || self.mutation.is_some()
    }
}
