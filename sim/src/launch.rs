//! What the host says about a launch.

use crate::{Caller, Site};
use std::ops::Range;
use warpsmith_abi::{Arch, Dim3, WARP_SIZE};

/// The shape of one simulated launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Threads in a block.
    pub block: Dim3,
    /// Blocks in a cluster. It divides `grid.x`.
    pub cluster: u32,
    /// Bytes of dynamic shared memory in each block.
    pub shared_bytes: usize,
    /// The target that the kernel is told it runs on.
    pub arch: Arch,
    /// Whether a GPU could start the kernel before the previous one has ended.
    pub overlaps: bool,
}

/// Global memory that a launch is given.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// The kernel's name for it.
    pub name: &'static str,
    /// Its bytes.
    pub addresses: Range<usize>,
    /// The size of an element.
    pub element_bytes: usize,
    /// Whether the kernel may write to it.
    pub writable: bool,
}

impl Buffer {
    /// The name of the buffer that holds the kernel's arguments themselves.
    pub const ARGUMENTS: &str = "(arguments)";
}

/// A thread's number in its cluster. Each block starts a new warp, so `id / 32` numbers the warps.
pub(crate) type ThreadId = u32;

impl Launch {
    pub(crate) fn clusters(&self) -> u64 {
        self.grid.count() / u64::from(self.cluster)
    }

    pub(crate) fn block_threads(&self) -> u32 {
        self.block.count() as u32
    }

    /// The distance between the ids of two blocks' first threads.
    pub(crate) fn id_stride(&self) -> u32 {
        self.block_threads().next_multiple_of(WARP_SIZE)
    }

    /// The ids of the cluster's block `rank`, with those that pad its last warp.
    pub(crate) fn ids_of(&self, rank: u32) -> Range<ThreadId> {
        rank * self.id_stride()..(rank + 1) * self.id_stride()
    }

    pub(crate) fn block_index(&self, cluster: u64, rank: u32) -> Dim3 {
        self.grid.position(cluster * u64::from(self.cluster) + u64::from(rank))
    }

    pub(crate) fn site(&self, cluster: u64, id: ThreadId, at: Caller, action: String) -> Site {
        Site {
            line: at.into(),
            block: self.block_index(cluster, id / self.id_stride()),
            thread: self.block.position((id % self.id_stride()).into()),
            action,
        }
    }
}
