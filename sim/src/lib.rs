//! Runs kernels on the CPU with true block semantics, and finds their bugs.
//!
//! Every GPU thread is a fiber. The fibers of one cluster (usually one block) share an OS thread
//! and take turns at barriers, shuffles and atomics. A plain launch spreads its clusters over
//! rayon's pool; a checked one keeps them on the calling thread, so that a seed replays exactly.
//!
//! `warpsmith-std` calls the functions of [`thread`], [`sync`], [`shared`], [`memory`] and
//! [`model`] wherever the GPU would run a special instruction.

mod check;
mod cluster;
mod fiber;
mod launch;
pub mod memory;
pub mod model;
mod mutation;
mod report;
mod scheduler;
mod settings;
pub mod shared;
mod simulator;
pub mod sync;
pub mod thread;

pub use launch::{Buffer, Launch};
pub use mutation::{Mutation, Step, StepKind};
pub use report::{Advice, AdviceKind, Fault, FaultKind, Line, Site};
pub use settings::Settings;
pub use simulator::Simulator;

/// A place in a kernel's source.
type Caller = &'static std::panic::Location<'static>;
