//! The simulated thread that is running now: where it is, and how it waits.

use crate::{
    Fault, FaultKind, Launch,
    cluster::{Block, Cluster},
    sync::Warp,
};
use corosensei::Yielder;
use std::{cell::Cell, panic::Location, ptr};
use warpsmith_abi::{Dim3, WARP_SIZE};

/// Where in the kernel's source a fiber is suspended.
pub(crate) type Wait = &'static Location<'static>;

pub(crate) struct Thread<'a> {
    pub cluster: &'a Cluster,
    pub block: &'a Block,
    pub block_rank: u32,
    /// The index within the block, counted along x, then y, then z.
    pub rank: u32,
    index: Dim3,
    yielder: Cell<*const Yielder<(), Wait>>,
}

thread_local! {
    static CURRENT: Cell<*const Thread<'static>> = const { Cell::new(ptr::null()) };
}

impl<'a> Thread<'a> {
    pub fn all(cluster: &'a Cluster) -> impl Iterator<Item = Self> {
        let size = cluster.launch.block;
        cluster.blocks.iter().zip(0..).flat_map(move |(block, block_rank)| {
            (0..size.count() as u32).map(move |rank| {
                let index = size.position(rank.into());
                Self { cluster, block, block_rank, rank, index, yielder: Cell::new(ptr::null()) }
            })
        })
    }

    /// The body of the thread's fiber.
    pub fn run(&self, yielder: &Yielder<(), Wait>, kernel: &dyn Fn()) {
        self.yielder.set(yielder);
        kernel();
        self.block.live_threads.update(|live| live - 1);
        self.warp().retire(self.lane());
        self.cluster.progressed.set(true);
    }

    /// Makes this the current thread during `resume`, which must not unwind.
    pub fn as_current<R>(&self, resume: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(ptr::from_ref(self).cast());
        let result = resume();
        CURRENT.set(outer);
        result
    }

    pub fn lane(&self) -> u32 {
        self.rank % WARP_SIZE
    }

    pub fn warp(&self) -> &'a Warp {
        &self.block.warps[(self.rank / WARP_SIZE) as usize]
    }

    pub fn fault(&self, kind: FaultKind) -> Fault {
        Fault { block: self.block.index.get(), thread: self.index, kind }
    }

    #[track_caller]
    pub fn wait_until(&self, mut ready: impl FnMut() -> bool) {
        while !ready() {
            self.suspend();
        }
        self.cluster.progressed.set(true);
    }

    #[track_caller]
    fn suspend(&self) {
        // SAFETY: only code on this thread's fiber sees it as current, and `run` set the yielder,
        // which lives as long as the fiber.
        unsafe { &*self.yielder.get() }.suspend(Location::caller());
    }
}

/// The running thread. The reference must not be kept past the calling function.
#[inline]
#[track_caller]
pub(crate) fn current<'a>() -> &'a Thread<'a> {
    // SAFETY: `as_current` sets the pointer only while the thread it refers to is borrowed.
    unsafe { CURRENT.get().cast::<Thread<'a>>().as_ref() }
        .expect("this can only be called inside a kernel")
}

/// Whether the caller runs inside a simulated kernel.
#[inline]
pub fn in_kernel() -> bool {
    !CURRENT.get().is_null()
}

/// The launch that the caller belongs to.
#[inline]
pub fn launch() -> Launch {
    current().cluster.launch
}

/// The caller's position in its block.
#[inline]
pub fn index() -> Dim3 {
    current().index
}

/// The position of the caller's block in the grid.
#[inline]
pub fn block_index() -> Dim3 {
    current().block.index.get()
}

/// The position of the caller's block in its cluster.
#[inline]
pub fn block_rank() -> u32 {
    current().block_rank
}

/// The caller's position in its warp.
#[inline]
pub fn lane() -> u32 {
    current().lane()
}

/// Lets the cluster's other threads run until `ready`, which only they can make true.
#[track_caller]
pub fn wait_until(ready: impl FnMut() -> bool) {
    current().wait_until(ready);
}

/// Lets the cluster's other threads run once, so that a spin loop does not starve them.
#[track_caller]
pub fn yield_now() {
    let thread = current();
    thread.cluster.progressed.set(true);
    thread.suspend();
}
