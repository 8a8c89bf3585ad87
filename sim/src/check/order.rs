//! Happens-before, as vector clocks.
//!
//! An agent is a thread, or a queue of asynchronous work. Each counts epochs, from 1, and stamps
//! its accesses with the current one. A thread knows, for every agent, the last epoch that is over
//! as far as it can tell; an access from a later one is not ordered before its own.

use super::steps::Steps;
use crate::{
    launch::ThreadId,
    memory::{Atomic, Scope},
};
use std::ops::Range;

/// The kinds of agent. Each is numbered by thread, except where it says otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Agent {
    Thread,
    /// A thread's `cp.async` groups.
    Copies,
    /// The same two, as tensor copies and wgmma see them: only up to a proxy fence.
    FencedThread,
    FencedCopies,
    /// The tensor loads that count towards an `mbarrier`, by barrier. An epoch is a phase.
    Loads,
    /// A thread's groups of tensor stores: their reads of shared memory, and their writes.
    StoreReads,
    StoreWrites,
    /// A warpgroup's wgmma groups, by its first thread.
    Multiplies,
    /// The stream's previous kernel, which has number 0 and one epoch.
    PreviousKernel,
}

impl Agent {
    pub fn key(self, number: u32) -> u32 {
        (self as u32) << 16 | number
    }
}

/// For each agent of one cluster, an epoch.
pub(crate) type Clock = Steps<u32>;

fn later(a: &Clock, b: &Clock) -> Clock {
    a.combine(b, |&a, &b| a.max(b))
}

fn earlier(a: &Clock, b: &Clock) -> Clock {
    a.combine(b, |&a, &b| a.min(b))
}

/// The epochs that are known to be over.
#[derive(Clone, Default)]
pub(crate) struct Knowledge {
    /// In the knower's own cluster.
    pub local: Clock,
    /// In the others, by their number.
    pub foreign: Steps<Clock>,
}

impl Knowledge {
    fn is_empty(&self) -> bool {
        self.local.is_empty() && self.foreign.is_empty()
    }

    fn is_same(&self, other: &Self) -> bool {
        self.local.is_same(&other.local) && self.foreign.is_same(&other.foreign)
    }

    #[inline]
    pub fn join(&mut self, other: &Self) {
        if other.is_empty() {
            return;
        }
        self.local = later(&self.local, &other.local);
        self.foreign = self.foreign.combine(&other.foreign, later);
    }

    pub fn learn(&mut self, agent: Agent, number: u32, epoch: u32) {
        let key = agent.key(number);
        self.local = later(&self.local, &Clock::from_runs([(key..key + 1, epoch)]));
    }
}

/// What has been released through one atomic variable.
#[derive(Default)]
pub(crate) struct Released {
    /// To all blocks.
    wide: Steps<Clock>,
    /// To the threads of the last block that released.
    narrow: Knowledge,
    block: (u32, u32),
}

#[derive(Clone, Default)]
struct Timeline {
    /// Epochs that the thread has finished.
    finished: u32,
    known: Knowledge,
    /// For each of block and device scope, what its fences let a relaxed atomic write release,
    /// and what its relaxed atomic reads let a fence acquire.
    fenced: [Knowledge; 2],
    seen: [Knowledge; 2],
}

/// The clocks of one cluster's threads.
#[derive(Default)]
pub(crate) struct Order {
    pub cluster: u32,
    threads: Vec<Timeline>,
}

impl Order {
    pub fn begin(&mut self, cluster: u32, threads: u32) {
        self.cluster = cluster;
        self.threads.clear();
        self.threads.resize_with(threads as usize, Timeline::default);
    }

    pub fn epoch(&self, id: ThreadId) -> u32 {
        self.threads[id as usize].finished + 1
    }

    pub fn known(&self, id: ThreadId) -> &Knowledge {
        &self.threads[id as usize].known
    }

    pub fn known_mut(&mut self, id: ThreadId) -> &mut Knowledge {
        &mut self.threads[id as usize].known
    }

    /// What every one of the threads knows.
    pub fn known_to_all(&self, ids: Range<ThreadId>) -> Knowledge {
        let each = ids.map(|id| self.known(id).local.clone());
        let local = each.reduce(|all, one| earlier(&all, &one)).unwrap_or_default();
        Knowledge { local, ..Knowledge::default() }
    }

    /// Ends the thread's epoch, and returns all that whoever acquires from it may know.
    pub fn release(&mut self, id: ThreadId) -> Knowledge {
        let thread = &mut self.threads[id as usize];
        thread.finished += 1;
        thread.known.learn(Agent::Thread, id, thread.finished);
        thread.known.clone()
    }

    /// A barrier: each of the threads, which are in order, learns all that any of them or `all`
    /// knows. They also move to one common epoch, which keeps clocks short.
    ///
    /// It also links one thread's device fence to another's atomic. PTX promises that only within
    /// a thread, but GPUs keep it and much CUDA code relies on it.
    pub fn synchronise(&mut self, ids: impl Iterator<Item = ThreadId> + Clone, mut all: Knowledge) {
        let (mut epoch, mut runs) = (0, Vec::<Range<u32>>::new());
        let [mut fenced, mut seen] = <[Knowledge; 2]>::default();
        let mut previous = &Timeline::default();
        for id in ids.clone() {
            let thread = &self.threads[id as usize];
            for (total, new, old) in [
                (&mut all, &thread.known, &previous.known),
                (&mut fenced, &thread.fenced[1], &previous.fenced[1]),
                (&mut seen, &thread.seen[1], &previous.seen[1]),
            ] {
                if !new.is_same(old) {
                    total.join(new);
                }
            }
            (previous, epoch) = (thread, epoch.max(thread.finished + 1));
            match runs.last_mut() {
                Some(run) if run.end == id => run.end += 1,
                _ => runs.push(id..id + 1),
            }
        }
        all.local = later(&all.local, &Clock::from_runs(runs.into_iter().map(|run| (run, epoch))));
        for id in ids {
            let thread = &mut self.threads[id as usize];
            (thread.finished, thread.known) = (epoch, all.clone());
            (thread.fenced[1], thread.seen[1]) = (fenced.clone(), seen.clone());
        }
    }

    /// Shows the ordinary writes that the thread knows of to tensor copies and wgmma.
    pub fn fence_proxy(&mut self, id: ThreadId) {
        let (known, shift) = (self.release(id).local, Agent::FencedThread.key(0));
        let ordinary = known.runs().take_while(|(keys, _)| keys.start < shift);
        let fenced = ordinary.map(|(keys, &epoch)| (keys.start + shift..keys.end + shift, epoch));
        self.known_mut(id).local = later(&known, &Clock::from_runs(fenced));
    }

    pub fn fence(&mut self, id: ThreadId, scope: Scope) {
        let scopes = if scope == Scope::Block { 1 } else { 2 };
        let Timeline { known, seen, .. } = &mut self.threads[id as usize];
        seen[..scopes].iter().for_each(|seen| known.join(seen));
        let released = self.release(id);
        self.threads[id as usize].fenced[..scopes].fill(released);
    }

    /// Whether a write by the thread would release anything.
    pub fn releases(&self, id: ThreadId, atomic: Atomic) -> bool {
        let fenced = &self.threads[id as usize].fenced;
        atomic.releases || atomic.writes && !fenced.iter().all(Knowledge::is_empty)
    }

    /// An atomic instruction by a thread of the cluster's block `rank`.
    pub fn atomic(&mut self, id: ThreadId, rank: u32, atomic: Atomic, variable: &mut Released) {
        let (cluster, is_wide) = (self.cluster, atomic.scope != Scope::Block);
        let thread = &mut self.threads[id as usize];
        if atomic.reads {
            let narrow =
                Some(variable.narrow.clone()).filter(|_| variable.block == (cluster, rank));
            let wide = is_wide.then(|| Knowledge {
                local: variable.wide.run_at(cluster).0,
                foreign: variable.wide.clone(),
            });
            for (seen, new) in thread.seen.iter_mut().zip([narrow, wide]) {
                let learner = if atomic.acquires { &mut thread.known } else { seen };
                new.inspect(|new| learner.join(new));
            }
        } else {
            // A plain store ends the release sequence, which updates would continue.
            *variable = Released::default();
        }
        if !atomic.writes {
            return;
        }
        let [narrow, wide] = match atomic.releases {
            true => [self.release(id), self.known(id).clone()],
            false => thread.fenced.clone(),
        };
        if !narrow.is_empty() {
            if std::mem::replace(&mut variable.block, (cluster, rank)) != (cluster, rank) {
                variable.narrow = Knowledge::default();
            }
            variable.narrow.join(&narrow);
        }
        if is_wide && !wide.is_empty() {
            let own = Steps::from_runs([(cluster..cluster + 1, wide.local)]);
            variable.wide = variable.wide.combine(&wide.foreign, later).combine(&own, later);
        }
    }
}
