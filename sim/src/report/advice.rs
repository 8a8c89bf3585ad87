//! Lines whose accesses are correct but slow.

use super::{Line, render};
use std::fmt;

/// A line of source whose warps access memory in a slow pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// The pattern.
    pub kind: AdviceKind,
    /// The line.
    pub line: Line,
    /// The accesses by whole warps that were measured.
    pub requests: u64,
    /// The 32-byte sectors of global memory, or the passes over the banks, that they took.
    pub cost: u64,
    /// What the same amount of data takes when it is laid out well.
    pub least_cost: u64,
}

/// The class of an [`Advice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AdviceKind {
    /// A warp's lanes use scattered places in global memory.
    Uncoalesced,
    /// A warp's lanes use different words of one shared-memory bank.
    BankConflict,
}

impl Advice {
    pub(crate) fn is_worth_giving(&self) -> bool {
        2 * self.cost > 3 * self.least_cost
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (title, unit, help) = match self.kind {
            AdviceKind::Uncoalesced => (
                "advice: uncoalesced access to global memory",
                "32-byte sectors",
                "let adjacent lanes use adjacent elements, or rearrange them in shared memory",
            ),
            AdviceKind::BankConflict => (
                "advice: bank conflict in shared memory",
                "passes",
                "pad the rows, or swizzle the columns, so that lanes use different banks",
            ),
        };
        let [cost, least] =
            [self.cost, self.least_cost].map(|all| all as f64 / self.requests as f64);
        let label = format!("takes {cost:.1} {unit} a warp, where {least:.1} would do");
        let note = format!("the mean of {} accesses by warps", self.requests);
        f.write_str(&render::diagnostic(title, &[(&self.line, label)], Some(help), Some(note)))
    }
}
