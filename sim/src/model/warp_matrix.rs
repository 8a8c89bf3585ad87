//! `ldmatrix`, `stmatrix` and `mma.sync`. Lane `4g + q` holds two adjacent columns of row `g`.

use super::arithmetic::{Factors, Format, dot_add};
use crate::{
    check::{Extent, Kind, Knowledge},
    memory::require_alignment,
    shared,
    sync::LANES,
    thread::{self, Thread},
};
use std::{array, panic::Location};
use warpsmith_abi::{Arch, WARP_SIZE};

/// A row of an 8x8 tile of 16-bit values.
type Row = [u16; 8];

/// One lane's part in moving four tiles.
struct Tiles<const STORES: bool> {
    row: *mut Row,
    registers: [u32; 4],
}

/// Runs `work` on the whole warp's parts. The instruction orders the warp's accesses as a warp
/// barrier does, since no lane can start it early or leave it late.
#[track_caller]
fn move_tiles<const STORES: bool>(
    thread: &Thread,
    row: u32,
    registers: [u32; 4],
    work: impl FnOnce([&mut Tiles<STORES>; LANES]),
) -> [u32; 4] {
    let (row, at) =
        (shared::pointer_to(thread.block_rank, row, size_of::<Row>()), Location::caller());
    require_alignment(row.addr(), size_of::<Row>());
    let mut own = Tiles::<STORES> { row: row.cast(), registers };
    thread.warp().meeting.attend(thread, &mut own, |lanes| {
        thread.check(|checker| {
            let first = thread.id - thread.lane();
            let (ids, kind) =
                (first..first + WARP_SIZE, if STORES { Kind::WRITE } else { Kind::READ });
            checker.order.synchronise(ids.clone(), Knowledge::default());
            for (id, lane) in ids.clone().zip(&lanes) {
                let extent = Extent::of_bytes(lane.row.cast(), size_of::<Row>(), size_of::<Row>());
                checker.access(thread, id, extent, kind, at)?;
            }
            checker.order.synchronise(ids, Knowledge::default());
            Ok(())
        });
        work(lanes);
    });
    own.registers
}

/// Loads four 8x8 tiles, whose rows the lanes name in order.
#[track_caller]
pub fn load_tiles(row: u32, transposed: bool) -> [u32; 4] {
    move_tiles::<false>(thread::current(), row, [0; 4], |lanes| {
        // SAFETY: each row is aligned and inside the block's window.
        let rows: [Row; LANES] = array::from_fn(|lane| unsafe { lanes[lane].row.read_volatile() });
        for (lane, part) in lanes.into_iter().enumerate() {
            let (g, q) = (lane / 4, lane % 4);
            part.registers = array::from_fn(|tile| {
                let at = |column: usize| match transposed {
                    false => u32::from(rows[8 * tile + g][column]),
                    true => u32::from(rows[8 * tile + column][g]),
                };
                at(2 * q) | at(2 * q + 1) << 16
            });
        }
    })
}

/// Stores four 8x8 tiles, whose rows the lanes name in order.
#[track_caller]
pub fn store_tiles(row: u32, tiles: [u32; 4]) {
    let thread = thread::current();
    super::require(thread, Arch::Sm90);
    move_tiles::<true>(thread, row, tiles, |lanes| {
        for (index, part) in lanes.iter().enumerate() {
            let row: [u32; 4] = array::from_fn(|q| lanes[index % 8 * 4 + q].registers[index / 8]);
            // SAFETY: the row is aligned and inside the block's window.
            unsafe { part.row.cast::<[u32; 4]>().write(row) };
        }
    });
}

/// One lane's registers in a multiply.
struct Fragments<Sum, Factor> {
    sums: [Sum; 4],
    a: [Factor; 4],
    b: [Factor; 2],
}

/// The row and column of a lane's accumulator number `index`.
fn position(lane: usize, index: usize) -> (usize, usize) {
    (lane / 4 + 8 * (index / 2), 2 * (lane % 4) + index % 2)
}

/// `mma.sync.m16n8k16` with `f32` sums.
#[track_caller]
pub fn multiply(format: Format, sums: [f32; 4], a: [u32; 4], b: [u32; 2]) -> [f32; 4] {
    let (thread, mut own) = (thread::current(), Fragments { sums, a, b });
    super::require(thread, Arch::Sm80);
    thread.warp().meeting.attend(thread, &mut own, |lanes| {
        let line = |g: usize, register: &dyn Fn(&Fragments<f32, u32>, usize) -> u32| {
            let value = |k: usize| register(lanes[4 * g + k % 8 / 2], k / 8) >> (k % 2 * 16);
            Factors::decode(format, array::from_fn(|k| value(k) as u16))
        };
        let rows: [_; 16] =
            array::from_fn(|row| line(row % 8, &|it, half| it.a[row / 8 + 2 * half]));
        let columns: [_; 8] = array::from_fn(|column| line(column, &|it, half| it.b[half]));
        for (lane, part) in lanes.into_iter().enumerate() {
            for (index, sum) in part.sums.iter_mut().enumerate() {
                let (row, column) = position(lane, index);
                *sum = dot_add(*sum, &rows[row], &columns[column]);
            }
        }
    });
    own.sums
}

/// `mma.sync.m16n8k8` in `f64`, which rounds as fused multiply-adds in the order of k do.
#[track_caller]
pub fn multiply_f64(sums: [f64; 4], a: [f64; 4], b: [f64; 2]) -> [f64; 4] {
    let (thread, mut own) = (thread::current(), Fragments { sums, a, b });
    super::require(thread, Arch::Sm90);
    thread.warp().meeting.attend(thread, &mut own, |lanes| {
        let (a, b) = (lanes.each_ref().map(|it| it.a), lanes.each_ref().map(|it| it.b));
        for (lane, part) in lanes.into_iter().enumerate() {
            for (index, sum) in part.sums.iter_mut().enumerate() {
                let (row, column) = position(lane, index);
                for k in 0..8 {
                    let from_a = a[4 * (row % 8) + k % 4][row / 8 + 2 * (k / 4)];
                    *sum = from_a.mul_add(b[4 * column + k % 4][k / 4], *sum);
                }
            }
        }
    });
    own.sums
}
