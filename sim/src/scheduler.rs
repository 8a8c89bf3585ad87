//! Runs the fibers of one cluster in turn until all finish or none can move.

use crate::{
    Fault, FaultKind, Launch,
    cluster::Cluster,
    fault,
    thread::{Thread, Wait},
};
use corosensei::{Coroutine, CoroutineResult, stack::DefaultStack};
use std::{
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
};

/// Each simulated thread's stack. Pages are committed when touched, and a guard page ends it.
const STACK_BYTES: usize = 512 << 10;

thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Scheduler {
    cluster: Cluster,
}

struct Fiber<'a> {
    thread: &'a Thread<'a>,
    /// Made on the first turn, so that threads which never wait all reuse one stack.
    coroutine: Option<Coroutine<(), Wait, ()>>,
    waiting: Option<Wait>,
}

impl Scheduler {
    pub fn new(launch: Launch) -> Self {
        fault::capture_kernel_panics();
        Self { cluster: Cluster::new(launch) }
    }

    pub fn run_cluster(&mut self, index: u64, kernel: &(dyn Fn() + Sync)) -> Result<(), Fault> {
        let cluster = &self.cluster;
        cluster.begin(index);
        let threads: Vec<Thread<'_>> = Thread::all(cluster).collect();
        let mut fibers: Vec<Fiber<'_>> =
            threads.iter().map(|thread| Fiber { thread, coroutine: None, waiting: None }).collect();
        loop {
            let mut fault = None;
            fibers.retain_mut(|fiber| {
                fault.is_some()
                    || fiber.take_turn(kernel).map_err(|error| fault = Some(error)) != Ok(true)
            });
            if let Some(fault) = fault {
                return Err(fault);
            }
            let Some(first) = fibers.first() else { return Ok(()) };
            if !cluster.progressed.replace(false) {
                let location = first.waiting.map(ToString::to_string).unwrap_or_default();
                return Err(first.thread.fault(FaultKind::Deadlock { location }));
            }
        }
    }
}

impl Fiber<'_> {
    /// Runs until the thread waits or ends, and says whether it ended.
    fn take_turn(&mut self, kernel: &(dyn Fn() + Sync)) -> Result<bool, Fault> {
        let thread = self.thread;
        let coroutine = self.coroutine.get_or_insert_with(|| {
            thread.cluster.progressed.set(true);
            let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
                DefaultStack::new(STACK_BYTES).expect("no address space for a simulated stack")
            });
            // SAFETY: the fiber is dropped inside `run_cluster`, which `thread` and `kernel` outlive.
            unsafe {
                Coroutine::with_stack_unchecked(stack, move |yielder, ()| {
                    thread.run(yielder, kernel)
                })
            }
        });
        match thread.as_current(|| panic::catch_unwind(AssertUnwindSafe(|| coroutine.resume(())))) {
            Ok(CoroutineResult::Yield(wait)) => {
                self.waiting = Some(wait);
                Ok(false)
            }
            Ok(CoroutineResult::Return(())) => {
                let stack = self.coroutine.take().map(Coroutine::into_stack);
                SPARE_STACKS.with_borrow_mut(|spare| spare.extend(stack));
                Ok(true)
            }
            Err(payload) => Err(thread.fault(FaultKind::from_panic(&*payload))),
        }
    }
}
