//! A checked product with its types erased, as planner and kernels see it.

use super::Gemm;
use crate::{DeviceCopy, Error, Layout, Matrix, MatrixMut, Result};
use warpsmith_kernels::matmul::{Input, Operand, Output};
use warpsmith_std::memory::PACK_BYTES;

/// Kernels count in `u32`, and TMA in `i32`, with three planes to a matrix and a tile to spare.
const MAX_SIDE: usize = (1 << 31) - 1024;
const MAX_BATCHES: usize = 1 << 29;
/// Panels are not made smaller than this, for they would repeat too much of the copying.
const MIN_PANEL: u32 = 512;

#[derive(Clone, Copy)]
pub struct Problem {
    pub a: Operand,
    pub b: Operand,
    pub output: Output,
    pub depth: u32,
    pub batches: u32,
    pub input_bytes: usize,
    pub sum_bytes: usize,
}

impl Problem {
    pub fn new<T: Input, O: DeviceCopy>(
        a: &Matrix<'_, T>,
        b: &Matrix<'_, T>,
        c: &MatrixMut<'_, O>,
        options: &Gemm<'_, T::Sum>,
    ) -> Result<Self> {
        let [batches, rows, columns] = c.layout.shape;
        let depth = check_shapes(&a.layout, &b.layout, &c.layout)?;
        if let Some(bias) = options.bias.filter(|bias| bias.len() != columns) {
            return Err(Error::Shape(format!(
                "a bias of {} elements does not suit {columns} columns",
                bias.len()
            )));
        }
        let output = Output {
            start: c.data.view().as_ptr().cast_mut().cast(),
            strides: c.layout.strides,
            bias: options.bias.map_or(std::ptr::null(), |bias| bias.as_ptr().cast()),
            alpha: options.alpha,
            beta: options.beta,
            size: [rows as u32, columns as u32],
            origin: [0, 0],
            activation: options.activation,
            narrow: size_of::<O>() < size_of::<T::Sum>(),
            transposed: false,
            partial: false,
            mapped: false,
        };
        let problem = Self {
            a: operand(a.data.as_ptr(), a.layout),
            b: operand(b.data.as_ptr(), b.layout.transposed()),
            output,
            depth: if options.alpha == 0.0 { 0 } else { depth as u32 },
            batches: batches as u32,
            input_bytes: size_of::<T>(),
            sum_bytes: size_of::<T::Sum>(),
        };
        // Kernels store along rows.
        Ok(if output.strides[2] == 1 { problem } else { problem.transposed() })
    }

    pub fn is_empty(&self) -> bool {
        self.batches == 0 || self.output.size.contains(&0)
    }

    /// The same product as `C' = B' * A'`.
    pub fn transposed(mut self) -> Self {
        std::mem::swap(&mut self.a, &mut self.b);
        self.output.strides.swap(1, 2);
        self.output.size.swap(0, 1);
        self.output.transposed ^= true;
        self
    }

    pub fn output_bytes(&self) -> usize {
        if self.output.narrow { self.input_bytes } else { self.sum_bytes }
    }

    /// The number of distinct matrices in an operand.
    pub fn matrices(&self, operand: &Operand) -> u32 {
        if operand.batch_stride == 0 { 1 } else { self.batches }
    }

    /// Whether TMA can read an operand where it is.
    pub fn is_aligned(&self, operand: &Operand) -> bool {
        let [inner, _] = operand.axes([operand.lines, self.depth]);
        let bits =
            operand.start.addr() | ((operand.pitch | operand.batch_stride) * self.input_bytes);
        bits.is_multiple_of(PACK_BYTES) && operand.pitch >= inner as usize
    }

    /// Whether TMA can write the output. It writes whole packs, even at the end of a row.
    pub fn is_output_aligned(&self) -> bool {
        let Output { start, strides: [matrix, row, column], size, beta, .. } = self.output;
        let used =
            |stride: usize, count: u32| if count > 1 { stride * self.output_bytes() } else { 0 };
        beta == 0.0
            && column == 1
            && (start.addr()
                | used(size[1] as usize, 2)
                | used(matrix, self.batches)
                | used(row, size[0]))
            .is_multiple_of(PACK_BYTES)
    }

    /// Two panels that make up the problem, if it is large enough to divide.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let (mut first, mut second) = (*self, *self);
        let skip =
            |start: *const u8, elements: usize, bytes: usize| start.wrapping_add(elements * bytes);
        if self.batches > 1 {
            let half = self.batches / 2;
            (first.batches, second.batches) = (half, self.batches - half);
            for operand in [&mut second.a, &mut second.b] {
                operand.start =
                    skip(operand.start, half as usize * operand.batch_stride, self.input_bytes);
            }
            second.output.start = skip(
                self.output.start,
                half as usize * self.output.strides[0],
                self.output_bytes(),
            )
            .cast_mut();
            return Some([first, second]);
        }
        let axis = usize::from(self.b.lines > self.a.lines);
        let half = Some((self.output.size[axis] / 2).next_multiple_of(256))
            .filter(|&half| half >= MIN_PANEL)?;
        first.output.size[axis] = half;
        second.output.size[axis] -= half;
        for panel in [&mut first, &mut second] {
            [panel.a.lines, panel.b.lines] = panel.output.size;
        }
        let operand = if axis == 0 { &mut second.a } else { &mut second.b };
        operand.start = skip(
            operand.start,
            half as usize * operand.axes([1, operand.pitch])[0],
            self.input_bytes,
        );
        let output = &mut second.output;
        output.start =
            skip(output.start, half as usize * output.strides[1 + axis], self.output_bytes())
                .cast_mut();
        let users_axis = axis ^ usize::from(output.transposed);
        output.origin[users_axis] += half;
        if users_axis == 1 && !output.bias.is_null() {
            output.bias = skip(output.bias, half as usize, self.sum_bytes);
        }
        Some([first, second])
    }
}

/// K, if the three shapes fit each other and the limits.
fn check_shapes(a: &Layout, b: &Layout, c: &Layout) -> Result<usize> {
    let ([a_count, a_rows, depth], [b_count, b_rows, b_columns], [count, rows, columns]) =
        (a.shape, b.shape, c.shape);
    let reason = if depth != b_rows {
        format!("the first has {depth} columns but the second has {b_rows} rows")
    } else if [rows, columns] != [a_rows, b_columns] {
        format!("the product is {a_rows}x{b_columns}")
    } else if [a_count, b_count].iter().any(|&own| own != 1 && own != count) {
        format!("each factor must have 1 or {count} matrices")
    } else if rows.max(columns).max(depth) > MAX_SIDE || count > MAX_BATCHES {
        format!("the limits are {MAX_SIDE} for a side and {MAX_BATCHES} for a batch")
    } else {
        return Ok(depth);
    };
    Err(Error::Shape(format!("cannot multiply {a} by {b} into {c}: {reason}")))
}

/// `layout` has a row for each line and a column for each k.
fn operand<T>(start: *const T, layout: Layout) -> Operand {
    let ([count, lines, depth], [batch_stride, line_stride, k_stride]) =
        (layout.shape, layout.strides);
    let k_major = k_stride == 1 && !(line_stride == 1 && lines > depth);
    let (inner, outer, stride) =
        if k_major { (depth, lines, line_stride) } else { (lines, depth, k_stride) };
    Operand {
        start: start.cast(),
        lines: lines as u32,
        k_major: k_major.into(),
        // A stride that is never taken may as well be an aligned one.
        pitch: if outer > 1 && inner > 0 { stride } else { inner.next_multiple_of(PACK_BYTES) },
        batch_stride: if count > 1 && layout.span() > 0 { batch_stride } else { 0 },
    }
}
