//! Measures how warps access memory: sectors of global memory, and passes over the shared banks.

use super::{Extent, access::Access};
use crate::{Advice, AdviceKind, Caller, sync::LANES};
use std::collections::{BTreeMap, HashMap};

const SECTOR_BYTES: usize = 32;
const BANKS: usize = 32;
const BANK_BYTES: usize = 4;
/// The requests of one warp and line that are measured between two barriers.
const MOST_REQUESTS: usize = 256;

/// One instruction of one warp.
#[derive(PartialEq, Eq, Hash)]
struct Instruction {
    at: Caller,
    kind: AdviceKind,
    warp: u16,
    writes: bool,
    unit_bytes: usize,
}

/// Lanes run one after another here, so each lane's n-th pass is taken to be one request.
#[derive(Default)]
struct Requests {
    passes: [usize; LANES],
    addresses: Vec<[Option<usize>; LANES]>,
}

#[derive(Default)]
pub(super) struct Patterns(HashMap<Instruction, Requests>);

impl Patterns {
    pub fn note(&mut self, kind: AdviceKind, access: &Access, extent: Extent) {
        if extent.unit_bytes == 0 {
            return;
        }
        let (at, warp, writes) = (access.at, access.warp, access.kind.writes);
        let unit_bytes = extent.unit_bytes.min(16);
        let requests =
            self.0.entry(Instruction { at, kind, warp, writes, unit_bytes }).or_default();
        let lane = access.lanes.trailing_zeros() as usize;
        let pass = requests.passes[lane];
        if pass < MOST_REQUESTS {
            requests.passes[lane] += 1;
            requests.addresses.resize(requests.addresses.len().max(pass + 1), [None; LANES]);
            requests.addresses[pass][lane] = Some(extent.address);
        }
    }

    pub fn measure(&mut self, totals: &mut BTreeMap<(Caller, AdviceKind), Advice>) {
        for (Instruction { at, kind, unit_bytes, .. }, requests) in self.0.drain() {
            let blank = || Advice { kind, line: at.into(), requests: 0, cost: 0, least_cost: 0 };
            let total = totals.entry((at, kind)).or_insert_with(blank);
            for addresses in &requests.addresses {
                let (cost, least_cost) = match kind {
                    AdviceKind::Uncoalesced => sectors(addresses, unit_bytes),
                    AdviceKind::BankConflict => passes(addresses, unit_bytes),
                };
                total.requests += 1;
                total.cost += cost as u64;
                total.least_cost += least_cost as u64;
            }
        }
    }
}

/// The distinct multiples of `size` that the addresses fall in.
fn distinct(addresses: &[Option<usize>], size: usize) -> Vec<usize> {
    let mut units: Vec<_> = addresses.iter().flatten().map(|address| address / size).collect();
    units.sort_unstable();
    units.dedup();
    units
}

fn sectors(addresses: &[Option<usize>], unit_bytes: usize) -> (usize, usize) {
    let bytes = distinct(addresses, unit_bytes).len() * unit_bytes;
    (distinct(addresses, SECTOR_BYTES).len(), bytes.div_ceil(SECTOR_BYTES))
}

/// Wide accesses are served for half or a quarter of the warp at a time.
fn passes(addresses: &[Option<usize>], unit_bytes: usize) -> (usize, usize) {
    let width = unit_bytes.max(BANK_BYTES);
    let columns = BANKS * BANK_BYTES / width;
    let of_part = addresses.chunks(columns).map(|part| {
        let mut depths = [0; BANKS];
        distinct(part, width).into_iter().for_each(|unit| depths[unit % columns] += 1);
        depths.into_iter().fold(0, usize::max)
    });
    of_part.fold((0, 0), |(cost, least), passes| (cost + passes, least + passes.min(1)))
}
