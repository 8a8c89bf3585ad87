//! The main loop for any GPU: FMAs on a tile of registers, fed through shared memory.
//!
//! Each sum takes its products in k order, so it equals that of a plain FMA loop bit for bit.

use super::{
    Epilogue, Input, Job, Operand, Scheme, Tiling, Unit,
    job::{Tile, load_clipped},
    output::advance,
};
use warpsmith_std::{memory, prelude::*};

/// Elements that move together, and the side of the squares that a thread computes.
const QUAD: u32 = 4;
/// The most packs of one operand that a thread carries from global to shared memory.
const MAX_PACKS: usize = 4;

type Packs<T> = [[T; QUAD as usize]; MAX_PACKS];

/// A block computes `ROWS` by `COLUMNS` in steps of `DEPTH`, and each thread `OWN_ROWS` rows by
/// `OWN_QUADS` quads of columns.
pub struct Fma<
    const ROWS: u32,
    const COLUMNS: u32,
    const DEPTH: u32,
    const OWN_ROWS: usize,
    const OWN_QUADS: usize,
    const BLOCKS: u32,
>;

impl<
    T: Input,
    const ROWS: u32,
    const COLUMNS: u32,
    const DEPTH: u32,
    const OWN_ROWS: usize,
    const OWN_QUADS: usize,
    const BLOCKS: u32,
> Scheme<T> for Fma<ROWS, COLUMNS, DEPTH, OWN_ROWS, OWN_QUADS, BLOCKS>
{
    const TILING: Tiling = Tiling {
        unit: Unit::Fma,
        rows: ROWS,
        columns: COLUMNS,
        depth: DEPTH,
        planes: 1,
        stages: 2,
        cluster: 1,
        threads: Self::THREADS,
        blocks: BLOCKS,
        shared_bytes: 2 * Self::STAGE * size_of::<T::Sum>() as u32,
    };

    #[inline(always)]
    unsafe fn run(job: &Job, function: impl Epilogue<T::Sum>) {
        let tile = job.tile(&<Self as Scheme<T>>::TILING, thread::block_idx().x, 0);
        super::join_stream();
        // SAFETY: the launch has the tiling's threads and shared memory.
        unsafe { Self::multiply::<T>(job, function, tile, thread::rank(), thread::sync_threads) }
    }
}

impl<
    const ROWS: u32,
    const COLUMNS: u32,
    const DEPTH: u32,
    const OWN_ROWS: usize,
    const OWN_QUADS: usize,
    const BLOCKS: u32,
> Fma<ROWS, COLUMNS, DEPTH, OWN_ROWS, OWN_QUADS, BLOCKS>
{
    const DOWN: u32 = ROWS / OWN_ROWS as u32;
    const ACROSS: u32 = COLUMNS / QUAD / OWN_QUADS as u32;
    const THREADS: u32 = Self::DOWN * Self::ACROSS;
    /// A stage holds A and then B, each k by line, padded so that transposing stores spread over the banks.
    const A_ELEMENTS: u32 = DEPTH * (ROWS + QUAD);
    const STAGE: u32 = Self::A_ELEMENTS + DEPTH * (COLUMNS + QUAD);

    /// Computes and stores one tile. It uses the start of dynamic shared memory.
    ///
    /// # Safety
    /// The job describes live matrices of `T`. One thread of each `rank` below the tiling's count
    /// calls this, and `sync` is a barrier among them.
    #[inline(always)]
    pub(super) unsafe fn multiply<T: Input>(
        job: &Job,
        function: impl Epilogue<T::Sum>,
        tile: Tile,
        rank: u32,
        sync: impl Fn(),
    ) {
        // A warp is 4 threads down by 8 across, in the order that shared memory serves fastest.
        let (lane, warp, warps_across) = (rank % 32, rank / 32, Self::ACROSS / 8);
        let down = QUAD * (warp / warps_across * 4 + lane / 16 * 2 + lane % 2);
        let across = QUAD * (warp % warps_across * 8 + lane / 2 % 8);
        let own_row = |row: u32| down + row / QUAD * QUAD * Self::DOWN + row % QUAD;
        let own_column = |quad: usize| across + quad as u32 * QUAD * Self::ACROSS;

        let mut a = Loader::<T, ROWS, DEPTH>::new(&job.a, &tile, tile.row, rank, Self::THREADS);
        let mut b =
            Loader::<T, COLUMNS, DEPTH>::new(&job.b, &tile, tile.column, rank, Self::THREADS);
        let mut sums = [[[T::Sum::NOTHING; QUAD as usize]; OWN_QUADS]; OWN_ROWS];
        let stages = shared::dynamic::<T::Sum>().as_ptr();
        let (mut left, mut stage) = (tile.depth, 0);
        // SAFETY: the loaders stay inside their operands and their parts of a stage. A stage is
        // written only after a barrier that follows its last read, and read only after another.
        unsafe {
            let mut fetched = (a.fetch(left), b.fetch(left));
            while left > 0 {
                let (a_stage, b_stage) =
                    (stages.add(stage), stages.add(stage + Self::A_ELEMENTS as usize));
                a.deposit(&fetched.0, a_stage);
                b.deposit(&fetched.1, b_stage);
                sync();
                left = left.saturating_sub(DEPTH);
                if left > 0 {
                    fetched = (a.fetch(left), b.fetch(left));
                }
                unroll!(for k in 0..DEPTH {
                    let from_b: [[T::Sum; 4]; OWN_QUADS] = memory::array(|quad| {
                        memory::load(
                            b_stage.add((k * (COLUMNS + QUAD) + own_column(quad)) as usize),
                        )
                    });
                    unroll!(for group in 0..OWN_ROWS / 4 {
                        let from_a: [T::Sum; 4] = memory::load(
                            a_stage
                                .add((k * (ROWS + QUAD) + own_row(QUAD * group as u32)) as usize),
                        );
                        unroll!(for row in 0..4 {
                            let (sums, from_b) =
                                (sums[4 * group + row].as_flattened_mut(), from_b.as_flattened());
                            unroll!(for column in 0..4 * OWN_QUADS {
                                sums[column] =
                                    GpuFloat::mul_add(from_a[row], from_b[column], sums[column]);
                            });
                        });
                    });
                });
                stage ^= Self::STAGE as usize;
            }
        }
        unroll!(
            1,
            for row in 0..OWN_ROWS as u32 {
                let position = |quad| [tile.row + own_row(row), tile.column + own_column(quad)];
                // SAFETY: each thread has its own elements of the tile.
                unsafe {
                    job.output.store::<T, 4, OWN_QUADS>(function, tile.matrix, sums[0], position)
                };
                advance(&mut sums, 1);
            }
        );
    }
}

/// One thread's share of moving an operand's tile, step by step, through registers to shared memory.
struct Loader<'a, T, const LINES: u32, const DEPTH: u32> {
    operand: &'a Operand,
    threads: u32,
    /// The line and k of the thread's first pack within a step.
    position: [u32; 2],
    /// That pack in the next step.
    source: *const T,
    /// The operand's lines from the tile's first on.
    lines: u32,
    /// Whether the tile's lines all exist and are aligned.
    is_regular: bool,
}

impl<'a, T: Input, const LINES: u32, const DEPTH: u32> Loader<'a, T, LINES, DEPTH> {
    const PACKS: u32 = LINES * DEPTH / QUAD;

    #[inline(always)]
    fn new(operand: &'a Operand, tile: &Tile, first_line: u32, rank: u32, threads: u32) -> Self {
        let position = Self::locate(operand.is_k_major(), rank % Self::PACKS);
        let lines = operand.lines.saturating_sub(first_line);
        Self {
            operand,
            threads,
            position,
            source: operand.at(tile.batch, first_line + position[0], tile.first_k + position[1]),
            lines,
            is_regular: lines >= LINES && operand.has_packs::<T>(QUAD as usize),
        }
    }

    /// The line and k at which pack `index` of a step begins. Packs run along the contiguous axis.
    #[inline(always)]
    fn locate(k_major: bool, index: u32) -> [u32; 2] {
        let first = index * QUAD;
        if k_major { [first / DEPTH, first % DEPTH] } else { [first % LINES, first / LINES] }
    }

    /// Whether the thread has any pack. A small tile has fewer than there are threads.
    #[inline(always)]
    fn takes_part(&self) -> bool {
        Self::PACKS >= self.threads || thread::rank() % self.threads < Self::PACKS
    }

    /// Loads the next step, with `left` of the tile's depth still to come.
    #[inline(always)]
    unsafe fn fetch(&mut self, left: u32) -> Packs<T> {
        let mut packs = [[T::NOTHING; QUAD as usize]; MAX_PACKS];
        let (operand, count) = (self.operand, Self::PACKS.div_ceil(self.threads) as usize);
        let between = Self::locate(operand.is_k_major(), self.threads);
        let source = |pack: usize| {
            self.source.wrapping_add(pack * operand.axes(between)[1] as usize * operand.pitch)
        };
        if self.is_regular && left >= DEPTH {
            unroll!(for pack in 0..count {
                // SAFETY: the whole step exists and is aligned.
                packs[pack] = unsafe { memory::load(source(pack)) };
            });
        } else {
            unroll!(for pack in 0..count {
                let [line, k] =
                    [0, 1].map(|axis| self.position[axis] + pack as u32 * between[axis]);
                let [along, beyond] =
                    operand.axes([self.lines.saturating_sub(line), left.saturating_sub(k)]);
                let valid = if beyond > 0 { along } else { 0 };
                // SAFETY: `valid` elements exist from there on.
                packs[pack] = unsafe {
                    load_clipped(source(pack), valid, operand.has_packs::<T>(4), T::NOTHING)
                };
            });
        }
        let [_, k_stride] = operand.axes([1, operand.pitch]);
        self.source = self.source.wrapping_add(DEPTH as usize * k_stride);
        packs
    }

    /// Stores the fetched step to `stage`, as k by line.
    #[inline(always)]
    unsafe fn deposit(&self, packs: &Packs<T>, stage: *mut T::Sum) {
        let count = Self::PACKS.div_ceil(self.threads);
        let offset = |[line, k]: [u32; 2]| (k * (LINES + QUAD) + line) as usize;
        let target = |k_major, pack| {
            stage.wrapping_add(
                offset(self.position) + offset(Self::locate(k_major, pack * self.threads)),
            )
        };
        if !self.takes_part() {
            return;
        }
        // SAFETY: each thread writes its own places in the stage, and packs only along a row of it.
        unsafe {
            if self.operand.is_k_major() {
                unroll!(for index in 0..count * QUAD {
                    let (pack, k) = (index / QUAD, index % QUAD);
                    memory::store(
                        target(true, pack).add(offset([0, k])),
                        [packs[pack as usize][k as usize].to_sum()],
                    );
                });
            } else {
                unroll!(for pack in 0..count {
                    memory::store::<_, 4>(
                        target(false, pack),
                        memory::array(|line| packs[pack as usize][line].to_sum()),
                    );
                });
            }
        }
    }
}
