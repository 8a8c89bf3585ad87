//! Checks one access: that it is in range, reads what was written, and races with nothing.

use super::{
    Agent, Checker, Extent, Kind, Knowledge, Region, Route, Verdict, access::Access, describe,
    poison, shadow::History,
};
use crate::{
    AdviceKind, Buffer, Caller, Fault, FaultKind, launch::ThreadId, memory::Scope, shared,
    thread::Thread,
};
use std::{ops::Range, ptr};
use warpsmith_abi::WARP_SIZE;

/// A fiber's stack is no larger.
const STACK_REACH: usize = 1 << 20;

/// An earlier access that the new one should have been ordered after.
pub(super) struct Clash {
    pub earlier: Access,
    pub thread: ThreadId,
    /// Whether it is ordered, and only the proxy fence is missing.
    pub lacks_fence: bool,
}

/// A new access with what its maker knows.
struct Newcomer<'a> {
    access: Access,
    known: &'a Knowledge,
    block_warps: u16,
}

impl Newcomer<'_> {
    #[inline]
    fn enter(&self, history: &mut History) -> Result<(), Clash> {
        let (new, cluster) = (&self.access, self.access.cluster);
        for old in history.accesses().iter().filter(|old| old.conflicts_with(new, self.block_warps))
        {
            let (agent, mut others) = (old.kind.agent(), *old);
            let clash = |thread, lacks_fence| Err(Clash { earlier: *old, thread, lacks_fence });
            if agent == Agent::Thread && (old.cluster, old.warp) == (cluster, new.warp) {
                others.lanes &= !new.lanes;
            }
            if let Some(thread) = others.unknown_to(self.known, cluster, agent) {
                return clash(thread, false);
            }
            let fenced = match agent {
                Agent::Thread if new.kind.needs_fence() => Agent::FencedThread,
                Agent::Copies if new.kind.needs_fence() => Agent::FencedCopies,
                _ => continue,
            };
            if let Some(thread) = old.unknown_to(self.known, cluster, fenced) {
                return clash(thread, true);
            }
        }
        history.record(*new);
        Ok(())
    }
}

impl Checker {
    pub(super) fn stamp(&self, id: ThreadId, kind: Kind, epoch: u32, at: Caller) -> Access {
        let (lanes, warp) = (1 << (id % WARP_SIZE), (id / WARP_SIZE) as u16);
        Access { at, cluster: self.order.cluster, epoch, lanes, warp, kind }
    }

    /// An access by thread `id`, which is `thread` or one of its warp.
    pub fn access(
        &mut self,
        thread: &Thread,
        id: ThreadId,
        extent: Extent,
        kind: Kind,
        at: Caller,
    ) -> Verdict {
        let epoch = self.open_group(id, kind).unwrap_or_else(|| self.order.epoch(id));
        self.check_access(thread, self.stamp(id, kind, epoch, at), extent, None)
    }

    /// An access by a tensor load that counts towards a barrier's phase number `phase`.
    pub fn access_in_phase(
        &mut self,
        thread: &Thread,
        extent: Extent,
        (kind, phase): (Kind, u32),
        at: Caller,
    ) -> Verdict {
        self.check_access(thread, self.stamp(thread.id, kind, phase + 1, at), extent, None)
    }

    /// A wgmma's reads, which any thread of its warpgroup may be the first to start.
    pub fn read_operands(
        &mut self,
        thread: &Thread,
        warpgroup: Range<ThreadId>,
        mut extents: impl Iterator<Item = Extent>,
        at: Caller,
    ) -> Verdict {
        let kind = Kind { route: Route::Multiply, writes: false };
        let epoch = self.open_group(warpgroup.start, kind).unwrap_or_default();
        let access = self.stamp(warpgroup.start, kind, epoch, at);
        let known = self.order.known_to_all(warpgroup);
        extents.try_for_each(|extent| self.check_access(thread, access, extent, Some(&known)))
    }

    fn check_access(
        &mut self,
        thread: &Thread,
        access: Access,
        extent: Extent,
        known: Option<&Knowledge>,
    ) -> Verdict {
        if extent.bytes == 0 {
            return Ok(());
        }
        let is_shared = thread.cluster.shared.locate(extent.address);
        if let Some(patterns) = &mut self.patterns {
            let kind = is_shared.map_or(AdviceKind::Uncoalesced, |_| AdviceKind::BankConflict);
            patterns.note(kind, &access, extent);
        }
        match is_shared {
            Some(place) => self.check_shared(thread, access, extent, place, known),
            None => self.check_global(thread, access, extent),
        }
    }

    fn block_warps(&self) -> u16 {
        (self.launch.id_stride() / WARP_SIZE) as u16
    }

    fn check_shared(
        &mut self,
        thread: &Thread,
        access: Access,
        extent: Extent,
        (rank, offset): (u32, usize),
        known: Option<&Knowledge>,
    ) -> Verdict {
        let (array, offsets) =
            (thread.cluster.shared.array_near(offset), offset..offset + extent.bytes);
        let place = |offset| describe::shared_place(&array, offset, extent.element_bytes);
        if offsets.start < array.offsets.start || offsets.end > array.offsets.end {
            let stray = if array.offsets.contains(&offset) { array.offsets.end } else { offset };
            let message = format!("{} is outside its {} bytes", place(stray), array.offsets.len());
            return Err(Fault::new(FaultKind::OutOfRange, message, self.site_of(&access)));
        }
        if access.kind.writes && (rank != thread.block_rank || access.kind.agent() == Agent::Loads)
        {
            self.note_visitor(rank, access)?;
        }
        let known = known.unwrap_or(self.order.known(access.first_thread()));
        let newcomer = Newcomer { access, known, block_warps: self.block_warps() };
        let reads = !access.kind.writes || access.kind.route == Route::Barrier;
        let window = extent.address - offset;
        let outcome = self.blocks[rank as usize].shadow.try_for_each(offsets, |cell, history| {
            // The bytes tell of writes through raw pointers, which leave no record.
            let is_blank = reads
                && !history.is_written()
                // SAFETY: inside an array of this cluster, whose other threads are suspended.
                && unsafe { poison::bytes(window + cell.start..window + cell.end) }
                    .iter()
                    .all(|&byte| byte == shared::POISON);
            newcomer.enter(history).map_err(|clash| (cell.start, Some(clash)))?;
            if is_blank { Err((cell.start, None)) } else { Ok(()) }
        });
        outcome.map_err(|(offset, clash)| match clash {
            Some(clash) => self.race(&place(offset), &access, &clash),
            None => self.unwritten(&place(offset), &access),
        })
    }

    fn check_global(&mut self, thread: &Thread, access: Access, extent: Extent) -> Verdict {
        let (global, addresses) = (&mut *self.global.borrow_mut(), extent.addresses());
        let holds = |region: &Region| {
            let all = &region.buffer.addresses;
            all.start <= addresses.start && addresses.end <= all.end
        };
        let Some(index) = global.regions.iter().position(holds) else {
            return self.check_stray(&global.regions, &access, extent);
        };
        let Region { buffer, is_fresh, shadow } = &mut global.regions[index];
        let place = |address| describe::global_place(buffer, address);
        if self.launch.overlaps && buffer.name != Buffer::ARGUMENTS {
            let known = &self.order.known(access.first_thread()).local;
            if known.run_at(Agent::PreviousKernel.key(0)).0 == 0 {
                return Err(self.overtakes(&place(extent.address), &access));
            }
        }
        if !access.kind.is_atomic() {
            thread.cluster.advanced.set(true);
        }
        if buffer.writable {
            let known = self.order.known(access.first_thread());
            let newcomer = Newcomer { access, known, block_warps: self.block_warps() };
            // Cells are aligned in memory, though a view may not be.
            let base = buffer.addresses.start & !255;
            let visit = |cell: Range<usize>, history: &mut History| {
                newcomer.enter(history).map_err(|clash| (base + cell.start, clash))
            };
            shadow
                .try_for_each(addresses.start - base..addresses.end - base, visit)
                .map_err(|(address, clash)| self.race(&place(address), &access, &clash))?;
        } else if access.kind.writes {
            let message = format!("{} is read-only in this launch", place(extent.address));
            return Err(Fault::new(FaultKind::OutOfRange, message, self.site_of(&access)));
        }
        if *is_fresh && access.kind.writes {
            global.records.unwritten.remove(addresses);
        } else if let Some(address) = global.first_unwritten(extent) {
            let place = describe::global_place(&global.regions[index].buffer, address);
            return Err(self.unwritten(&place, &access));
        }
        Ok(())
    }

    /// An access outside all buffers is right if it is to the thread's own stack, to a constant
    /// in the program, or to the host's memory.
    #[cold]
    fn check_stray(&self, regions: &[Region], access: &Access, extent: Extent) -> Verdict {
        let nearest = describe::nearest(regions, extent.address);
        let to_buffer = nearest.map_or(usize::MAX, |(_, distance)| distance);
        let to_stack = extent.address.abs_diff((&raw const extent).addr());
        let to_program = extent.address.abs_diff(ptr::from_ref(access.at).addr());
        if to_stack < STACK_REACH.min(to_buffer)
            || access.kind == Kind::READ && to_program < to_buffer.min(u32::MAX as usize >> 4)
            || access.kind.route == Route::Atomic(Scope::System)
        {
            return Ok(());
        }
        let message = match nearest {
            Some((buffer, _)) => {
                let (all, len) = (&buffer.addresses, describe::length(buffer));
                let stray = if all.contains(&extent.address) { all.end } else { extent.address };
                format!("{} is outside its {len} elements", describe::global_place(buffer, stray))
            }
            None => format!("address {:#x} is in no buffer of the launch", extent.address),
        };
        Err(Fault::new(FaultKind::OutOfRange, message, self.site_of(access)))
    }

    fn note_visitor(&mut self, rank: u32, access: Access) -> Verdict {
        let block = &mut self.blocks[rank as usize];
        if block.has_ended {
            return Err(self.outlived(rank, &access));
        }
        let is_same_agent = |old: &&mut Access| old.is_like(&access) && old.lanes == access.lanes;
        match block.visitors.iter_mut().find(is_same_agent) {
            Some(old) => *old = access,
            None => block.visitors.push(access),
        }
        Ok(())
    }

    /// A block's shared memory goes when it ends, so some thread of it must know of each visitor.
    pub(super) fn end_block(&mut self, rank: u32) -> Verdict {
        self.blocks[rank as usize].has_ended = true;
        let is_unknown = |visitor: &&Access| {
            let mut known = self.launch.ids_of(rank).map(|id| self.order.known(id));
            known.all(|it| visitor.unknown_to(it, visitor.cluster, visitor.kind.agent()).is_some())
        };
        let unknown = self.blocks[rank as usize].visitors.iter().find(is_unknown);
        unknown.map_or(Ok(()), |visitor| Err(self.outlived(rank, visitor)))
    }
}
