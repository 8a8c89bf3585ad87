//! Views of a buffer as a matrix.

use crate::{Buffer, DeviceCopy, Error, Result, View, ViewMut};

/// A borrowed row-major matrix, for reading.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub(crate) data: View<'a, T>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

/// An exclusively borrowed row-major matrix, for writing.
pub struct MatrixMut<'a, T> {
    pub(crate) data: ViewMut<'a, T>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

fn check_shape(len: usize, rows: usize, columns: usize) -> Result<()> {
    if rows.checked_mul(columns) == Some(len) {
        return Ok(());
    }
    Err(Error::Shape(format!("{len} elements are not a {rows}x{columns} matrix")))
}

impl<'a, T: DeviceCopy> View<'a, T> {
    /// The elements as a row-major matrix, which they must fill exactly.
    pub fn matrix(self, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        check_shape(self.len(), rows, columns).map(|()| Matrix { data: self, rows, columns })
    }
}

impl<'a, T: DeviceCopy> ViewMut<'a, T> {
    /// The elements as a row-major matrix, which they must fill exactly.
    pub fn matrix_mut(self, rows: usize, columns: usize) -> Result<MatrixMut<'a, T>> {
        check_shape(self.len(), rows, columns).map(|()| MatrixMut { data: self, rows, columns })
    }
}

impl<T: DeviceCopy> Buffer<T> {
    /// The elements as a row-major matrix, which they must fill exactly.
    pub fn matrix(&self, rows: usize, columns: usize) -> Result<Matrix<'_, T>> {
        self.view().matrix(rows, columns)
    }

    /// The elements as a row-major matrix for writing, which they must fill exactly.
    pub fn matrix_mut(&mut self, rows: usize, columns: usize) -> Result<MatrixMut<'_, T>> {
        self.view_mut().matrix_mut(rows, columns)
    }
}
