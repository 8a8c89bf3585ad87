//! Running sums in one pass, with the same bits on every run.
//!
//! Each block scans one tile. The tiles' sums form a tree with families of 32 under each node, and
//! each node's sum is published once. What precedes a tile is then at most 31 published
//! sums on each level. They are added in a fixed order, whichever block happens to finish first.

use super::{
    tuning::{SCAN_NARROW_PACKS, SCAN_THREADS, SCAN_WIDE_PACKS, scan_blocks_per_multiprocessor},
    wait_for_inputs,
};
use core::ops::Range;
use warpsmith_std::{
    WARP_SIZE,
    fuse::{issue_loads, opaque, pairwise, prefetch},
    memory::{self, array, pack_width},
    number::{Native, Number},
    prelude::*,
};

const WARP: usize = WARP_SIZE as usize;
const WARPS: usize = SCAN_THREADS as usize / WARP;
/// So many families before a tile's own are added up from their tiles, because their own sums would
/// come a trip through memory later. Each takes a warp, as does each level above them.
const RECENT: usize = 3;
/// Enough for 2^25 tiles, which is a terabyte of sums.
const LEVELS: usize = WARPS - RECENT;
/// Tiles start on the output's cache lines.
const LINE_BYTES: usize = 128;

#[inline(always)]
fn tile() -> usize {
    thread::block_idx().x as usize
}

/// The elements that the first tile lacks, for sums of type `S` at `out`.
#[inline(always)]
fn skew<S>(out: *const S) -> usize {
    out.addr() % LINE_BYTES / size_of::<S>()
}

/// The blocks that a scan of `len` elements into `out` needs.
pub fn tiles<S>(out: *const S, len: usize) -> usize {
    (skew(out) + len).div_ceil(tile_len::<S>())
}

const fn tile_len<S>() -> usize {
    let packs = if pack_width::<S>() == 4 { SCAN_NARROW_PACKS } else { SCAN_WIDE_PACKS };
    SCAN_THREADS as usize * packs * pack_width::<S>()
}

/// The words of the tree over that many tiles.
pub fn tree_words<S>(tiles: usize) -> usize {
    level_start(tiles, LEVELS) * size_of::<S>() / 4
}

/// The number of nodes below `level`, with each level rounded up to whole families.
#[inline(always)]
fn level_start(tiles: usize, level: usize) -> usize {
    let mut nodes = 0;
    unroll!(for below in 0..LEVELS {
        if below < level {
            nodes += (tiles >> (5 * below)) / WARP * WARP + WARP;
        }
    });
    nodes
}

/// The sum of the elements up to each one, which it includes unless `exclusive`.
///
/// Each block prefetches the input that lies `ahead` elements after its own.
///
/// # Safety
/// `x` and `out` have one length, the grid has [`tiles`] blocks, and if there are several, `tree`
/// is [`tree_words`] zeros.
#[kernel(block = SCAN_THREADS, min_blocks = scan_blocks_per_multiprocessor::<T::Sum>(),
    instances(f16, bf16, f32, f64, i32, u32, i64, u64))]
pub unsafe fn scan<T: Number>(
    exclusive: bool,
    x: &[T],
    ahead: usize,
    tree: *mut u64,
    out: &mut Sink<T::Sum>,
) {
    wait_for_inputs();
    // A tile waits for the slowest load of those before it, so the loads should hit the cache.
    if thread::thread_idx().x == 0 {
        let len = tile_len::<T::Sum>();
        let later = x.get(tile() * len + ahead..).unwrap_or(&[]);
        // SAFETY: a kernel's slice is in global memory.
        unsafe { prefetch(&later[..len.min(later.len())]) };
    }
    // SAFETY: passed on to the caller. The condition is constant, so one arm is compiled.
    unsafe {
        if const { pack_width::<T::Sum>() == 4 } {
            scan_tile::<T, 4, SCAN_NARROW_PACKS>(exclusive, x, Tree(tree), out);
        } else {
            scan_tile::<T, 2, SCAN_WIDE_PACKS>(exclusive, x, Tree(tree), out);
        }
    }
}

/// # Safety
/// As for [`scan`], with `W` sums in each of a thread's `PACKS` packs.
#[inline(always)]
unsafe fn scan_tile<T: Number, const W: usize, const PACKS: usize>(
    exclusive: bool,
    x: &[T],
    tree: Tree,
    out: &mut Sink<T::Sum>,
) {
    let (warp, lane) = (thread::thread_idx().x as usize / WARP, warp::lane_id() as usize);
    let (skew, zero) = (skew(out.as_ptr()), <T::Sum as Native>::ZERO);
    // Made twice, so that it holds no registers in between.
    let stretch = || Stretch::<W, PACKS>::new(skew, x.len());
    // SAFETY: the stretch was made for this length.
    let mut packs = unsafe { stretch().load(x) };

    // The tile's sum comes first, because later tiles are waiting for it.
    let of_warps = shared![T::Sum; WARPS];
    let mut own = pairwise(packs[0], Native::plus);
    unroll!(for p in 1..PACKS {
        own = own.plus(pairwise(packs[p], Native::plus));
    });
    let of_warp = sum_of_lanes(own);
    if lane == 0 {
        of_warps.set(warp % WARPS, of_warp);
    }
    thread::sync_threads();
    let tile_sum = sum_of_some(of_warps, 0..WARPS);
    // SAFETY: the caller provides the tree, and this is one thread of the tile.
    unsafe { tree.publish_if(thread::thread_idx().x == 0, 0, tile(), tile_sum) };

    let mut running = sum_of_some(of_warps, 0..warp);
    unroll!(for p in 0..PACKS {
        let mut sums = packs[p];
        unroll!(for k in 1..W {
            sums[k] = sums[k - 1].plus(sums[k]);
        });
        let through = running.plus(warp::inclusive_scan(sums[W - 1], Native::plus));
        // Lane 0 gets lane 31's value, and hands it on as the next pack's start.
        let rotated = warp::ALL.shuffle(through, (lane + WARP - 1) as u32);
        let before = if lane == 0 { running } else { rotated };
        running = warp::ALL.shuffle(through, WARP_SIZE - 1);
        let shifted = |k: usize| if k == 0 { zero } else { sums[k - 1] };
        packs[p] = array(|k| settled(before.plus(if exclusive { shifted(k) } else { sums[k] })));
    });

    // SAFETY: the caller provides the tree, and every thread of the tile gets here.
    let carry = unsafe { tree.sum_before(warp, lane, tile_sum) };
    // SAFETY: the stretch was made for this length and alignment.
    unsafe { stretch().store(array(|p| array(|k| carry.plus(packs[p][k]))), out) };
}

#[inline(always)]
fn to_halves<S: Native>(value: S) -> [u32; 2] {
    let mut halves = [0; 2];
    // SAFETY: a native number fills one or both halves.
    unsafe { halves.as_mut_ptr().cast::<S>().write_unaligned(value) };
    halves
}

#[inline(always)]
fn from_halves<S: Native>(halves: [u32; 2]) -> S {
    // SAFETY: a native number is one or both halves, and any bits are one.
    unsafe { halves.as_ptr().cast::<S>().read_unaligned() }
}

/// Computes a 64-bit `value` here, so that its operands do not stay in registers until its use.
#[inline(always)]
fn settled<S: Native>(value: S) -> S {
    if size_of::<S>() == 8 { from_halves(to_halves(value).map(opaque)) } else { value }
}

/// The sum over the warp, for every lane.
#[inline(always)]
fn sum_of_lanes<S: Native>(mut value: S) -> S {
    unroll!(for step in 0..WARP_SIZE.ilog2() {
        value = value.plus(warp::ALL.shuffle_xor(value, 1 << step));
    });
    value
}

#[inline(always)]
fn sum_of_some<S: Native>(values: Shared<S>, range: Range<usize>) -> S {
    let value =
        |index| Some(values.get(index)).filter(|_| range.contains(&index)).unwrap_or(S::ZERO);
    pairwise::<_, WARPS>(array(value), Native::plus)
}

/// One thread's part of a warp's run of elements: `PACKS` packs, a warp's width apart.
#[derive(Clone, Copy)]
struct Stretch<const W: usize, const PACKS: usize> {
    /// The index of the thread's first element. It wraps below zero in the first tile.
    first: usize,
    /// The offsets from there that are in range.
    valid: (u32, u32),
}

impl<const W: usize, const PACKS: usize> Stretch<W, PACKS> {
    const LEN: usize = (PACKS - 1) * WARP * W + W;

    #[inline(always)]
    fn new(skew: usize, len: usize) -> Self {
        let rank = opaque(thread::thread_idx().x) as usize;
        let run = tile() * WARPS + rank / WARP;
        let start = (run * PACKS * WARP + rank % WARP) * W;
        let end = (skew + len).saturating_sub(start).min(Self::LEN);
        let valid = (opaque(skew.saturating_sub(start) as u32), opaque(end as u32));
        Self { first: start.wrapping_sub(skew), valid }
    }

    #[inline(always)]
    fn is_whole(self) -> bool {
        self.valid == (0, Self::LEN as u32)
    }

    /// The index of element `k` of pack `p`, and whether it is in range.
    #[inline(always)]
    fn index(self, p: usize, k: usize) -> (usize, bool) {
        let offset = p * WARP * W + k;
        // Only the first pack can start before the array.
        let is_inside = (p > 0 || self.valid.0 <= offset as u32) & (self.valid.1 > offset as u32);
        (self.first.wrapping_add(offset), is_inside)
    }

    /// The elements as sums, with zeros for those out of range.
    ///
    /// # Safety
    /// `x` has the length that the stretch was made for.
    #[inline(always)]
    unsafe fn load<T: Number>(self, x: &[T]) -> [[T::Sum; W]; PACKS] {
        let address = |p, k| x.as_ptr().wrapping_add(self.index(p, k).0);
        let is_aligned = address(0, 0).addr().is_multiple_of(W * size_of::<T>());
        let widen = |raw: [[T; W]; PACKS]| {
            issue_loads();
            array(|p| array(|k| raw[p][k].to_sum()))
        };
        if self.is_whole() && is_aligned {
            // SAFETY: in range and aligned, as checked.
            return widen(array(|p| unsafe { memory::load(address(p, 0)) }));
        }
        let zero = T::from_wide(Native::ZERO);
        let single = |p, k| {
            if self.index(p, k).1 {
                // SAFETY: in range.
                unsafe { memory::load::<T, 1>(address(p, k))[0] }
            } else {
                zero
            }
        };
        widen(array(|p| array(|k| single(p, k))))
    }

    /// # Safety
    /// `out` has the length and skew that the stretch was made for.
    #[inline(always)]
    unsafe fn store<S: Native>(self, packs: [[S; W]; PACKS], out: &mut Sink<S>) {
        if self.is_whole() {
            unroll!(for p in 0..PACKS {
                // SAFETY: in range, and the skew aligns every pack.
                unsafe { out.set_pack(self.index(p, 0).0, packs[p]) };
            });
            return;
        }
        unroll!(for p in 0..PACKS {
            unroll!(for k in 0..W {
                if let (index, true) = self.index(p, k) {
                    // SAFETY: in range.
                    unsafe { out.set_pack(index, [packs[p][k]]) };
                }
            });
        });
    }
}

/// The published sums. Each word holds four bytes of one, below a bit that says they are there.
#[derive(Clone, Copy)]
struct Tree(*mut u64);

impl Tree {
    const PUBLISHED: u64 = 1 << 32;

    /// # Safety
    /// The tree is as [`scan`] requires, and the node is in it.
    #[inline(always)]
    unsafe fn word<'a, S>(self, level: usize, node: usize, word: usize) -> &'a Atomic<u64> {
        let node = level_start(thread::grid_dim().x as usize, level) + node;
        // SAFETY: passed on to the caller. Only atomics touch the tree during a launch.
        unsafe { Atomic::from_ptr(self.0.add(node * (size_of::<S>() / 4) + word)) }
    }

    /// Publishes a node's sum, if `wanted` and there is a later tile to read it.
    ///
    /// # Safety
    /// The tree is as [`scan`] requires, and the node is in it.
    #[inline(always)]
    unsafe fn publish_if<S: Native>(self, wanted: bool, level: usize, node: usize, sum: S) {
        if !wanted || tile() + 1 == thread::grid_dim().x as usize {
            return;
        }
        let halves = to_halves(sum);
        unroll!(for half in 0..size_of::<S>() / 4 {
            // SAFETY: passed on to the caller.
            let word = unsafe { self.word::<S>(level, node, half) };
            word.store(Self::PUBLISHED | u64::from(halves[half]));
        });
    }

    /// Waits for a node's sum. Blocks start in order, so an earlier tile's is sure to come.
    ///
    /// # Safety
    /// The tree is as [`scan`] requires, and the node is in it.
    #[inline(always)]
    unsafe fn await_node<S: Native>(self, level: usize, node: usize) -> S {
        loop {
            // SAFETY: passed on to the caller.
            let load = |half| unsafe { self.word::<S>(level, node, half) }.load();
            let words = [load(0), if size_of::<S>() == 8 { load(1) } else { Self::PUBLISHED }];
            if words[0] & words[1] & Self::PUBLISHED != 0 {
                return from_halves([words[0] as u32, words[1] as u32]);
            }
        }
    }

    /// The sum of all earlier tiles. Also publishes the nodes that fall to this tile.
    ///
    /// # Safety
    /// The tree is as [`scan`] requires, and every thread of the block calls this.
    #[inline(always)]
    unsafe fn sum_before<S: Native>(self, warp: usize, lane: usize, tile_sum: S) -> S {
        let of_warps = shared![S; WARPS];
        let (family, place) = (tile() / WARP, tile() % WARP);
        // The families before this one are read through the levels above.
        let oldest_recent = family.saturating_sub(RECENT);
        let level = warp.saturating_sub(RECENT);
        let (first, count) = if level > 0 {
            let node = oldest_recent >> (5 * (level - 1));
            (node / WARP * WARP, node % WARP)
        } else if warp == 0 {
            (family * WARP, place)
        } else {
            (family.wrapping_sub(warp).wrapping_mul(WARP), if warp <= family { WARP } else { 0 })
        };
        let node =
            // SAFETY: the node lies before this tile.
            if lane < count { unsafe { self.await_node(level, first + lane) } } else { S::ZERO };
        let of_warp = sum_of_lanes(node);
        if lane == 0 {
            of_warps.set(warp % WARPS, of_warp);
            // Not after the barrier, where each family would wait for those before it.
            // SAFETY: this tile's own family.
            unsafe {
                self.publish_if(warp == 0 && place == WARP - 1, 1, family, of_warp.plus(tile_sum))
            };
        }
        thread::sync_threads();

        // A family's first tile publishes the higher nodes that end with its oldest recent family.
        let completed = 1 + oldest_recent.trailing_ones() as usize / 5;
        if lane == 0 && place == 0 && (2..=completed).contains(&level) {
            let sum = sum_of_some(of_warps, RECENT..warp);
            // SAFETY: the node lies before this tile.
            unsafe { self.publish_if(true, level, oldest_recent >> (5 * (level - 1)), sum) };
        }
        sum_of_some(of_warps, 0..WARPS)
    }
}
