//! One simulated device: runs launches, and keeps what the checks remember between them.

use crate::{
    Advice, Buffer, Fault, Launch, Settings, Step,
    check::{Global, Records, poison},
    report,
    scheduler::{Queue, Scheduler},
};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::{cell::RefCell, mem, ops::Range, rc::Rc};

/// A simulated device.
pub struct Simulator {
    settings: Settings,
    /// Held for the whole of a checked launch.
    records: Mutex<Records>,
}

impl Simulator {
    /// A device that checks what `settings` ask for.
    pub fn new(settings: Settings) -> Self {
        Self { settings, records: Mutex::default() }
    }

    /// Runs `kernel` once for every thread of the grid, and returns when all are done.
    ///
    /// Clusters start in index order, as on a GPU, so one may wait for an earlier one.
    ///
    /// # Safety
    /// The buffers are live host memory for the whole call, which nothing but `kernel` writes.
    pub unsafe fn run(
        &self,
        launch: Launch,
        buffers: Vec<Buffer>,
        kernel: &(dyn Fn() + Sync),
    ) -> Result<(), Box<Fault>> {
        report::capture_kernel_panics();
        let queue = Queue::new(&launch);
        if !self.settings.is_checking() {
            let work = |_| Scheduler::new(launch, &queue, None).run(kernel);
            return (0..queue.workers()).into_par_iter().try_for_each(work);
        }
        #[cfg(unix)]
        report::crash::explain_crashes();
        let mut records = self.records.lock();
        let global = Global::new(self.settings, buffers, mem::take(&mut *records));
        let global = Rc::new(RefCell::new(global));
        let outcome = Scheduler::new(launch, &queue, Some(global.clone())).run(kernel);
        *records = mem::take(&mut global.borrow_mut().records);
        outcome.map_err(|mut fault| {
            fault.seed = Some(self.settings.seed);
            fault
        })
    }

    /// Notes new memory, which holds nothing that a kernel should read. Checks fill it with NaNs.
    ///
    /// # Safety
    /// The bytes are writable host memory that nothing else uses now.
    pub unsafe fn note_fresh(&self, start: *mut u8, bytes: usize) {
        if let Some(range) = self.tracked(start, bytes) {
            // SAFETY: passed on to the caller.
            unsafe { poison::fill(range.clone()) };
            self.records.lock().unwritten.insert(range);
        }
    }

    /// Notes that the host wrote this memory, or is about to free it.
    pub fn note_written(&self, start: *const u8, bytes: usize) {
        if let Some(range) = self.tracked(start, bytes) {
            self.records.lock().unwritten.remove(range);
        }
    }

    /// Notes a copy by the host. Either side may be host memory.
    pub fn note_copied(&self, source: *const u8, target: *const u8, bytes: usize) {
        let (Some(from), Some(to)) = (self.tracked(source, bytes), self.tracked(target, bytes))
        else {
            return;
        };
        let unwritten = &mut self.records.lock().unwritten;
        let moved = |address: usize| address.clamp(from.start, from.end) - from.start + to.start;
        let gaps: Vec<_> =
            unwritten.overlapping(&from).map(|gap| moved(gap.start)..moved(gap.end)).collect();
        unwritten.remove(to);
        unwritten.extend(gaps);
    }

    /// The slow access patterns of the launches since the last call, the costliest first.
    pub fn take_advice(&self) -> Vec<Advice> {
        let all = mem::take(&mut self.records.lock().advice).into_values();
        let mut advice: Vec<_> = all.filter(Advice::is_worth_giving).collect();
        advice.sort_by_key(|advice| std::cmp::Reverse(advice.cost - advice.least_cost));
        advice
    }

    /// The steps that [`Mutation::survey`](crate::Mutation::survey) has seen, each with the most
    /// times that one thread took it in one launch.
    pub fn surveyed_steps(&self) -> Vec<(Step, u32)> {
        self.records.lock().steps.iter().map(|(&step, &turns)| (step, turns)).collect()
    }

    fn tracked(&self, start: *const u8, bytes: usize) -> Option<Range<usize>> {
        let start = start.expose_provenance();
        (self.settings.is_checking() && bytes > 0).then_some(start..start + bytes)
    }
}
