//! Explains why no thread of a cluster can move.

use super::{Fault, FaultKind};
use crate::{
    fiber::Fiber,
    thread::{Reason, Thread, Wait},
};

const MOST_SITES: usize = 5;

/// Waits that are likelier to be the cause than the result come first.
fn rank(reason: Reason) -> u32 {
    match reason {
        Reason::Memory => 0,
        Reason::Phase { .. } => 1,
        Reason::GroupBarrier { .. } => 2,
        Reason::Lanes { .. } | Reason::Meeting { .. } => 3,
        Reason::BlockBarrier | Reason::ClusterBarrier => 4,
    }
}

fn action(reason: Reason) -> String {
    match reason {
        Reason::Memory => "polls memory that no longer changes".to_owned(),
        Reason::Phase { barrier, parity } => {
            format!("waits for parity {parity} of the barrier at shared address {barrier}")
        }
        Reason::GroupBarrier { id, threads } => {
            format!("waits for {threads} threads at barrier {id}")
        }
        Reason::Lanes { mask } => format!("waits for the lanes {mask:#010x}"),
        Reason::Meeting { threads } => format!("waits for all {threads} threads of its group"),
        Reason::BlockBarrier => "waits for its block".to_owned(),
        Reason::ClusterBarrier => "waits for its cluster".to_owned(),
    }
}

#[cold]
pub(crate) fn stall(fibers: &[Fiber<'_>]) -> Box<Fault> {
    if let Some(fault) = fibers[0].thread.cluster.early_read.take() {
        return fault;
    }
    // Each distinct wait, with its first thread and the number of others.
    let mut waits: Vec<(Wait, &Thread, u32)> = Vec::new();
    for fiber in fibers {
        let Some(wait) = fiber.waiting else { continue };
        match waits.iter_mut().find(|(known, ..)| *known == wait) {
            Some((.., others)) => *others += 1,
            None => waits.push((wait, &fiber.thread, 0)),
        }
    }
    waits.sort_by_key(|(wait, ..)| rank(wait.reason));
    let (kind, message, help) = match waits[0].0.reason {
        Reason::Lanes { .. } => (
            FaultKind::WrongMask,
            "a lane in the mask never joins this warp operation",
            "every lane in a mask must make the same call with the same mask",
        ),
        Reason::Meeting { .. } => (
            FaultKind::Divergence,
            "only some threads reach an instruction that needs a whole warp or warpgroup",
            "move the instruction out of the branch, and launch whole warps",
        ),
        Reason::Memory => (
            FaultKind::Deadlock,
            "all threads in flight wait, and none changes memory",
            "a block cannot wait for one that has no room to start; if this loop does end, raise \
             `Settings::patience`",
        ),
        _ => (
            FaultKind::Deadlock,
            "every unfinished thread waits for another",
            "compare each barrier's count, expected bytes and parity with what arrives at it",
        ),
    };
    let sites = waits.iter().take(MOST_SITES).map(|&(wait, thread, others)| {
        let company = if others > 0 { format!(" (with {others} more)") } else { String::new() };
        thread.cluster.site(thread.id, wait.at, action(wait.reason) + &company)
    });
    let (message, sites) = (message.to_owned(), sites.collect());
    Box::new(Fault { kind, message, sites, help: Some(help), seed: None })
}
