//! Estimates how many clocks a plan takes. It only has to rank plans, and was fitted on an H100.

use super::{Plan, problem::Problem};
use warpsmith_kernels::matmul::{Tiling, Unit};

/// What one kernel achieves.
struct Speed {
    /// Multiply-adds a clock on a full multiprocessor.
    rate: f32,
    /// The clocks of a step when a block has its multiprocessor to itself and waits for memory.
    step: f32,
    /// The clocks that a tile takes besides its steps.
    tile: f32,
}

const LAUNCH: f32 = 3000.0;
const DRAM_BYTES_A_CLOCK: f32 = 1600.0;
const L2_BYTES_A_CLOCK: f32 = 3200.0;

fn speed(tiling: &Tiling, input_bytes: usize) -> Speed {
    let (rate, step, tile) = match (tiling.unit, tiling.rows, tiling.columns, input_bytes) {
        (Unit::Fma, .., 8) => (35.0, 700.0, 2000.0),
        (Unit::Fma, 128, ..) => (100.0, 700.0, 4000.0),
        (Unit::Fma, 64, ..) => (75.0, 700.0, 2500.0),
        (Unit::Fma, ..) => (50.0, 700.0, 1500.0),
        (Unit::Mma, 128, _, 8) => (115.0, 400.0, 4000.0),
        (Unit::Mma, 64, _, 8) => (100.0, 400.0, 3000.0),
        (Unit::Mma, .., 8) => (60.0, 300.0, 1500.0),
        (Unit::Mma, 128, ..) => (1150.0, 500.0, 5000.0),
        (Unit::Mma, ..) => (600.0, 350.0, 2500.0),
        (Unit::Wgmma, rows, columns, _) => {
            let products = (tiling.planes * (tiling.planes + 1) / 2) as f32;
            let peak = if rows + columns > 256 || tiling.planes > 1 { 2048.0 } else { 1850.0 };
            (
                peak / products,
                ((rows + columns) * tiling.planes) as f32 * 2.4,
                600.0 + 4.0 * columns as f32,
            )
        }
        _ => (64.0, 800.0, 1000.0),
    };
    Speed { rate, step, tile }
}

pub fn estimate(problem: &Problem, plan: &Plan, blocks: u32, multiprocessors: u32) -> f32 {
    let (tiling, speed) = (plan.tiling, speed(plan.tiling, problem.input_bytes));
    let steps = (plan.split_depth / tiling.depth) as f32;
    let [rows, columns] = problem.output.size.map(|side| side as f32);
    let in_turn = blocks.div_ceil(multiprocessors);

    let mut tile = speed.tile;
    if plan.splits == 1 && problem.output.strides[2] != 1 {
        tile += rows.min(tiling.rows as f32) * tiling.columns as f32;
    }
    let busy =
        in_turn as f32 * steps * (tiling.rows * tiling.columns * tiling.depth) as f32 / speed.rate;
    let waves = in_turn.div_ceil(tiling.blocks) as f32;
    let compute = busy.max(waves * steps * speed.step) + waves * tile;

    let element_bytes =
        if tiling.planes > 1 { 2.0 * tiling.planes as f32 } else { problem.input_bytes as f32 };
    let lines =
        rows.min(tiling.rows as f32) + columns.min(tiling.columns as f32) / tiling.cluster as f32;
    let from_l2 =
        blocks as f32 * lines * plan.split_depth as f32 * element_bytes / L2_BYTES_A_CLOCK;
    let distinct = (rows * problem.matrices(&problem.a) as f32
        + columns * problem.matrices(&problem.b) as f32)
        * problem.depth as f32;
    let from_dram = distinct * element_bytes / DRAM_BYTES_A_CLOCK;

    let pass = |bytes: usize| {
        if bytes == 0 { 0.0 } else { LAUNCH + 2.0 * bytes as f32 / DRAM_BYTES_A_CLOCK }
    };
    let copies = pass(plan.regions.copies[0] + plan.regions.copies[1])
        + if tiling.planes == 2 { LAUNCH } else { 0.0 };
    let combine = pass(plan.regions.partials) + 60.0 * (plan.splits - 1) as f32;
    compute.max(from_l2).max(from_dram) + 0.05 * compute + copies + combine
}
