//! The state that the fibers of one cluster share. It never leaves its OS thread.

use crate::{
    Launch,
    shared::SharedMemory,
    sync::{Barrier, NAMED_BARRIERS, Warp},
};
use std::cell::Cell;
use warpsmith_abi::{Dim3, WARP_SIZE};

pub(crate) struct Cluster {
    pub launch: Launch,
    pub blocks: Vec<Block>,
    pub shared: SharedMemory,
    pub barrier: Barrier,
    /// Whether any fiber has moved since the scheduler last looked.
    pub progressed: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Block {
    pub index: Cell<Dim3>,
    pub live_threads: Cell<u32>,
    pub barriers: [Barrier; NAMED_BARRIERS],
    pub warps: Vec<Warp>,
}

impl Cluster {
    pub fn new(launch: Launch) -> Self {
        let warps = (launch.block.count() as u32).div_ceil(WARP_SIZE);
        let block =
            |_| Block { warps: (0..warps).map(|_| Warp::default()).collect(), ..Block::default() };
        Self {
            launch,
            blocks: (0..launch.cluster).map(block).collect(),
            shared: SharedMemory::new(&launch),
            barrier: Barrier::default(),
            progressed: Cell::new(false),
        }
    }

    /// Readies the state for the grid's `index`-th cluster.
    pub fn begin(&self, index: u64) {
        let threads = self.launch.block.count() as u32;
        for (block, number) in self.blocks.iter().zip(index * u64::from(self.launch.cluster)..) {
            block.index.set(self.launch.grid.position(number));
            block.live_threads.set(threads);
            block.barriers.iter().for_each(Barrier::reset);
            for (warp, first) in block.warps.iter().zip((0..).step_by(WARP_SIZE as usize)) {
                warp.reset((threads - first).min(WARP_SIZE));
            }
        }
        self.barrier.reset();
        self.shared.poison();
    }
}
