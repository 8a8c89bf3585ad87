//! Gives turns to the clusters in flight on one OS thread, and starts more as they end or spin.

use crate::{
    Fault, Launch,
    check::Global,
    cluster::Cluster,
    fiber::{self, Fiber},
    report,
    thread::Thread,
};
use fastrand::Rng;
use std::{
    cell::RefCell,
    rc::Rc,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

/// The most threads in flight. Each can hold a stack, and the OS limits their number.
const RESIDENT_THREADS: u64 = 16 << 10;
const RESIDENT_BLOCKS: u64 = 512;
/// Rounds of nothing but polling after which a cluster makes room for another.
const SPIN_ROUNDS: u32 = 16;
/// Such rounds that every cluster gets before a deadlock is declared, however many threads poll.
const DEADLOCK_ROUNDS: u32 = 256;

/// The clusters of a launch that have not started, for all its OS threads.
pub(crate) struct Queue {
    clusters: u64,
    next: AtomicU64,
    /// How many more clusters may be in flight.
    room: AtomicU64,
    failed: AtomicBool,
}

impl Queue {
    pub fn new(launch: &Launch) -> Self {
        let blocks = (RESIDENT_THREADS / launch.block.count()).min(RESIDENT_BLOCKS);
        Self {
            clusters: launch.clusters(),
            next: AtomicU64::new(0),
            room: AtomicU64::new((blocks / u64::from(launch.cluster)).max(1)),
            failed: AtomicBool::new(false),
        }
    }

    pub fn workers(&self) -> u64 {
        self.clusters.min(self.room.load(Relaxed)).min(rayon::current_num_threads() as u64)
    }

    fn take(&self) -> Option<u64> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&index| index < self.clusters)
    }

    /// Takes a cluster to run beside those in flight.
    fn take_another(&self) -> Option<u64> {
        self.room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).ok()?;
        self.take()
    }
}

/// A cluster in flight. When it ends, the grid's next one takes its place.
struct Resident<'a> {
    cluster: Rc<Cluster>,
    fibers: Vec<Fiber<'a>>,
    /// The fibers that have not ended.
    live: Vec<u32>,
    /// Rounds since it last did anything but poll.
    idle_rounds: u32,
}

impl Resident<'_> {
    fn begin(&mut self, index: u64) {
        self.cluster.begin(index);
        self.live.extend(0..self.fibers.len() as u32);
    }

    /// Gives each live fiber one turn.
    fn run_round(&mut self) -> Result<(), Box<Fault>> {
        let mut kept = 0;
        for position in 0..self.live.len() {
            let fiber = self.live[position];
            self.live[kept] = fiber;
            kept += usize::from(!self.fibers[fiber as usize].take_turn()?);
        }
        self.live.truncate(kept);
        if !self.cluster.moved.take() {
            return Err(report::stall(&self.fibers));
        }
        let idle = u32::from(self.cluster.polls.get() > 0);
        self.idle_rounds =
            if self.cluster.advanced.take() { 0 } else { self.idle_rounds.saturating_add(idle) };
        Ok(())
    }
}

pub(crate) struct Scheduler<'a> {
    launch: Launch,
    queue: &'a Queue,
    global: Option<Rc<RefCell<Global>>>,
    residents: Vec<Resident<'a>>,
}

impl<'a> Scheduler<'a> {
    pub fn new(launch: Launch, queue: &'a Queue, global: Option<Rc<RefCell<Global>>>) -> Self {
        Self { launch, queue, global, residents: Vec::new() }
    }

    pub fn run(mut self, kernel: &'a dyn Fn()) -> Result<(), Box<Fault>> {
        let outcome = self.run_all(kernel).inspect_err(|_| self.queue.failed.store(true, Relaxed));
        fiber::trim_spare_stacks();
        outcome
    }

    fn run_all(&mut self, kernel: &'a dyn Fn()) -> Result<(), Box<Fault>> {
        let settings = self.global.as_ref().map(|global| global.borrow().settings);
        let mut random = settings.map(|settings| Rng::with_seed(settings.seed));
        self.admit(kernel);
        // Two at a time, so that seeds also vary the order in which blocks act and end.
        if settings.is_some() {
            self.admit(kernel);
        }
        let mut idle_polls = 0;
        while !self.residents.is_empty() && !self.queue.failed.load(Relaxed) {
            for resident in &mut self.residents {
                if let Some(random) = &mut random {
                    if random.bool() {
                        continue;
                    }
                    random.shuffle(&mut resident.live);
                }
                resident.run_round()?;
                let polls = resident.cluster.polls.take();
                idle_polls = if resident.idle_rounds == 0 { 0 } else { idle_polls + polls };
                if resident.live.is_empty()
                    && let Some(index) = self.queue.take()
                {
                    resident.begin(index);
                }
            }
            self.residents.retain(|resident| !resident.live.is_empty());
            let idle_rounds = self.residents.iter().map(|resident| resident.idle_rounds).min();
            if idle_rounds < Some(SPIN_ROUNDS) || self.admit(kernel) {
                continue;
            }
            match settings {
                Some(settings) => {
                    if idle_rounds >= Some(DEADLOCK_ROUNDS) && idle_polls > settings.patience {
                        return Err(report::stall(&self.residents[0].fibers));
                    }
                }
                None => std::thread::yield_now(),
            }
        }
        Ok(())
    }

    /// Starts one more cluster if there is one and there is room.
    fn admit(&mut self, kernel: &'a dyn Fn()) -> bool {
        let Some(index) = self.queue.take_another() else { return false };
        let cluster = Rc::new(Cluster::new(self.launch, self.global.clone()));
        let fibers = Thread::all(&cluster).map(|thread| Fiber::new(thread, kernel)).collect();
        let mut resident = Resident { cluster, fibers, live: Vec::new(), idle_rounds: 0 };
        resident.begin(index);
        self.residents.push(resident);
        true
    }
}
