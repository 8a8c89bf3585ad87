//! `warpsmith reduce` and `norm`, of a whole array or along one axis.

use crate::{dtype::Scalar, input::Array, output::Output, progress};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use warpsmith::{Axis, Buffer, Device, Matrix, Options, View};

/// Reduce an array to one value, or along one axis.
#[derive(Args)]
pub struct Reduce {
    /// What to compute. Indices count in C order, and ties go to the first.
    #[arg(long)]
    op: Op,
    #[command(flatten)]
    operand: Operand,
}

/// Compute the Euclidean norm of an array, or along one axis.
#[derive(Args)]
pub struct Norm {
    #[command(flatten)]
    operand: Operand,
}

#[derive(Clone, Copy, ValueEnum)]
enum Op {
    Sum,
    Min,
    Max,
    Argmin,
    Argmax,
}

#[derive(Args)]
struct Operand {
    /// FILE or FILE:NAME.
    a: PathBuf,
    /// Reduce along this axis only. As in NumPy, -1 is the last.
    #[arg(long, allow_negative_numbers = true)]
    axis: Option<isize>,
    /// Write a .npy file instead of printing the result.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// An array arranged so that its reduction is one of a vector, or along one axis of a matrix.
struct Problem {
    array: Array,
    /// How many elements go into each result.
    len: usize,
    axis: Option<Axis>,
    result_shape: Vec<usize>,
    output: Output,
}

impl Reduce {
    pub fn run(self, options: Options) -> Result<()> {
        let problem = self.operand.open(matches!(self.op, Op::Argmin | Op::Argmax))?;
        let (array, defined) = (&problem.array, problem.len > 0 || matches!(self.op, Op::Sum));
        ensure!(defined, "{}: an empty array has no minimum or maximum", array.name);
        let device = &Device::open(options)?;
        with_type!(array.dtype, T => match self.op {
            Op::Sum => problem.solve::<T, _>(
                device,
                |x| device.sum(x),
                |x, axis, out| device.sum_axis(x, axis, out),
            ),
            Op::Min => problem.solve::<T, _>(
                device,
                |x| device.min(x),
                |x, axis, out| device.min_axis(x, axis, out),
            ),
            Op::Max => problem.solve::<T, _>(
                device,
                |x| device.max(x),
                |x, axis, out| device.max_axis(x, axis, out),
            ),
            Op::Argmin => problem.locate::<T>(
                device,
                |x| device.argmin(x),
                |x, axis, out| device.argmin_axis(x, axis, out),
            ),
            Op::Argmax => problem.locate::<T>(
                device,
                |x| device.argmax(x),
                |x, axis, out| device.argmax_axis(x, axis, out),
            ),
        })
    }
}

impl Norm {
    pub fn run(self, options: Options) -> Result<()> {
        let problem = self.operand.open(false)?;
        let device = &Device::open(options)?;
        with_float!(problem.array.dtype, T => problem.solve::<T, _>(
            device,
            |x| device.norm(x),
            |x, axis, out| device.norm_axis(x, axis, out),
        ))
    }
}

impl Operand {
    fn open(&self, order_matters: bool) -> Result<Problem> {
        let mut array = Array::open(&self.a)?;
        let mut result_shape = array.shape();
        let (len, axis) = match self.axis {
            None => {
                if !order_matters {
                    array.use_stored_order();
                }
                result_shape.clear();
                (array.len(), None)
            }
            Some(asked) => {
                let rank = result_shape.len();
                let axis =
                    if asked < 0 { rank.checked_add_signed(asked) } else { Some(asked as _) };
                let axis = (axis.filter(|&axis| axis < rank))
                    .with_context(|| format!("there is no axis {asked}: {array}"))?;
                // Put it first if that spares reordering the file, and otherwise last.
                array.move_axis(axis, 0);
                let first = array.is_in_order();
                if !first {
                    array.move_axis(0, rank - 1);
                }
                (result_shape.remove(axis), Some(if first { Axis::Down } else { Axis::Across }))
            }
        };
        Ok(Problem {
            array,
            len,
            axis,
            result_shape,
            output: Output::open(self.output.as_deref())?,
        })
    }
}

impl Problem {
    fn solve<T: Scalar, R: Scalar>(
        self,
        device: &Device,
        whole: impl FnOnce(View<T>) -> warpsmith::Result<R>,
        along: impl FnOnce(Matrix<T>, Axis, &mut Buffer<R>) -> warpsmith::Result<()>,
    ) -> Result<()> {
        self.solve_as::<T, R, R>(device, whole, along)
    }

    /// Indices are `i64` in the output, as NumPy's are.
    fn locate<T: Scalar>(
        self,
        device: &Device,
        whole: impl FnOnce(View<T>) -> warpsmith::Result<usize>,
        along: impl FnOnce(Matrix<T>, Axis, &mut Buffer<u64>) -> warpsmith::Result<()>,
    ) -> Result<()> {
        self.solve_as::<T, u64, i64>(device, |x| whole(x).map(|index| index as u64), along)
    }

    /// Computes results of type `R`, and writes their bits as `W`.
    fn solve_as<T: Scalar, R: Scalar, W: Scalar>(
        self,
        device: &Device,
        whole: impl FnOnce(View<T>) -> warpsmith::Result<R>,
        along: impl FnOnce(Matrix<T>, Axis, &mut Buffer<R>) -> warpsmith::Result<()>,
    ) -> Result<()> {
        let x = self.array.upload::<T>(device)?;
        let Some(axis) = self.axis else {
            let result = progress::during("reducing", || whole(x.view()))?;
            return self.output.scalar::<W>(bytemuck::cast(result));
        };
        let count = self.result_shape.iter().product();
        let matrix = match axis {
            Axis::Down => x.matrix(self.len, count)?,
            Axis::Across => x.matrix(count, self.len)?,
        };
        let mut results = device.alloc(count)?;
        progress::queued(device, "reducing", || along(matrix, axis, &mut results))?;
        self.output.mapped::<R, W>(device, &self.result_shape, &results, bytemuck::cast)
    }
}
