//! Asynchronous multiplies by a warpgroup, with both operands in swizzled shared memory.
//!
//! When checked, the accumulators hold NaNs from a multiply until [`settle`] follows its wait.

use super::{
    ROW_BYTES,
    arithmetic::{DEPTH, Factors, Format, dot_add},
    swizzle,
};
use crate::{
    StepKind,
    check::{Agent, Extent, Queue},
    shared,
    sync::{LANES, Meeting, WARPGROUP},
    thread::{self, Thread},
};
use std::panic::Location;
use warpsmith_abi::Arch;

const ROWS: usize = 64;
/// The swizzle moves pieces of eight values.
type Piece = [u16; 8];

/// A tile in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The instruction's matrix descriptor.
    pub descriptor: u64,
    /// Whether adjacent values differ in k, and not in m or n.
    pub k_major: bool,
}

impl Operand {
    /// The pieces that hold `lines` rows of A or columns of B: each one's line, k and address.
    fn pieces(self, lines: usize) -> impl Iterator<Item = (usize, usize, u32)> {
        let [start, leading, stride] =
            [0, 16, 32].map(|bit| (self.descriptor >> bit & 0x3fff) as u32 * 16);
        (0..lines as u32 * 2).map(move |piece| {
            let (line, k) = if self.k_major {
                (piece / 2, piece % 2 * 8)
            } else {
                (piece / 16 * 8, piece % 16)
            };
            let offset = match self.k_major {
                true => line / 8 * stride + line % 8 * ROW_BYTES + 2 * k,
                false => line / 64 * leading + k / 8 * stride + k % 8 * ROW_BYTES + line % 64 * 2,
            };
            (line as usize, k as usize, swizzle(start + offset))
        })
    }

    /// Ends the launch unless the tile is inside the calling block's shared memory.
    #[track_caller]
    fn locate(self, thread: &Thread, lines: usize) {
        assert!(self.descriptor >> 62 == 1, "only the 128-byte swizzle is modelled");
        let last = self.pieces(lines).map(|(.., address)| address).fold(0, u32::max);
        shared::pointer_to(thread.block_rank, last, size_of::<Piece>());
    }

    /// # Safety
    /// `locate` has passed for the block of this `window`.
    unsafe fn read(self, window: *mut u8, format: Format, lines: usize) -> Vec<Factors> {
        let mut bits = vec![[0; DEPTH]; lines];
        for (line, k, address) in self.pieces(lines) {
            // SAFETY: an aligned piece inside the window.
            let piece = unsafe { window.add(address as usize).cast::<Piece>().read_volatile() };
            match self.k_major {
                true => bits[line][k..][..8].copy_from_slice(&piece),
                false => bits[line..].iter_mut().zip(piece).for_each(|(to, value)| to[k] = value),
            }
        }
        bits.into_iter().map(|line| Factors::decode(format, line)).collect()
    }
}

/// One thread's part in a multiply.
struct Part {
    sums: *mut [f32],
    operands: [Operand; 2],
}

#[track_caller]
fn warpgroup(thread: &Thread) -> &Meeting<WARPGROUP> {
    super::require(thread, Arch::Sm90a);
    &thread.block.warpgroups[thread.rank as usize / WARPGROUP]
}

/// When checked, requires the whole warpgroup to run the calling instruction.
#[track_caller]
fn converge(thread: &Thread) {
    if thread.is_checked() {
        warpgroup(thread).attend(thread, &mut (), |_| ());
    }
}

/// Starts `sums = a * b`, or `sums += a * b` if `accumulate`. B has two columns for each register.
#[track_caller]
pub fn multiply(format: Format, sums: &mut [f32], a: Operand, b: Operand, accumulate: bool) {
    let (thread, at, columns) = (thread::current(), Location::caller(), 2 * sums.len());
    thread.check(|checker| checker.unveil(thread.id, sums, at));
    if !accumulate {
        sums.fill(0.0);
    }
    // One thread's bounds serve for all, as the operands are the same in each.
    let is_first = (thread.rank as usize).is_multiple_of(WARPGROUP);
    if is_first {
        a.locate(thread, ROWS);
        b.locate(thread, columns);
    }
    let mut own = Part { sums, operands: [a, b] };
    let mut agree = true;
    warpgroup(thread).attend(thread, &mut own, |parts| {
        agree = parts.iter().all(|it| it.operands == [a, b] && 2 * it.sums.len() == columns);
        if !agree {
            return;
        }
        let window = thread.cluster.shared.at(thread.block_rank, 0);
        thread.check(|checker| {
            let extent = |(.., address): (usize, usize, u32)| {
                Extent::of_bytes(window.wrapping_add(address as usize), size_of::<Piece>(), 0)
            };
            let first = thread.id - thread.rank % WARPGROUP as u32;
            let extents = a.pieces(ROWS).chain(b.pieces(columns)).map(extent);
            checker.read_operands(thread, first..first + WARPGROUP as u32, extents, at)
        });
        // SAFETY: the warpgroup's first thread located these same operands.
        let (a, b) = unsafe { (a.read(window, format, ROWS), b.read(window, format, columns)) };
        for (rank, part) in parts.into_iter().enumerate() {
            let (first_row, q) = (rank / LANES * 16 + rank % LANES / 4, rank % 4);
            // SAFETY: its thread borrows the sums exclusively, and waits for this.
            for (index, sum) in unsafe { &mut *part.sums }.iter_mut().enumerate() {
                let (row, column) =
                    (first_row + index / 2 % 2 * 8, index / 4 * 8 + 2 * q + index % 2);
                *sum = dot_add(*sum, &a[row], &b[column]);
            }
        }
    });
    assert!(agree, "the threads of a warpgroup give one multiply different operands");
    thread.tell(|checker| checker.veil(thread.id, sums, at));
}

/// Orders earlier accesses to accumulators before the multiplies that follow.
#[track_caller]
pub fn fence() {
    let thread = thread::current();
    if !thread.omits(StepKind::MultiplyFence) {
        converge(thread);
        thread.tell(|checker| checker.fence_accumulators(thread.id));
    }
}

/// Closes the multiplies so far into a group.
#[track_caller]
pub fn commit() {
    let thread = thread::current();
    converge(thread);
    thread.tell(|checker| checker.commit(thread.id, Queue::Multiplies));
}

/// Waits for all but the newest `pending` groups, which covers the whole warpgroup's reads.
#[track_caller]
pub fn wait(pending: u32) {
    let thread = thread::current();
    if !thread.omits(StepKind::MultiplyWait) {
        converge(thread);
        thread.tell(|it| it.wait(thread, Queue::Multiplies, pending, &[Agent::Multiplies]));
    }
}

/// Lets the thread see the results in `sums` that a wait has covered.
pub fn settle(sums: &mut [f32]) {
    let thread = thread::current();
    thread.tell(|checker| checker.settle(thread.id, sums));
}
