//! Kernels that have one bug when `bug` is true, and none when it is false.
//!
//! The lines that the report must name, and no others, are marked `// blamed`.

pub mod barriers;
pub mod copies;
pub mod memory;
pub mod multiplies;
pub mod races;

/// The elements in every buffer that these kernels take.
pub const LEN: usize = 128;

fn rank() -> usize {
    warpsmith_std::thread::rank() as usize
}
