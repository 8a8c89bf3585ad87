//! Lists the ways to run a problem and picks the one that the cost model ranks first.

use super::{Gemm, Precision, cost, problem::Problem, workspace::Regions};
use crate::{Arch, Error, Instance, Result, Stream};
use smallvec::SmallVec;
use std::fmt;
use warpsmith_kernels::matmul::{Family, Tiling, Unit, Visitor};

/// Below this K a plain FMA loop's error is so small that planes cannot be sure to match it.
const MIN_PLANE_DEPTH: u32 = 128;
/// The largest output whose K is split. A larger one fills any GPU.
const MAX_SPLIT_OUTPUT: u64 = 1 << 24;
/// The most columns for which exchanging rows and columns is considered.
const THIN: u32 = 64;

/// How one product will run: its kernel, its division of K, and its scratch memory.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub(super) tiling: &'static Tiling,
    /// Whether it computes the transposed problem.
    pub(super) transposed: bool,
    pub(super) splits: u32,
    pub(super) split_depth: u32,
    pub(super) regions: Regions,
    /// The cost model's estimate.
    pub(super) nanoseconds: f32,
    panels: u32,
}

impl Plan {
    /// The scratch memory that it needs.
    pub fn workspace_bytes(&self) -> usize {
        self.regions.bytes()
    }

    pub(super) fn in_panels(self, panels: u32) -> Self {
        Self { panels, ..self }
    }

    fn is_same_choice(&self, other: &Self) -> bool {
        (self.tiling, self.transposed, self.splits)
            == (other.tiling, other.transposed, other.splits)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tiling { unit, rows, columns, depth, planes, stages, cluster, .. } = *self.tiling;
        let name = match unit {
            Unit::Fma => "FMA",
            Unit::Mma => "mma.sync",
            Unit::Wgmma => "wgmma",
            Unit::RowDots | Unit::ColumnSums | Unit::Combine => "matrix-vector",
        };
        write!(f, "{name} {rows}x{columns}x{depth}")?;
        let counts = [
            (stages, "stages"),
            (cluster, "blocks a cluster"),
            (planes, "planes"),
            (self.splits, "splits of K"),
            (self.panels, "panels"),
        ];
        counts
            .iter()
            .filter(|(count, _)| *count > 1)
            .try_for_each(|(count, what)| write!(f, ", {count} {what}"))?;
        let notes = [
            (self.transposed, "transposed"),
            (planes == 1 && self.regions.copies != [0, 0], "repacked"),
        ];
        notes.iter().filter(|(holds, _)| *holds).try_for_each(|(_, note)| write!(f, ", {note}"))?;
        write!(f, ", {} bytes of workspace", self.workspace_bytes())
    }
}

#[expect(clippy::large_enum_variant, reason = "it is matched at once")]
pub enum Decision {
    Run(Plan),
    /// The best plan needs too much workspace, and these panels need less.
    Halve([Problem; 2]),
}

pub struct Planner {
    tilings: SmallVec<[&'static Tiling; 20]>,
    arch: Arch,
    multiprocessors: u32,
    precision: Precision,
    forced: Option<Plan>,
    pub workspace_limit: usize,
}

impl Visitor for Planner {
    #[inline]
    fn visit<K: Instance>(&mut self, tiling: &'static Tiling) {
        if self.arch.includes(K::BOUNDS.arch) {
            self.tilings.push(tiling);
        }
    }
}

impl Planner {
    pub fn new<F: Family>(stream: &Stream, arch: Arch, options: &Gemm<'_, impl Sized>) -> Self {
        let info = stream.info();
        // The simulator's tensor cores are far slower than its FMAs, so they run only on request.
        let modelled = !stream.is_simulator() || stream.context().forced_arch.is_some();
        let mut planner = Self {
            tilings: SmallVec::new(),
            arch: if modelled { arch.min(stream.arch()) } else { Arch::Sm75 },
            multiprocessors: info.multiprocessors,
            precision: options.precision,
            forced: options.plan,
            workspace_limit: options
                .workspace_limit
                .unwrap_or(info.memory_bytes.map_or(1 << 30, |bytes| bytes / 16)),
        };
        F::for_each(&mut planner);
        planner
    }

    pub fn decide(&self, problem: &Problem) -> Result<Decision> {
        let (mut best, mut best_that_fits) = (None::<Plan>, None::<Plan>);
        let keep_faster = |kept: &mut Option<Plan>, plan: Plan| {
            *kept = kept.filter(|kept| kept.nanoseconds <= plan.nanoseconds).or(Some(plan));
        };
        self.for_each(problem, |plan| {
            if self.forced.is_none_or(|forced| forced.is_same_choice(&plan)) {
                keep_faster(&mut best, plan);
                if plan.workspace_bytes() <= self.workspace_limit {
                    keep_faster(&mut best_that_fits, plan);
                }
            }
        });
        let is_cramped = best.is_none_or(|best| best.workspace_bytes() > self.workspace_limit);
        if let (true, None) = (is_cramped, self.forced)
            && let Some(halves) = problem.halves()
        {
            return Ok(Decision::Halve(halves));
        }
        let unsuited = || {
            Error::Unsupported(
                "the given plan does not suit this product or its workspace limit".to_owned(),
            )
        };
        best_that_fits.map(Decision::Run).ok_or_else(unsuited)
    }

    /// Shows `visit` every plan that can run `problem`.
    pub fn for_each(&self, problem: &Problem, mut visit: impl FnMut(Plan)) {
        let [rows, columns] = problem.output.size;
        for transposed in
            [false, true].into_iter().take(if columns <= THIN && columns < rows { 2 } else { 1 })
        {
            let problem = if transposed { &problem.transposed() } else { problem };
            for &tiling in self.tilings.iter().filter(|tiling| self.suits(tiling, problem)) {
                let [down, across] = tiling.tiles(problem.a.lines, problem.b.lines);
                let blocks = u64::from(down * tiling.cluster)
                    * u64::from(across)
                    * u64::from(problem.batches);
                if blocks >> 31 != 0 {
                    continue;
                }
                self.for_each_split(tiling, problem, blocks as u32, |splits, split_depth| {
                    let regions = Regions::new(problem, tiling, splits);
                    let mut plan = Plan {
                        tiling,
                        transposed,
                        splits,
                        split_depth,
                        regions,
                        nanoseconds: 0.0,
                        panels: 1,
                    };
                    plan.nanoseconds = cost::estimate(
                        problem,
                        &plan,
                        blocks as u32 * splits,
                        self.multiprocessors,
                    );
                    visit(plan);
                });
            }
        }
    }

    /// The three-plane tiling that takes over from a two-plane one.
    pub fn fallback_for(&self, fast: &Tiling) -> &'static Tiling {
        let mut tilings = self.tilings.iter().copied();
        tilings
            .find(|tiling| tiling.planes == 3 && tiling.depth == fast.depth)
            .expect("f32 has such a tiling")
    }

    fn suits(&self, tiling: &Tiling, problem: &Problem) -> bool {
        let is_vector = problem.a.lines == 1 && problem.a.is_k_major();
        match tiling.unit {
            Unit::Combine => false,
            Unit::Fma => true,
            Unit::RowDots => is_vector && problem.b.is_k_major(),
            Unit::ColumnSums => is_vector && !problem.b.is_k_major(),
            Unit::Mma | Unit::Wgmma if self.precision == Precision::Plain || problem.depth == 0 => {
                false
            }
            Unit::Mma | Unit::Wgmma => match tiling.planes {
                1 => true,
                planes => {
                    problem.depth >= MIN_PLANE_DEPTH
                        && (planes == 3 || self.precision == Precision::Fast)
                }
            },
        }
    }

    /// Shows `visit` the counts of splits worth trying, each with the depth of one split.
    fn for_each_split(
        &self,
        tiling: &Tiling,
        problem: &Problem,
        blocks: u32,
        mut visit: impl FnMut(u32, u32),
    ) {
        let steps = problem.depth.div_ceil(tiling.depth).max(1);
        visit(1, steps * tiling.depth);
        let elements = u64::from(problem.a.lines) * u64::from(problem.b.lines);
        let room = self.multiprocessors * tiling.blocks;
        if steps < 4
            || blocks == 0
            || blocks > 2 * room
            || elements * u64::from(problem.batches) > MAX_SPLIT_OUTPUT
        {
            return;
        }
        let mut previous = 1;
        for wanted in [
            room / (4 * blocks),
            room / (2 * blocks),
            room / blocks,
            2 * room / blocks,
            3 * room / blocks,
        ] {
            let split_steps = steps.div_ceil(wanted.max(1)).max(2);
            let splits = steps.div_ceil(split_steps);
            if splits > previous {
                visit(splits, split_steps * tiling.depth);
                previous = splits;
            }
        }
    }
}
