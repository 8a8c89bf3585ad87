//! The leaf primitives on the simulator.

pub mod ampere;
pub mod atomic;
pub mod convert;
pub mod hopper;
pub mod math;
pub mod memory;
pub mod streaming;
pub mod thread;
pub mod timing;
pub mod tma;
pub mod warp;
pub mod wgmma;
