//! Sizes and positions of grids and blocks, and the limits that a kernel declares.

use crate::Arch;
use core::fmt;

/// Threads in a warp.
pub const WARP_SIZE: u32 = 32;

/// The most threads that any GPU allows in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// A size or position in three dimensions, of which `x` varies fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Dim3 {
    /// The fastest-varying dimension.
    pub x: u32,
    /// The second dimension.
    pub y: u32,
    /// The slowest-varying dimension.
    pub z: u32,
}

impl Dim3 {
    /// From its three parts.
    #[inline(always)]
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }

    /// The number of positions inside this size. Exact for every legal grid and block.
    #[inline(always)]
    pub const fn count(self) -> u64 {
        (self.x as u64 * self.y as u64).wrapping_mul(self.z as u64)
    }

    /// The position that comes `index`-th inside this size.
    pub const fn position(self, index: u64) -> Self {
        let row = index / self.x as u64;
        let (x, y, z) = (index % self.x as u64, row % self.y as u64, row / self.y as u64);
        Self::new(x as u32, y as u32, z as u32)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// What a kernel's `#[kernel(..)]` attribute asks of every launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The one block size that the kernel accepts, if it declares one.
    pub block: Option<Dim3>,
    /// The most threads in a block.
    pub max_threads: u32,
    /// Blocks that must fit on one multiprocessor, which caps registers; 0 leaves it open.
    pub min_blocks: u32,
    /// Blocks in a cluster, along x.
    pub cluster: u32,
    /// Bytes of dynamic shared memory that every launch gets at least.
    pub shared_bytes: usize,
    /// The oldest target whose instructions suffice.
    pub arch: Arch,
}

impl Bounds {
    /// The bounds of a kernel that declares none.
    pub const NONE: Self = Self {
        block: None,
        max_threads: MAX_BLOCK_THREADS,
        min_blocks: 0,
        cluster: 1,
        shared_bytes: 0,
        arch: Arch::Sm75,
    };
}
