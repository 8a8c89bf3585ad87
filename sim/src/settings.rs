//! What the simulator checks.

/// What the simulator does besides running kernels. The default is nothing, at full speed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Look for races, uninitialised reads, stray accesses and misused barriers.
    pub checks: bool,
    /// Also look for uncoalesced accesses and bank conflicts. It turns the checks on.
    pub advice: bool,
    /// Picks the order in which a checked launch runs its threads. A seed replays exactly.
    pub seed: u64,
}

impl Settings {
    /// The checks, with seed 0.
    pub fn checked() -> Self {
        Self { checks: true, ..Self::default() }
    }
}
