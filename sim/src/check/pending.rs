//! Each thread's asynchronous work: its groups, and the registers that its multiplies hold.

use super::{Agent, Checker, Kind, Route, Verdict, poison::IN_FLIGHT};
use crate::{Caller, Fault, FaultKind, launch::ThreadId, sync::WARPGROUP, thread::Thread};

/// Work that a thread closes into groups and waits for.
#[derive(Clone, Copy)]
pub(crate) enum Queue {
    Copies,
    Stores,
    Multiplies,
}

#[derive(Clone, Copy, Default)]
struct Groups {
    closed: u32,
    /// Those that a wait has covered.
    finished: u32,
    /// The group and line of the newest work.
    newest: Option<(u32, Caller)>,
}

#[derive(Default)]
pub(super) struct Pending {
    groups: [Groups; 3],
    /// The true values of the registers that hold a token, each with its multiply's group.
    held: Vec<Option<(f32, u32)>>,
    free_tokens: Vec<u16>,
    /// Whether a `wgmma::fence` came after the last access to an accumulator.
    is_fenced: bool,
    /// The elements that were lent while unwritten, or that poison could reach.
    pub lent: Vec<super::values::Lent>,
}

impl Pending {
    pub fn last_multiply(&self) -> Option<Caller> {
        self.groups[Queue::Multiplies as usize].newest.map(|(_, at)| at)
    }

    pub fn has_issued(&self, token: u16) -> bool {
        usize::from(token) < self.held.len()
    }

    /// The token in `register`, with the value that it stands for and its group.
    fn look_up(&self, register: f32) -> Option<(u16, f32, u32)> {
        let token = (register.to_bits() >> 16 == IN_FLIGHT).then_some(register.to_bits() as u16)?;
        let (value, group) = (*self.held.get(usize::from(token))?)?;
        Some((token, value, group))
    }

    /// Puts the value back if the register holds a token of a group up to `last_group`.
    fn restore(&mut self, register: &mut f32, last_group: u32) -> bool {
        let found = self.look_up(*register).filter(|&(.., group)| group <= last_group);
        found.inspect(|&(token, value, _)| {
            (*register, self.held[usize::from(token)]) = (value, None);
            self.free_tokens.push(token);
        });
        found.is_some()
    }
}

impl Checker {
    fn groups(&mut self, id: ThreadId, queue: Queue) -> &mut Groups {
        &mut self.pending[id as usize].groups[queue as usize]
    }

    /// The number of the group that an access of this kind joins, if it joins one.
    #[inline]
    pub(super) fn open_group(&mut self, id: ThreadId, kind: Kind) -> Option<u32> {
        let queue = match kind.route {
            Route::Copy => Queue::Copies,
            Route::TensorStore => Queue::Stores,
            Route::Multiply => Queue::Multiplies,
            _ => return None,
        };
        Some(self.groups(id, queue).closed + 1)
    }

    /// Notes work that the thread must wait for before it ends, and returns its group.
    pub fn start(&mut self, id: ThreadId, queue: Queue, at: Caller) -> u32 {
        let groups = self.groups(id, queue);
        groups.newest = Some((groups.closed + 1, at));
        groups.closed + 1
    }

    pub fn commit(&mut self, id: ThreadId, queue: Queue) {
        self.groups(id, queue).closed += 1;
    }

    /// Lets the thread know that the `agents` of all but its newest `pending` groups are done.
    pub fn wait(&mut self, thread: &Thread, queue: Queue, pending: u32, agents: &[Agent]) {
        let groups = self.groups(thread.id, queue);
        groups.finished = groups.finished.max(groups.closed.saturating_sub(pending));
        let finished = groups.finished;
        let owner = match queue {
            Queue::Multiplies => thread.id - thread.rank % WARPGROUP as u32,
            Queue::Copies | Queue::Stores => thread.id,
        };
        for &agent in agents {
            self.order.known_mut(thread.id).learn(agent, owner, finished);
        }
    }

    pub(super) fn require_nothing_pending(&mut self, id: ThreadId) -> Verdict {
        for (queue, work) in [(Queue::Stores, "tensor store"), (Queue::Multiplies, "multiply")] {
            let Groups { finished, newest, .. } = *self.groups(id, queue);
            if let Some((_, at)) = newest.filter(|&(group, _)| group > finished) {
                let message =
                    format!("a thread ends while its {work} may still read shared memory");
                let fault =
                    Fault::new(FaultKind::MissingWait, message, self.site(id, at, "starts it"));
                return Err(fault.help("commit it, and wait for all groups before the thread ends"));
            }
        }
        Ok(())
    }

    pub fn fence_accumulators(&mut self, id: ThreadId) {
        self.pending[id as usize].is_fenced = true;
    }

    /// Gives a multiply the true values of its accumulators.
    pub fn unveil(&mut self, id: ThreadId, sums: &mut [f32], at: Caller) -> Verdict {
        let pending = &mut self.pending[id as usize];
        let chained =
            sums.iter_mut().filter_map(|sum| pending.restore(sum, u32::MAX).then_some(()));
        let chained = chained.count();
        if let Some(earlier) =
            pending.last_multiply().filter(|_| (1..sums.len()).contains(&chained))
        {
            let message = "some accumulators were overwritten while a multiply held them";
            let fault = Fault::new(FaultKind::MissingWait, message, self.site(id, at, "uses them"));
            let fault = fault.and(self.site(id, earlier, "starts the multiply"));
            return Err(fault.help("call `wait` and `settle` before touching accumulators"));
        }
        if chained == 0 && !pending.is_fenced {
            let message = "a multiply may start before earlier accesses to its accumulators";
            let fault =
                Fault::new(FaultKind::MissingFence, message, self.site(id, at, "starts it"));
            return Err(fault.help("call `wgmma::fence` after touching them, and before this"));
        }
        Ok(())
    }

    /// Swaps a multiply's results for tokens, so that they cannot be used before their wait.
    pub fn veil(&mut self, id: ThreadId, sums: &mut [f32], at: Caller) {
        let group = self.start(id, Queue::Multiplies, at);
        let Pending { held, free_tokens, .. } = &mut self.pending[id as usize];
        for sum in sums {
            let Some(token) = free_tokens.pop().or_else(|| u16::try_from(held.len()).ok()) else {
                return;
            };
            held.resize(held.len().max(usize::from(token) + 1), None);
            held[usize::from(token)] = Some((*sum, group));
            *sum = f32::from_bits(IN_FLIGHT << 16 | u32::from(token));
        }
    }

    /// Gives back the results that a wait has covered.
    pub fn settle(&mut self, id: ThreadId, sums: &mut [f32]) {
        let finished = self.groups(id, Queue::Multiplies).finished;
        let pending = &mut self.pending[id as usize];
        for sum in sums {
            if pending.restore(sum, finished) {
                pending.is_fenced = false;
            }
        }
    }
}
