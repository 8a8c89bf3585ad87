//! The simulated thread that is running now: where it is, and how it waits.

use crate::{
    Caller, Fault, FaultKind, Launch, Site,
    check::{Checker, Verdict},
    cluster::{Block, Cluster},
    launch::ThreadId,
    sync::Warp,
};
use corosensei::Yielder;
use std::{
    cell::Cell,
    panic::{self, Location},
    ptr,
    rc::Rc,
};
use warpsmith_abi::{Dim3, WARP_SIZE};

/// Where a fiber is suspended, and why.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wait {
    pub at: Caller,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reason {
    BlockBarrier,
    GroupBarrier { id: u32, threads: u32 },
    ClusterBarrier,
    Lanes { mask: u32 },
    Meeting { threads: u32 },
    Phase { barrier: u32, parity: u32 },
    Memory,
}

pub(crate) struct Thread {
    pub cluster: Rc<Cluster>,
    pub block: Rc<Block>,
    pub block_rank: u32,
    /// The index within the block, counted along x, then y, then z.
    pub rank: u32,
    pub id: ThreadId,
    pub index: Dim3,
    /// The last addresses polled. Polling another is progress.
    polled: Cell<[usize; 4]>,
    /// Work left until the next turn is given up, so that no loop can starve the other threads.
    fuel: Cell<u32>,
    yielder: Cell<*const Yielder<(), Wait>>,
}

const FULL_TANK: u32 = 4096;

thread_local! {
    static CURRENT: Cell<*const Thread> = const { Cell::new(ptr::null()) };
}

impl Thread {
    pub fn all(cluster: &Rc<Cluster>) -> impl Iterator<Item = Self> {
        let launch = cluster.launch;
        cluster.blocks.iter().zip(0..).flat_map(move |(block, block_rank)| {
            (0..launch.block_threads()).map(move |rank| Self {
                cluster: cluster.clone(),
                block: block.clone(),
                block_rank,
                rank,
                id: launch.ids_of(block_rank).start + rank,
                index: launch.block.position(rank.into()),
                polled: Cell::default(),
                fuel: Cell::new(FULL_TANK),
                yielder: Cell::new(ptr::null()),
            })
        })
    }

    /// The body of the thread's fiber.
    pub fn run(&self, yielder: &Yielder<(), Wait>, kernel: &dyn Fn()) {
        self.yielder.set(yielder);
        self.fuel.set(FULL_TANK);
        kernel();
        self.block.live_threads.update(|live| live - 1);
        self.warp().retire(self.lane());
        self.cluster.moved.set(true);
        self.cluster.advanced.set(true);
        self.check(|checker| checker.end_thread(self));
    }

    /// Makes this the current thread during `resume`, which must not unwind.
    #[inline]
    pub fn as_current<R>(&self, resume: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(self);
        let result = resume();
        CURRENT.set(outer);
        result
    }

    #[inline]
    pub fn lane(&self) -> u32 {
        self.rank % WARP_SIZE
    }

    pub fn warp(&self) -> &Warp {
        &self.block.warps[(self.rank / WARP_SIZE) as usize]
    }

    #[inline]
    pub fn is_checked(&self) -> bool {
        self.cluster.checker.is_some()
    }

    /// Runs `check` if this launch is checked, and ends the launch if it finds a fault.
    #[inline]
    pub fn check<R>(&self, check: impl FnOnce(&mut Checker) -> Verdict<R>) -> Option<R> {
        let verdict = check(&mut self.cluster.checker.as_ref()?.borrow_mut());
        Some(verdict.unwrap_or_else(|fault| self.stop(fault)))
    }

    /// A read of unwritten memory is often one half of a race. So that the report can show the
    /// other half, the reader is set aside while the rest run as far as they can.
    #[cold]
    fn stop(&self, fault: Box<Fault>) -> ! {
        if fault.kind != FaultKind::Uninitialised {
            fail(fault);
        }
        self.cluster.early_read.borrow_mut().get_or_insert(fault);
        self.cluster.moved.set(true);
        loop {
            self.suspend(Reason::Memory);
        }
    }

    /// Tells the checker of an event, if this launch is checked.
    #[inline]
    pub fn tell(&self, event: impl FnOnce(&mut Checker)) {
        if let Some(checker) = &self.cluster.checker {
            event(&mut checker.borrow_mut());
        }
    }

    /// This thread at the caller's line.
    #[track_caller]
    pub fn here(&self, action: impl Into<String>) -> Site {
        self.cluster.site(self.id, Location::caller(), action)
    }

    /// Lets the cluster's other threads run until `ready`, which only they can make true.
    #[inline]
    #[track_caller]
    pub fn wait_until(&self, reason: Reason, mut ready: impl FnMut() -> bool) {
        self.cluster.moved.set(true);
        while !ready() {
            self.suspend(reason);
        }
        self.cluster.moved.set(true);
    }

    /// Lets the other threads run once.
    #[track_caller]
    pub fn give_way(&self) {
        self.cluster.moved.set(true);
        self.suspend(Reason::Memory);
    }

    /// Gives way after a look at `address`, which may be part of a loop that waits for it.
    #[track_caller]
    pub fn poll(&self, address: usize) {
        let [first, second, third, _] = self.polled.get();
        if !self.polled.get().contains(&address) {
            self.polled.set([address, first, second, third]);
            self.cluster.advanced.set(true);
        }
        self.cluster.polls.update(|polls| polls + 1);
        self.give_way();
    }

    /// Uses some fuel, and says whether that emptied the tank, which then is full again.
    #[inline]
    pub fn runs_dry(&self, fuel: u32) -> bool {
        let left = self.fuel.get().checked_sub(fuel);
        self.fuel.set(left.unwrap_or(FULL_TANK));
        left.is_none()
    }

    #[inline]
    #[track_caller]
    fn suspend(&self, reason: Reason) {
        // SAFETY: only code on this thread's fiber sees it as current, and `run` set the yielder,
        // which lives as long as the fiber.
        unsafe { &*self.yielder.get() }.suspend(Wait { at: Location::caller(), reason });
    }
}

/// Unwinds the running fiber and ends its launch.
#[cold]
pub(crate) fn fail(fault: Box<Fault>) -> ! {
    panic::resume_unwind(fault)
}

/// The running thread, if any. The reference must not be kept past the calling function.
#[inline]
pub(crate) fn try_current<'a>() -> Option<&'a Thread> {
    // SAFETY: `as_current` sets the pointer only while the thread it refers to is borrowed.
    unsafe { CURRENT.get().as_ref() }
}

/// The running thread. The reference must not be kept past the calling function.
#[inline]
#[track_caller]
pub(crate) fn current<'a>() -> &'a Thread {
    try_current().expect("this can only be called inside a kernel")
}

/// Whether the caller runs inside a simulated kernel.
#[inline]
pub fn in_kernel() -> bool {
    try_current().is_some()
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

/// Lets the other threads run once, so that a spin loop does not starve them.
#[track_caller]
pub fn yield_now() {
    current().poll(0);
}
