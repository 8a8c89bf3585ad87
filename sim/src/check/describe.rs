//! Puts the checks' findings into words.

use super::{Checker, Kind, Region, Route, access::Access, memory::Clash};
use crate::{
    Buffer, Caller, Fault, FaultKind, Site, launch::ThreadId, memory::Scope, shared::Array,
    thread::Thread,
};

/// Addresses further than this from a buffer are not described by it.
const NEARBY_BYTES: usize = 1 << 40;

fn position(start: usize, at: usize, element_bytes: usize) -> isize {
    (at.wrapping_sub(start) as isize).div_euclid(element_bytes.max(1) as isize)
}

pub(super) fn shared_place(array: &Array, offset: usize, element_bytes: usize) -> String {
    let unit = if element_bytes == 0 { "byte" } else { "element" };
    let index = position(array.offsets.start, offset, element_bytes);
    match array.declared {
        Some(at) => format!("{unit} {index} of the shared array of {}:{}", at.file(), at.line()),
        None => format!("{unit} {index} of dynamic shared memory"),
    }
}

pub(super) fn global_place(buffer: &Buffer, address: usize) -> String {
    format!(
        "`{}[{}]`",
        buffer.name,
        position(buffer.addresses.start, address, buffer.element_bytes)
    )
}

pub(super) fn length(buffer: &Buffer) -> usize {
    buffer.addresses.len() / buffer.element_bytes.max(1)
}

/// The buffer closest to `address`, and how far it is.
pub(super) fn nearest(regions: &[Region], address: usize) -> Option<(&Buffer, usize)> {
    let with_distance = regions.iter().map(|Region { buffer, .. }| {
        let (start, end) = (buffer.addresses.start, buffer.addresses.end);
        (buffer, start.saturating_sub(address) + address.saturating_add(1).saturating_sub(end))
    });
    with_distance.filter(|&(_, far)| far < NEARBY_BYTES).min_by_key(|&(_, far)| far)
}

fn action(Kind { route, writes }: Kind) -> &'static str {
    match (route, writes) {
        (Route::Plain, false) => "reads it",
        (Route::Plain, true) => "writes it",
        (Route::Atomic(Scope::Block), _) => "uses it atomically, for its own block only",
        (Route::Atomic(_), false) => "reads it atomically",
        (Route::Atomic(_), true) => "writes it atomically",
        (Route::Barrier, _) => "uses it as a barrier",
        (Route::Copy | Route::TensorLoad { .. } | Route::TensorStore, false) => {
            "starts a copy from it"
        }
        (Route::Copy | Route::TensorLoad { .. } | Route::TensorStore, true) => {
            "starts a copy to it"
        }
        (Route::Multiply, _) => "starts a multiply that reads it",
    }
}

fn remedy(earlier: Kind, across_blocks: bool) -> &'static str {
    match earlier.route {
        _ if across_blocks => {
            "blocks are ordered only by a release and an acquire of device scope, or by two launches"
        }
        Route::Plain | Route::Atomic(_) | Route::Barrier => {
            "put a barrier between the two, or make both atomic"
        }
        Route::Copy => {
            "the copying thread must commit and wait for the copy, and then meet its readers at a \
             barrier"
        }
        Route::TensorLoad { .. } => "wait for the barrier phase that expects this copy's bytes",
        Route::TensorStore => "the storing thread must commit and wait for the store first",
        Route::Multiply => "commit and wait for the multiply before its operands are released",
    }
}

impl Checker {
    pub(super) fn site(&self, id: ThreadId, at: Caller, action: &str) -> Site {
        self.launch.site(self.order.cluster.into(), id, at, action.to_owned())
    }

    pub(super) fn site_of(&self, access: &Access) -> Site {
        self.site(access.first_thread(), access.at, action(access.kind))
    }

    /// Names the element that `address` is in or near.
    pub fn name_place(&self, thread: &Thread, address: usize) -> Option<String> {
        let shared = &thread.cluster.shared;
        match shared.locate(address) {
            Some((_, offset)) => Some(shared_place(&shared.array_near(offset), offset, 0)),
            None => Some(global_place(nearest(&self.global.borrow().regions, address)?.0, address)),
        }
    }

    #[cold]
    pub(super) fn race(&self, place: &str, new: &Access, clash: &Clash) -> Box<Fault> {
        let (old, site) = (&clash.earlier, self.site_of(new));
        let other =
            self.launch.site(old.cluster.into(), clash.thread, old.at, action(old.kind).to_owned());
        let help = remedy(old.kind, old.cluster != new.cluster);
        let (kind, message, help) = if clash.lacks_fence {
            let help = "call `fence_shared_writes` after the write, and before the barrier";
            (FaultKind::MissingFence, format!("the write to {place} may not be visible yet"), help)
        } else if old.kind.is_asynchronous() {
            (FaultKind::MissingWait, format!("{place} is used while it may be in flight"), help)
        } else {
            (FaultKind::Race, format!("nothing orders two accesses to {place}"), help)
        };
        Fault::new(kind, message, site).and(other).help(help)
    }

    #[cold]
    pub(super) fn unwritten(&self, place: &str, read: &Access) -> Box<Fault> {
        let message = format!("nothing has written {place}");
        Fault::new(FaultKind::Uninitialised, message, self.site_of(read))
            .help("write it first; if another thread does, put a barrier or wait between the two")
    }

    #[cold]
    pub(super) fn overtakes(&self, place: &str, access: &Access) -> Box<Fault> {
        let message = format!("the previous kernel may still be using {place}");
        Fault::new(FaultKind::MissingWait, message, self.site_of(access))
            .help("an overlapping launch must call `wait_for_previous_kernel` first")
    }

    #[cold]
    pub(super) fn outlived(&self, rank: u32, visitor: &Access) -> Box<Fault> {
        let block = self.launch.block_index(self.order.cluster.into(), rank);
        let message = format!("block {block} may end while its shared memory is still in use");
        Fault::new(FaultKind::MissingWait, message, self.site_of(visitor))
            .help("make that block wait for this barrier's phase, or end with `sync_cluster`")
    }
}
