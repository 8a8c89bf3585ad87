//! What the simulator tells its user: faults and advice.

mod advice;
#[cfg(unix)]
pub(crate) mod crash;
mod render;
mod stall;
mod unwind;

pub use advice::{Advice, AdviceKind};
pub(crate) use {stall::stall, unwind::capture_kernel_panics};

use std::{fmt, panic::Location};
use warpsmith_abi::Dim3;

/// A bug in a kernel. It prints as a compiler's diagnostic does, with the source lines.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The class of bug.
    pub kind: FaultKind,
    /// What happened, with the buffer and index if there are any.
    pub message: String,
    /// Where it was noticed, and then the other places involved. Never empty.
    pub sites: Vec<Site>,
    /// The usual remedy.
    pub help: Option<&'static str>,
    /// The seed that replays it, if the launch was checked.
    pub seed: Option<u64>,
}

/// The class of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The kernel panicked, as it does for an index past the end of a slice.
    Panic,
    /// Two threads use one place, at least one writes, and nothing orders them.
    Race,
    /// Memory or registers were touched without a wait for the copy or multiply that uses them.
    MissingWait,
    /// A tensor copy or multiply was not fenced from the ordinary writes before it.
    MissingFence,
    /// A value was read that nothing had written.
    Uninitialised,
    /// An access lies outside the memory that the kernel may use in that way.
    OutOfRange,
    /// An address is not a multiple of the access's size.
    Misaligned,
    /// Threads that must reach an instruction together did not.
    Divergence,
    /// A warp operation's mask does not match the lanes that take part.
    WrongMask,
    /// A barrier was given a count that it cannot have.
    BarrierMisuse,
    /// Every unfinished thread waits for something that none will do.
    Deadlock,
    /// A GPU would refuse the launch.
    Refused,
}

/// A thread at a line of source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// The line.
    pub line: Line,
    /// The thread's block.
    pub block: Dim3,
    /// The thread within its block.
    pub thread: Dim3,
    /// What it does there.
    pub action: String,
}

/// A place in a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// The path, as the compiler was given it.
    pub file: String,
    /// The line's number, from 1.
    pub number: u32,
    /// The column, from 1.
    pub column: u32,
}

impl From<&Location<'_>> for Line {
    fn from(at: &Location<'_>) -> Self {
        Self { file: at.file().to_owned(), number: at.line(), column: at.column() }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.number, self.column)
    }
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>, site: Site) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), sites: vec![site], help: None, seed: None })
    }

    pub(crate) fn and(mut self: Box<Self>, site: Site) -> Box<Self> {
        self.sites.push(site);
        self
    }

    pub(crate) fn help(mut self: Box<Self>, help: &'static str) -> Box<Self> {
        self.help = Some(help);
        self
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Panic => "panic",
            Self::Race => "data race",
            Self::MissingWait => "missing wait",
            Self::MissingFence => "missing fence",
            Self::Uninitialised => "uninitialised read",
            Self::OutOfRange => "out-of-range access",
            Self::Misaligned => "misaligned access",
            Self::Divergence => "divergence",
            Self::WrongMask => "wrong mask",
            Self::BarrierMisuse => "misused barrier",
            Self::Deadlock => "deadlock",
            Self::Refused => "refused launch",
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = |Site { thread, block, action, .. }: &Site| {
            format!("thread {thread} of block {block} {action}")
        };
        let labels: Vec<_> = self.sites.iter().map(|site| (&site.line, label(site))).collect();
        let replay = self.seed.map(|seed| format!("WARPSMITH_SEED={seed} replays this schedule"));
        let title = format!("{}: {}", self.kind, self.message);
        f.write_str(&render::diagnostic(&title, &labels, self.help, replay))
    }
}

/// A test that returns an error prints it with `Debug`, so that is the diagnostic too.
impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl std::error::Error for Fault {}
