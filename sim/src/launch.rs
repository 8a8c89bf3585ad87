//! Spreads a grid's clusters over the CPU's cores.

use crate::{Fault, scheduler::Scheduler};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use warpsmith_abi::{Arch, Dim3};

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
}

impl Launch {
    /// Runs `kernel` once for every thread of the grid, and returns when all are done.
    ///
    /// Clusters start in index order, as on a GPU, so one may wait for an earlier one.
    pub fn run(&self, kernel: &(dyn Fn() + Sync)) -> Result<(), Fault> {
        let clusters = self.grid.count() / u64::from(self.cluster);
        let next = AtomicU64::new(0);
        let work = || {
            let mut scheduler = Scheduler::new(*self);
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&index| index < clusters)
                .try_for_each(|index| scheduler.run_cluster(index, kernel))
                .inspect_err(|_| next.store(clusters, Relaxed))
        };
        let workers = clusters.min(rayon::current_num_threads() as u64);
        (0..workers).into_par_iter().try_for_each(|_| work())
    }
}
