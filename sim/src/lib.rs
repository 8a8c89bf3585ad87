//! Runs kernels on the CPU with true block semantics.
//!
//! Every GPU thread is a fiber. The fibers of one cluster (usually one block) share an OS thread
//! and take turns at barriers, shuffles and atomics; clusters are spread over rayon's pool.
//! `warpsmith-std` calls the functions of [`thread`], [`sync`] and [`shared`] wherever the GPU
//! would run a special instruction.

mod cluster;
mod fault;
mod launch;
mod scheduler;
mod settings;
pub mod shared;
pub mod sync;
pub mod thread;

pub use fault::{Fault, FaultKind};
pub use launch::Launch;
pub use settings::Settings;
