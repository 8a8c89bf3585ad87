//! Two-dimensional outputs, divided among the threads by element or by tile.

use crate::{
    DeviceCopy, Fingerprint, leaf, memory,
    param::{ByMut, Param, Plane, array_param},
    thread, unroll,
};
use core::{marker::PhantomData, panic::Location};

/// A row-major output in which each thread owns its own tiles of `ROWS` by `COLUMNS` elements.
///
/// Tiles are dealt out as [`Out2d`] deals out elements, so a launch needs a thread for each tile.
pub struct Tiles<T, const ROWS: usize, const COLUMNS: usize>(Plane<T>);

/// One thread's tile. At the edges of the output, part of it may be missing.
pub struct Tile<'a, T, const ROWS: usize, const COLUMNS: usize> {
    plane: Plane<T>,
    row: usize,
    column: usize,
    borrow: PhantomData<&'a mut T>,
}

impl<T: DeviceCopy, const ROWS: usize, const COLUMNS: usize> Tiles<T, ROWS, COLUMNS> {
    /// The rows of the whole output.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The columns of the whole output.
    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.0.columns
    }

    /// The calling thread's first tile, if the output reaches that far.
    #[inline(always)]
    pub fn tile(&mut self) -> Option<Tile<'_, T, ROWS, COLUMNS>> {
        self.iter_mut().next()
    }

    /// All of the calling thread's tiles.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = Tile<'_, T, ROWS, COLUMNS>> {
        const { assert!(ROWS > 0 && COLUMNS > 0, "a tile cannot be empty") };
        let plane = self.0;
        let positions = own_positions(plane.rows.div_ceil(ROWS), plane.columns.div_ceil(COLUMNS));
        positions.map(move |(row, column)| Tile {
            plane,
            row: row * ROWS,
            column: column * COLUMNS,
            borrow: PhantomData,
        })
    }
}

impl<T: DeviceCopy, const ROWS: usize, const COLUMNS: usize> Tile<'_, T, ROWS, COLUMNS> {
    /// The tile's first row in the whole output.
    #[inline(always)]
    pub fn row(&self) -> usize {
        self.row
    }

    /// The tile's first column in the whole output.
    #[inline(always)]
    pub fn column(&self) -> usize {
        self.column
    }

    /// The element at this position in the tile, unless it is beyond the output's edge.
    ///
    /// Panics if the position is outside the tile.
    #[inline(always)]
    #[track_caller]
    pub fn get_mut(&mut self, row: usize, column: usize) -> Option<&mut T> {
        memory::check_index(row, ROWS);
        memory::check_index(column, COLUMNS);
        if row >= self.plane.rows - self.row || column >= self.plane.columns - self.column {
            return None;
        }
        // SAFETY: inside both the output and this tile, which is borrowed for as long.
        Some(unsafe {
            element(self.plane, self.row + row, self.column + column, Location::caller())
        })
    }

    /// Writes the whole tile, leaving out what is beyond the output's edge.
    #[inline(always)]
    #[track_caller]
    pub fn store(&mut self, values: [[T; COLUMNS]; ROWS]) {
        unroll!(for row in 0..ROWS {
            unroll!(for column in 0..COLUMNS {
                if let Some(element) = self.get_mut(row, column) {
                    *element = values[row][column];
                }
            });
        });
    }
}

/// A row-major output in which each thread owns its own elements, and can read and write them.
///
/// The thread at `(x, y)` in the grid owns row `y`, column `x`. If the grid is smaller than the
/// output, it repeats in both directions. A third dimension of the launch extends the second.
pub struct Out2d<T>(Plane<T>);

impl<T: DeviceCopy> Out2d<T> {
    /// The rows of the whole output.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The columns of the whole output.
    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.0.columns
    }

    /// The calling thread's first element after its row and column, if the output reaches that far.
    #[inline(always)]
    #[track_caller]
    pub fn element(&mut self) -> Option<(usize, usize, &mut T)> {
        self.iter_mut().next()
    }

    /// All of the calling thread's elements, each after its row and column.
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, usize, &mut T)> {
        let (plane, caller) = (self.0, Location::caller());
        own_positions(plane.rows, plane.columns)
            // SAFETY: in range, owned by this thread alone, and yielded once per borrow of `self`.
            .map(move |(row, column)| (row, column, unsafe { element(plane, row, column, caller) }))
    }
}

/// The calling thread's share of a rectangle's positions. No two threads have one in common.
#[inline(always)]
fn own_positions(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    let (index, block) = (thread::thread_idx(), thread::block_idx());
    let (size, grid) = (thread::block_dim(), thread::grid_dim());
    let first_column = block.x as usize * size.x as usize + index.x as usize;
    let height = (size.y * size.z) as usize;
    let first_row =
        (block.y + grid.y * block.z) as usize * height + (index.y + size.y * index.z) as usize;
    let (mut row, mut column) = (first_row, first_column);
    core::iter::from_fn(move || {
        let position = (row, column);
        (row < rows && column < columns).then(|| {
            column = column.saturating_add(grid.x as usize * size.x as usize);
            if column >= columns {
                row = row.saturating_add((grid.y * grid.z) as usize * height);
                column = first_column;
            }
            position
        })
    })
}

/// # Safety
/// The position is inside `plane`, and nothing else uses that element during `'a`.
#[inline(always)]
unsafe fn element<'a, T>(
    plane: Plane<T>,
    row: usize,
    column: usize,
    caller: &'static Location<'static>,
) -> &'a mut T {
    // SAFETY: passed on to the caller.
    unsafe {
        let element = plane.start.add(row * plane.columns + column);
        leaf::memory::note_exclusive(element, caller);
        &mut *element
    }
}

array_param!(DeviceCopy, Out2d<T>, Plane<T>);

// SAFETY: the raw form is a pointer and counts, and the hash covers what they lead to.
unsafe impl<T: DeviceCopy, const ROWS: usize, const COLUMNS: usize> Param
    for Tiles<T, ROWS, COLUMNS>
{
    type Raw = Plane<T>;
    const LAYOUT: Fingerprint = Out2d::<T>::LAYOUT.with_number(ROWS).with_number(COLUMNS);
}

impl<T: DeviceCopy> ByMut for Out2d<T> {
    #[inline(always)]
    unsafe fn own(raw: Plane<T>) -> Self {
        Self(raw)
    }
}

impl<T: DeviceCopy, const ROWS: usize, const COLUMNS: usize> ByMut for Tiles<T, ROWS, COLUMNS> {
    #[inline(always)]
    unsafe fn own(raw: Plane<T>) -> Self {
        Self(raw)
    }
}
