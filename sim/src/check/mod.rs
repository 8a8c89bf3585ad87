//! The checks: who touched what, in which order, and whether that was allowed.

mod access;
mod describe;
mod memory;
mod order;
mod patterns;
mod pending;
pub(crate) mod poison;
mod shadow;
mod steps;
mod values;

pub(crate) use access::{Extent, Kind, Route};
pub(crate) use order::{Agent, Knowledge};
pub(crate) use pending::Queue;

use crate::{
    Advice, AdviceKind, Buffer, Caller, Fault, Launch, Settings, Step, launch::ThreadId,
    memory::Atomic, thread::Thread,
};
use order::{Order, Released};
use rangemap::RangeSet;
use shadow::Shadow;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

pub(crate) type Verdict<T = ()> = Result<T, Box<Fault>>;

/// What a device keeps from launch to launch.
#[derive(Default)]
pub(crate) struct Records {
    /// The addresses of global memory that nothing has been seen to write.
    pub unwritten: RangeSet<usize>,
    pub advice: BTreeMap<(Caller, AdviceKind), Advice>,
    pub steps: BTreeMap<Step, u32>,
}

/// A buffer with what the checks know of it.
struct Region {
    buffer: Buffer,
    /// Whether any of it was unwritten when the launch began.
    is_fresh: bool,
    /// Empty if it is read-only.
    shadow: Shadow,
}

/// The state of a checked launch that its clusters share.
pub(crate) struct Global {
    pub settings: Settings,
    pub records: Records,
    /// The writable ones come first.
    regions: Vec<Region>,
    released: BTreeMap<usize, Released>,
}

impl Global {
    pub fn new(settings: Settings, mut buffers: Vec<Buffer>, records: Records) -> Self {
        buffers.sort_by_key(|buffer| !buffer.writable);
        let region = |buffer: Buffer| Region {
            is_fresh: !buffer.addresses.is_empty() && records.unwritten.overlaps(&buffer.addresses),
            buffer,
            shadow: Shadow::default(),
        };
        let regions = buffers.into_iter().map(region).collect();
        Self { settings, records, regions, released: BTreeMap::new() }
    }
}

#[derive(Default)]
struct BlockState {
    shadow: Shadow,
    /// Accesses to its shared memory that its own threads do not make, and must outlive.
    visitors: Vec<access::Access>,
    has_ended: bool,
}

/// The checks' state for one cluster in flight.
pub(crate) struct Checker {
    launch: Launch,
    global: Rc<RefCell<Global>>,
    pub order: Order,
    blocks: Vec<BlockState>,
    pending: Vec<pending::Pending>,
    /// For the atomic variables in shared memory.
    released: BTreeMap<usize, Released>,
    /// `Some` when advice is wanted.
    patterns: Option<patterns::Patterns>,
    /// A read-only buffer with unwritten parts, whose poison may show up in results.
    suspect_input: Option<&'static str>,
    turns: HashMap<(ThreadId, Step), u32>,
}

impl Checker {
    pub fn new(launch: Launch, global: Rc<RefCell<Global>>) -> Self {
        let state = global.borrow();
        let suspect = state.regions.iter().find(|it| it.is_fresh && !it.buffer.writable);
        Self {
            launch,
            global: global.clone(),
            order: Order::default(),
            blocks: (0..launch.cluster).map(|_| BlockState::default()).collect(),
            pending: Vec::new(),
            released: BTreeMap::new(),
            patterns: state.settings.advice.then(Default::default),
            suspect_input: suspect.map(|region| region.buffer.name),
            turns: HashMap::new(),
        }
    }

    pub fn begin(&mut self, cluster: u64) {
        let threads = self.launch.cluster * self.launch.id_stride();
        let cluster = u32::try_from(cluster + 1).expect("checks stop at 2^32 blocks") - 1;
        self.order.begin(cluster, threads);
        for block in &mut self.blocks {
            block.shadow.clear();
            block.visitors.clear();
            block.has_ended = false;
        }
        self.pending.clear();
        self.pending.resize_with(threads as usize, Default::default);
        self.released.clear();
        self.turns.clear();
    }

    pub fn end_thread(&mut self, thread: &Thread) -> Verdict {
        self.inspect_lent(thread.id)?;
        self.require_nothing_pending(thread.id)?;
        if thread.block.live_threads.get() == 0 {
            self.measure_patterns();
            self.end_block(thread.block_rank)?;
        }
        Ok(())
    }

    /// Passes knowledge through the atomic variable at `address`.
    pub fn order_atomic(&mut self, thread: &Thread, address: usize, atomic: Atomic) {
        let mut global = self.global.borrow_mut();
        let is_shared = thread.cluster.shared.locate(address).is_some();
        let variables = if is_shared { &mut self.released } else { &mut global.released };
        if self.order.releases(thread.id, atomic) || variables.contains_key(&address) {
            let variable = variables.entry(address).or_default();
            self.order.atomic(thread.id, thread.block_rank, atomic, variable);
        }
    }

    /// How often the thread has taken `step` before.
    pub fn count_turn(&mut self, id: ThreadId, step: Step) -> u32 {
        let turns = self.turns.entry((id, step)).or_default();
        *turns += 1;
        let mut global = self.global.borrow_mut();
        let most = global.records.steps.entry(step).or_default();
        *most = (*most).max(*turns);
        *turns - 1
    }

    pub fn measure_patterns(&mut self) {
        if let Some(patterns) = &mut self.patterns {
            patterns.measure(&mut self.global.borrow_mut().records.advice);
        }
    }
}
