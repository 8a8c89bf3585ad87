//! The device and peers that cases run on.

use super::{
    Blas, Case, Random, Record, Sample,
    ceiling::Ceilings,
    cub::{self, Cub},
    timing,
};
use crate::{Buffer, Device, DeviceCopy};
use anyhow::{Context, Result};
use rayon::prelude::*;
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap},
    time::Duration,
};

/// A device with its peers.
pub struct Rig {
    blas: Option<Blas>,
    cub: HashMap<&'static str, Cub>,
    pub(super) ceilings: RefCell<Ceilings>,
    next_seed: Cell<u64>,
    /// The device, whose default stream every side uses.
    pub device: Device,
}

impl Rig {
    /// Opens the peers that `cases` name and that are installed. Data is drawn from `seed`.
    ///
    /// The first use of CUB or Thrust on an element type runs nvcc, which takes about a minute.
    pub fn new(device: Device, cases: &[Case], seed: u64) -> Result<Self> {
        let cases = if device.is_simulator() { &[] } else { cases };
        let needs_cub = |case: &&Case| ["CUB", "Thrust"].iter().any(|cub| case.peer.contains(cub));
        let dtypes: BTreeSet<_> = cases.iter().filter(needs_cub).map(|case| case.dtype).collect();
        let capability = device.info().capability;
        dtypes.par_iter().try_for_each(|dtype| cub::compile(dtype, capability).map(drop))?;
        let mut cub = HashMap::new();
        for dtype in dtypes {
            cub.extend(Cub::open(&device, dtype)?.map(|peers| (dtype, peers)));
        }
        let blas = if cases.is_empty() { None } else { Blas::open(&device)? };
        Ok(Self { blas, cub, ceilings: RefCell::default(), next_seed: Cell::new(seed), device })
    }

    /// cuBLAS and cuBLASLt, if they are installed and the device is a GPU.
    pub fn blas(&self) -> Option<&Blas> {
        self.blas.as_ref()
    }

    pub(super) fn cub(&self, dtype: &str) -> Option<&Cub> {
        self.cub.get(dtype)
    }

    /// `len` random elements, different ones on each call.
    pub fn random<T: Sample>(&self, len: usize) -> Result<Random<T>> {
        let seed = self.next_seed.replace(self.next_seed.get().wrapping_add(1));
        Random::new(&self.device, len, seed)
    }

    /// An output with every bit set, which is a NaN in each float type.
    pub fn poisoned<T: DeviceCopy>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.device.alloc(len)?;
        self.device.set_bytes(&mut buffer, 0xff)?;
        Ok(buffer)
    }

    /// Times both sides of `case` in turn for about `budget`, and then checks the output.
    pub fn run(&self, case: &Case, budget: Duration) -> Result<Record> {
        let run = || {
            let ceiling = self.ceiling(case.work)?;
            let mut contest = case.prepare(self)?;
            let times = timing::interleave(self, case.clock, &mut contest, budget);
            // The peers' work must end before their buffers are dropped, also after a failure.
            self.device.synchronize()?;
            let (ours, peer) = times?;
            (contest.check)().context("the output is wrong")?;
            anyhow::Ok(Record::new(case, ours, peer, ceiling, self.fits_in_cache(case.work)?))
        };
        run().with_context(|| format!("case {} failed", case.name()))
    }
}
