//! Kernels for testing the simulator: with planted bugs, with one instruction each, and ordinary.
#![no_std]
#![allow(clippy::missing_safety_doc, reason = "each is launched by one test, with its buffers")]

pub mod instructions;
pub mod ordinary;
pub mod planted;
pub mod script;
