//! Estimates how many nanoseconds a plan takes. It only has to rank plans.
//!
//! The constants are fitted to the times that the `plans` tool printed on an H200, most of them by
//! least squares. Other GPUs use the same ones with their own number of multiprocessors.

use super::{Plan, problem::Problem, workspace::LINE_BYTES};
use warpsmith_kernels::matmul::{Operand, Tiling, Unit};

/// The smallest part of a cache line that L2 sends.
const SECTOR_BYTES: usize = 32;
/// The extra rows that TMA in effect loads for one that straddles cache lines, or sectors too.
const ACROSS_LINES: f32 = 0.7;
const ACROSS_SECTORS: f32 = 1.2;

/// For each such extra row that a multiprocessor loads in a step.
const EXTRA_ROW: f32 = 1.3;
/// For each element that is stored across the output's rows.
const STRIDED: f32 = 3.02;
/// For each element that wgmma cannot store through TMA.
const DRAINED: f32 = 0.176;
/// For each step of `mma.sync` and each `f64` operand that is copied element by element.
const PIECEMEAL: f32 = 57.0;
/// For each byte that blocks load.
const L2: f32 = 6.78e-05;
/// For each distinct byte.
const DRAM: f32 = 0.000246;
/// For a launch that splits or repacks, and for each byte that it writes.
const COPY_START: f32 = 3770.0;
const COPY: f32 = 0.000471;
/// For a launch that combines, for each byte that it reads, and for each split.
const COMBINE_START: f32 = 1610.0;
const COMBINE: f32 = 0.000365;
const SPLIT: f32 = 45.5;

/// What a step and a tile add to a busy multiprocessor's time, and then their latencies.
fn times(tiling: &Tiling, input_bytes: usize) -> [f32; 4] {
    let Tiling { unit, rows, columns, planes, cluster, blocks, .. } = *tiling;
    match (unit, rows, columns, input_bytes) {
        (Unit::Fma, _, _, 2) => [600.0, 500.0, 1800.0, 1500.0],
        (Unit::Fma, _, _, 8) => [981.0, 281.0, 887.0, 1780.0],
        (Unit::Fma, 128, ..) => [1500.0, 1210.0, 1370.0, 1110.0],
        (Unit::Fma, 64, ..) => [437.0, 348.0, 554.0, 540.0],
        (Unit::Fma, 32, 32, _) => [314.0, 116.0, 666.0, 31.5],
        (Unit::Fma, 32, ..) => [463.0, 330.0, 599.0, 515.0],
        (Unit::Fma, ..) => [331.0, 73.9, 714.0, 154.0],
        (Unit::Mma, 128, ..) => [607.0, 4070.0, 646.0, 7130.0],
        (Unit::Mma, 64, _, 2) => [235.0, 1070.0, 297.0, 1280.0],
        (Unit::Mma, 64, ..) => [318.0, 948.0, 474.0, 1820.0],
        (Unit::Mma, 32, 64, _) => [166.0, 597.0, 315.0, 318.0],
        (Unit::Mma, 32, ..) => [98.4, 296.0, 234.0, 14.6],
        (Unit::Mma, ..) => [93.8, 436.0, 195.0, 22.8],
        (Unit::Wgmma, ..) => match (planes, rows, columns, cluster * blocks) {
            (2, ..) => [125.0, 311.0, 960.0, 6000.0],
            (3, 128, ..) => [241.0, 311.0, 1860.0, 2730.0],
            (3, ..) => [195.0, 359.0, 502.0, 1810.0],
            (_, _, 256, 2) => [289.0, 467.0, 628.0, 1990.0],
            (_, _, 256, _) => [299.0, 466.0, 632.0, 1850.0],
            (_, _, 192, _) => [120.0, 300.0, 480.0, 1590.0],
            (_, _, 128, 2) => [50.0, 176.0, 335.0, 1280.0],
            (_, _, 128, _) => [53.3, 206.0, 330.0, 1170.0],
            (_, 128, ..) => [32.7, 125.0, 189.0, 875.0],
            (.., 2) => [142.0, 353.0, 80.7, 943.0],
            _ => [83.2, 775.0, 87.8, 843.0],
        },
        (Unit::RowDots, ..) => [39.4, 135.0, 88.1, 1080.0],
        (Unit::ColumnSums | Unit::Combine, ..) => [101.0, 197.0, 503.0, 435.0],
    }
}

pub fn estimate(problem: &Problem, plan: &Plan, blocks: u32, multiprocessors: u32) -> f32 {
    let (tiling, is_whole) = (plan.tiling, plan.splits == 1);
    let [busy_step, busy_tile, lone_step, lone_tile] = times(tiling, problem.input_bytes);
    let piecemeal = [&problem.a, &problem.b].into_iter().filter(|operand| {
        tiling.unit == Unit::Mma
            && problem.input_bytes == 8
            && !operand.has_whole_packs(problem.depth, 8)
    });
    let busy_step = busy_step + PIECEMEAL * piecemeal.count() as f32;
    let [rows, columns] = problem.output.size.map(|side| side as f32);
    let (own_rows, own_columns) =
        (rows.min(tiling.rows as f32), columns.min(tiling.columns as f32));

    let is_strided = is_whole && problem.output.strides[2] != 1;
    let is_drained = is_whole && tiling.unit == Unit::Wgmma && !problem.is_output_aligned();
    let store = own_rows
        * tiling.columns as f32
        * (STRIDED * f32::from(is_strided) + DRAINED * f32::from(is_drained));
    let (steps, in_turn) =
        ((plan.split_depth / tiling.depth) as f32, blocks.div_ceil(multiprocessors));
    let element_bytes =
        if tiling.planes > 1 { 2 * tiling.planes as usize } else { problem.input_bytes } as f32;
    let straddling = |operand: &Operand, copy: usize| match operand.pitch * problem.input_bytes {
        pitch if copy > 0 || tiling.unit != Unit::Wgmma || pitch.is_multiple_of(LINE_BYTES) => 0.0,
        pitch if pitch.is_multiple_of(SECTOR_BYTES) => ACROSS_LINES,
        _ => ACROSS_SECTORS,
    };
    let fetched_columns = own_columns / tiling.cluster as f32;
    let extra_rows = own_rows * straddling(&problem.a, plan.regions.copies[0])
        + fetched_columns * straddling(&problem.b, plan.regions.copies[1]);
    let loaded =
        blocks as f32 * (own_rows + fetched_columns + extra_rows) * plan.split_depth as f32;
    let lines =
        rows * problem.matrices(&problem.a) as f32 + columns * problem.matrices(&problem.b) as f32;
    let written = f32::from(is_whole)
        * rows
        * columns
        * problem.batches as f32
        * problem.output_bytes() as f32;
    let limits = [
        in_turn as f32 * (steps * busy_step + busy_tile + store),
        in_turn.div_ceil(tiling.blocks) as f32 * (steps * lone_step + lone_tile + store),
        in_turn as f32 * steps * extra_rows * EXTRA_ROW,
        loaded * element_bytes * L2,
        (lines * problem.depth as f32 * element_bytes + written) * DRAM,
    ];
    // A soft maximum: limits that are close to each other all slow the kernel.
    let multiply =
        limits.iter().map(|&limit| f64::from(limit).powi(4)).sum::<f64>().sqrt().sqrt() as f32;

    // Of the two smallest wgmma kernels, each is slower at the job that the other is for.
    let is_smallest = (tiling.unit, tiling.rows, tiling.planes) == (Unit::Wgmma, 64, 1);
    let multiply = if is_smallest && (tiling.blocks > 1) != (in_turn > 1) {
        1.25 * multiply
    } else {
        multiply
    };

    let pass = |bytes: usize, start: f32, each: f32| {
        if bytes == 0 { 0.0 } else { start + each * bytes as f32 }
    };
    let copy = pass(plan.regions.copies[0] + plan.regions.copies[1], COPY_START, COPY);
    multiply
        + copy
        + pass(plan.regions.partials, COMBINE_START, COMBINE)
        + SPLIT * (plan.splits - 1) as f32
}
