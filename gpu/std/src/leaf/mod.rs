//! The primitives that have two bodies: single PTX instructions in `ptx`, and calls into the
//! simulator in `cpu`. Both offer the same functions, whose contracts are those of their public
//! wrappers.

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod ptx;

#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::*;
#[cfg(target_arch = "nvptx64")]
pub use ptx::*;

/// Keeps a public trait from being implemented elsewhere.
pub trait Sealed {}

/// How a shuffle's operand picks the source lane.
#[derive(Clone, Copy)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

/// An atomic read-modify-write. Floats have only the first two.
#[derive(Clone, Copy)]
pub enum Update {
    Swap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}
