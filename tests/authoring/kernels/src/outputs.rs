//! Kernels that add to every element they own, so that a shared or missed element shows.

use warpsmith_std::prelude::*;

pub fn label(row: usize, column: usize) -> u32 {
    (1 + row * 1000 + column) as u32
}

#[kernel]
pub fn visit(out: &mut Out<u32>) {
    out.iter_mut().for_each(|(index, value)| *value += label(0, index));
}

#[kernel]
pub fn visit_2d(out: &mut Out2d<u32>) {
    out.iter_mut().for_each(|(row, column, value)| *value += label(row, column));
}

#[kernel(instances(<1, 4>, <3, 2>))]
pub fn visit_tiles<const ROWS: usize, const COLUMNS: usize>(out: &mut Tiles<u32, ROWS, COLUMNS>) {
    for mut tile in out.iter_mut() {
        let mut values = [[0; COLUMNS]; ROWS];
        for (row, values) in values.iter_mut().enumerate() {
            for (column, value) in values.iter_mut().enumerate() {
                let label = label(tile.row() + row, tile.column() + column);
                *value = tile.get_mut(row, column).map_or(0, |old| *old + label);
            }
        }
        tile.store(values);
    }
}
