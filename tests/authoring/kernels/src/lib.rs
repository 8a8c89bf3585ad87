//! The kernels of the authoring tests.
#![no_std]

pub mod arguments;
pub mod collectives;
pub mod language;
pub mod math;
pub mod outputs;
pub mod panics;
pub mod totals;
