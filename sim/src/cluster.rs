//! The state that the fibers of one cluster share. It never leaves its OS thread.

use crate::{
    Caller, Fault, Launch, Mutation, Site,
    check::{Checker, Global},
    launch::ThreadId,
    model::mbarrier::Barriers,
    shared::SharedMemory,
    sync::{Barrier, Meeting, NAMED_BARRIERS, WARPGROUP, Warp},
};
use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};
use warpsmith_abi::{Dim3, WARP_SIZE};

pub(crate) struct Cluster {
    pub launch: Launch,
    /// The cluster's number in the grid.
    pub index: Cell<u64>,
    pub blocks: Vec<Rc<Block>>,
    pub shared: SharedMemory,
    pub barrier: Barrier,
    pub phase_barriers: RefCell<Barriers>,
    pub checker: Option<RefCell<Checker>>,
    pub mutation: Option<Mutation>,
    /// The first read of unwritten memory, which is reported once the cluster stalls.
    pub early_read: RefCell<Option<Box<Fault>>>,
    /// Whether any fiber has got past a wait, or to a new one, since the scheduler last looked.
    pub moved: Cell<bool>,
    /// Whether any has done something that an endless polling loop would not.
    pub advanced: Cell<bool>,
    /// The polls since the scheduler last looked.
    pub polls: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct Block {
    pub index: Cell<Dim3>,
    pub live_threads: Cell<u32>,
    pub barriers: [Barrier; NAMED_BARRIERS],
    pub warps: Vec<Warp>,
    pub warpgroups: Vec<Meeting<WARPGROUP>>,
}

impl Cluster {
    pub fn new(launch: Launch, global: Option<Rc<RefCell<Global>>>) -> Self {
        let groups = |size: u32| 0..launch.block_threads().div_ceil(size);
        let block = |_| Block {
            warps: groups(WARP_SIZE).map(|_| Warp::default()).collect(),
            warpgroups: groups(WARPGROUP as u32).map(|_| Meeting::default()).collect(),
            ..Block::default()
        };
        Self {
            launch,
            index: Cell::new(0),
            blocks: (0..launch.cluster).map(block).map(Rc::new).collect(),
            shared: SharedMemory::new(&launch),
            barrier: Barrier::default(),
            phase_barriers: RefCell::default(),
            mutation: global.as_ref().and_then(|global| global.borrow().settings.mutation),
            checker: global.map(|global| RefCell::new(Checker::new(launch, global))),
            early_read: RefCell::default(),
            moved: Cell::new(false),
            advanced: Cell::new(false),
            polls: Cell::new(0),
        }
    }

    /// Readies the state for the grid's `index`-th cluster.
    pub fn begin(&self, index: u64) {
        self.index.set(index);
        let threads = self.launch.block_threads();
        for (block, rank) in self.blocks.iter().zip(0..) {
            block.index.set(self.launch.block_index(index, rank));
            block.live_threads.set(threads);
            block.barriers.iter().for_each(Barrier::reset);
            for (warp, first) in block.warps.iter().zip((0..).step_by(WARP_SIZE as usize)) {
                warp.reset((threads - first).min(WARP_SIZE));
            }
        }
        self.barrier.reset();
        self.phase_barriers.take();
        self.shared.poison();
        if let Some(checker) = &self.checker {
            checker.borrow_mut().begin(index);
        }
    }

    pub fn site(&self, id: ThreadId, at: Caller, action: impl Into<String>) -> Site {
        self.launch.site(self.index.get(), id, at, action.into())
    }
}
