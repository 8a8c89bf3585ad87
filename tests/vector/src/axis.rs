//! Reductions along an axis.

use crate::{
    data::{Exact, Input, Tested, check, first_best, offsets, output},
    reduce::ROUNDINGS,
};
use proptest::prelude::*;
use warpsmith::{Axis, Device, Result};

/// The columns or rows that are reduced.
pub fn lines<T>(x: &Input<T>, rows: usize, columns: usize, axis: Axis) -> Vec<Vec<f64>> {
    let ([count, len], [line_step, step]) = match axis {
        Axis::Down => ([columns, rows], [1, columns]),
        Axis::Across => ([rows, columns], [columns, 1]),
    };
    let line = |line| (0..len).map(|index| x.values[line * line_step + index * step]).collect();
    (0..count).map(line).collect()
}

fn assert_reductions<T: Tested>(
    device: &Device,
    [rows, columns]: [usize; 2],
    offset: usize,
    seed: u64,
) -> Result<()> {
    let x = Input::<T>::random(device, rows * columns, offset, seed)?;
    for axis in [Axis::Down, Axis::Across] {
        let (lines, matrix) = (lines(&x, rows, columns, axis), x.view().matrix(rows, columns)?);
        let sums = output(device, lines.len(), offset, |out| device.sum_axis(matrix, axis, out))?;
        for (line, sum) in lines.into_iter().zip(sums) {
            Exact::of(line).assert_near::<T::Sum>(sum, ROUNDINGS);
        }
    }
    if rows * columns > 0 { assert_extremes(device, &x, rows, columns) } else { Ok(()) }
}

/// A row for each warp that the device holds, and a few more, which get several warps each.
pub fn rows_past_a_whole_wave(device: &Device) -> Result<()> {
    let warps = 32 * device.info().multiprocessors as usize;
    assert_reductions::<f64>(device, [warps + 37, 515], 1, 4)
}

pub fn both_axes<T: Tested>(device: &Device) -> Result<()> {
    let run =
        |rows, columns, offset, seed| assert_reductions::<T>(device, [rows, columns], offset, seed);
    // Empty, one line, and shapes that split a row or a strip between blocks.
    for (rows, columns) in [(0, 5), (5, 0), (1, 700), (700, 1), (2, 17_000), (2500, 12)] {
        run(rows, columns, 0, 3)?;
    }
    let log_size = if device.is_simulator() { 12 } else { 17 };
    let sides = move |log: u32| (1..=1_usize << log, 1..=1_usize << (log_size - log));
    let inputs = ((0..=log_size).prop_flat_map(sides), any::<bool>(), offsets(), any::<u64>());
    check(device, inputs, |((rows, columns), is_round, offset, seed)| {
        run(rows, if is_round { columns.next_multiple_of(4) } else { columns }, offset, seed)
    });
    Ok(())
}

pub fn assert_extremes<T: Tested>(
    device: &Device,
    x: &Input<T>,
    rows: usize,
    columns: usize,
) -> Result<()> {
    let matrix = x.view().matrix(rows, columns)?;
    for (axis, sign) in
        [(Axis::Down, 1.0), (Axis::Down, -1.0), (Axis::Across, 1.0), (Axis::Across, -1.0)]
    {
        let lines = lines(x, rows, columns, axis);
        let places = output(device, lines.len(), 1, |out| {
            if sign > 0.0 {
                device.argmax_axis(matrix, axis, out)
            } else {
                device.argmin_axis(matrix, axis, out)
            }
        })?;
        let values = output(device, lines.len(), 1, |out| {
            if sign > 0.0 {
                device.max_axis(matrix, axis, out)
            } else {
                device.min_axis(matrix, axis, out)
            }
        })?;
        for (index, line) in lines.iter().enumerate() {
            let (place, value) = (first_best(line, sign), values[index]);
            assert_eq!(places[index], place as f64, "{axis:?} {rows}x{columns}, line {index}");
            assert!(value == line[place] || value.is_nan() && line[place].is_nan(), "{value}");
        }
    }
    Ok(())
}
