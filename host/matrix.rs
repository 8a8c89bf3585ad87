//! Views of a buffer as a matrix, or as a batch of matrices.

use crate::{Buffer, DeviceCopy, Error, Result, View, ViewMut};
use std::{fmt, ops::Range};

/// Where the elements of a batch of matrices lie in a buffer. Distances count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Matrices, rows and columns.
    pub(crate) shape: [usize; 3],
    /// The distance between neighbours along each. That of rows or that of columns is 1.
    pub(crate) strides: [usize; 3],
}

impl Layout {
    /// One matrix, row after row.
    pub fn row_major(rows: usize, columns: usize) -> Self {
        Self::row_major_with_pitch(rows, columns, columns)
    }

    /// One matrix, column after column.
    pub fn column_major(rows: usize, columns: usize) -> Self {
        Self::row_major(columns, rows).transposed()
    }

    /// One matrix whose rows start `pitch` apart: BLAS's leading dimension.
    pub fn row_major_with_pitch(rows: usize, columns: usize, pitch: usize) -> Self {
        Self { shape: [1, rows, columns], strides: [0, pitch, 1] }
    }

    /// One matrix whose columns start `pitch` apart.
    pub fn column_major_with_pitch(rows: usize, columns: usize, pitch: usize) -> Self {
        Self::row_major_with_pitch(columns, rows, pitch).transposed()
    }

    /// `count` such matrices that start `stride` apart.
    pub fn batched(mut self, count: usize, stride: usize) -> Self {
        (self.shape[0], self.strides[0]) = (count, stride);
        self
    }

    /// The same elements with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        self.shape.swap(1, 2);
        self.strides.swap(1, 2);
        self
    }

    /// The number of matrices, rows and columns.
    pub fn shape(&self) -> [usize; 3] {
        self.shape
    }

    /// The position of an element in the buffer.
    pub fn index(&self, matrix: usize, row: usize, column: usize) -> usize {
        matrix * self.strides[0] + row * self.strides[1] + column * self.strides[2]
    }

    /// The length that a buffer needs, or `usize::MAX` if none could have it.
    pub fn span(&self) -> usize {
        if self.shape.contains(&0) {
            return 0;
        }
        let reaches = self
            .shape
            .iter()
            .zip(self.strides)
            .map(|(size, stride)| (size - 1).saturating_mul(stride));
        reaches.fold(1, usize::saturating_add)
    }

    /// Whether this is one row-major matrix with no gaps.
    pub(crate) fn is_dense(&self) -> bool {
        let ([count, rows, columns], [_, row_stride, column_stride]) = (self.shape, self.strides);
        count == 1 && (rows <= 1 || row_stride == columns) && (columns <= 1 || column_stride == 1)
    }

    fn dense(len: usize, count: usize, rows: usize, columns: usize) -> Result<Self> {
        let layout = Self::row_major(rows, columns).batched(count, rows.saturating_mul(columns));
        if layout.span() == len {
            Ok(layout)
        } else {
            Err(Error::Shape(format!("{len} elements are not {layout}")))
        }
    }

    fn check_fits(&self, len: usize) -> Result<()> {
        let (span, strides) = (self.span(), self.strides);
        if span <= len {
            return Ok(());
        }
        Err(Error::Shape(format!(
            "{self} with strides {strides:?} needs {span} elements, but the view has {len}"
        )))
    }

    /// Each axis must step over all that the finer ones cover.
    fn check_distinct(&self) -> Result<()> {
        let mut axes = [0, 1, 2].map(|axis| (self.strides[axis], self.shape[axis]));
        axes.sort_unstable();
        let mut covered = 1;
        for (stride, size) in axes.into_iter().filter(|&(_, size)| size > 1 && self.span() > 0) {
            if stride < covered {
                return Err(Error::Shape(format!(
                    "{self} with strides {:?} overlaps itself, so it cannot be written",
                    self.strides
                )));
            }
            covered += (size - 1) * stride;
        }
        Ok(())
    }

    /// The offset and layout of a rectangle of each matrix.
    fn block(mut self, rows: Range<usize>, columns: Range<usize>) -> Result<(usize, Self)> {
        if [(&rows, 1), (&columns, 2)]
            .iter()
            .any(|&(range, axis)| range.start > range.end || range.end > self.shape[axis])
        {
            return Err(Error::Shape(format!(
                "rows {rows:?} and columns {columns:?} are not inside {self}"
            )));
        }
        (self.shape[1], self.shape[2]) = (rows.len(), columns.len());
        Ok((if self.span() == 0 { 0 } else { self.index(0, rows.start, columns.start) }, self))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape {
            [1, rows, columns] => write!(f, "a {rows}x{columns} matrix"),
            [count, rows, columns] => write!(f, "a batch of {count} {rows}x{columns} matrices"),
        }
    }
}

/// A borrowed matrix or batch of matrices, for reading.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub(crate) data: View<'a, T>,
    pub(crate) layout: Layout,
}

/// An exclusively borrowed matrix or batch of matrices, for writing.
pub struct MatrixMut<'a, T> {
    pub(crate) data: ViewMut<'a, T>,
    pub(crate) layout: Layout,
}

impl<'a, T: DeviceCopy> Matrix<'a, T> {
    /// Views `data` through `layout`, which must fit inside it.
    pub fn new(data: impl Into<View<'a, T>>, layout: Layout) -> Result<Self> {
        let data = data.into();
        layout.check_fits(data.len()).map(|()| Self { data, layout })
    }

    /// The shape and strides.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The transpose of each matrix. Nothing is copied.
    pub fn transposed(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// A rectangle of each matrix.
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        let (offset, layout) = self.layout.block(rows, columns)?;
        Ok(Self { data: self.data.slice(offset..), layout })
    }
}

impl<'a, T: DeviceCopy> MatrixMut<'a, T> {
    /// Views `data` through `layout`, which must fit inside it and name no element twice.
    pub fn new(data: impl Into<ViewMut<'a, T>>, layout: Layout) -> Result<Self> {
        let data = data.into();
        layout.check_fits(data.len())?;
        layout.check_distinct().map(|()| Self { data, layout })
    }

    /// The shape and strides.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The transpose of each matrix. Nothing is copied.
    pub fn transposed(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// A rectangle of each matrix.
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        let (offset, layout) = self.layout.block(rows, columns)?;
        Ok(Self { data: self.data.slice_mut(offset..), layout })
    }
}

impl<'a, T: DeviceCopy> View<'a, T> {
    /// The elements as a row-major matrix, which they must fill exactly.
    pub fn matrix(self, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        self.matrices(1, rows, columns)
    }

    /// The elements as `count` row-major matrices, which they must fill exactly.
    pub fn matrices(self, count: usize, rows: usize, columns: usize) -> Result<Matrix<'a, T>> {
        Ok(Matrix { layout: Layout::dense(self.len(), count, rows, columns)?, data: self })
    }
}

impl<'a, T: DeviceCopy> ViewMut<'a, T> {
    /// The elements as a row-major matrix, which they must fill exactly.
    pub fn matrix_mut(self, rows: usize, columns: usize) -> Result<MatrixMut<'a, T>> {
        self.matrices_mut(1, rows, columns)
    }

    /// The elements as `count` row-major matrices, which they must fill exactly.
    pub fn matrices_mut(
        self,
        count: usize,
        rows: usize,
        columns: usize,
    ) -> Result<MatrixMut<'a, T>> {
        Ok(MatrixMut { layout: Layout::dense(self.len(), count, rows, columns)?, data: self })
    }
}

impl<T: DeviceCopy> Buffer<T> {
    /// See [`View::matrix`].
    pub fn matrix(&self, rows: usize, columns: usize) -> Result<Matrix<'_, T>> {
        self.view().matrix(rows, columns)
    }

    /// See [`View::matrices`].
    pub fn matrices(&self, count: usize, rows: usize, columns: usize) -> Result<Matrix<'_, T>> {
        self.view().matrices(count, rows, columns)
    }

    /// See [`ViewMut::matrix_mut`].
    pub fn matrix_mut(&mut self, rows: usize, columns: usize) -> Result<MatrixMut<'_, T>> {
        self.view_mut().matrix_mut(rows, columns)
    }

    /// See [`ViewMut::matrices_mut`].
    pub fn matrices_mut(
        &mut self,
        count: usize,
        rows: usize,
        columns: usize,
    ) -> Result<MatrixMut<'_, T>> {
        self.view_mut().matrices_mut(count, rows, columns)
    }
}
