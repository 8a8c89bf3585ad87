//! GPU kernels in plain Rust, with typed launches, a CPU simulator and tuned operations.
//!
//! ```
//! let device = warpsmith::Device::new()?;
//! let mut x = device.zeros::<f32>(4)?;
//! device.fill(&mut x, 1.0, 1.0)?;
//! assert_eq!(device.dot(&x, &x)?, 30.0);
//! # Ok::<(), warpsmith::Error>(())
//! ```

mod allocation;
mod arguments;
#[cfg(feature = "bench")]
pub mod bench;
mod buffer;
mod context;
mod device;
mod driver;
mod error;
mod gpu;
mod grid;
#[doc(hidden)]
pub mod image;
pub mod interop;
mod library;
mod matrix;
mod module;
mod ops;
mod panic;
mod schedule;
mod simulate;
mod stream;
mod tensor_map;
pub mod testing;
mod total;
mod transfer;

pub use arguments::*;
pub use buffer::*;
pub use context::Info;
pub use device::{Choice, Device, Options};
pub use error::{Error, Result};
pub use grid::{Extent, Grid};
pub use image::Embedded;
pub use matrix::*;
pub use module::Module;
pub use ops::*;
pub use panic::*;
pub use schedule::*;
pub use stream::Stream;
pub use tensor_map::TensorMap;
pub use total::*;
pub use warpsmith_sim as sim;
pub use warpsmith_std::{Arch, DeviceCopy, Dim3, Instance, bf16, call::Call, f16, number::Number};

/// The manual's examples are compiled and run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/host-api.md")]
    struct HostApi;
    #[doc = include_str!("../docs/interop.md")]
    struct Interop;
    #[doc = include_str!("../docs/matmul.md")]
    struct Matmul;
}
