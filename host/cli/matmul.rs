//! `warpsmith matmul`, with `numpy.matmul`'s rules for shapes.

use crate::{
    dtype::{Dtype, Scalar},
    input::{Array, Shape, element_count},
    output::Output,
    progress,
};
use anyhow::{Context, Result, ensure};
use clap::{Args, builder::PossibleValuesParser, builder::TypedValueParser};
use half::{bf16, f16};
use std::path::{Path, PathBuf};
use warpsmith::{Buffer, Device, Gemm, MatmulInput, MatmulOutput, Matrix, Options, Precision};

/// `f64` holds every integer below this.
const EXACT_LIMIT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Multiply two matrices, or two stacks of matrices.
#[derive(Args)]
pub struct Matmul {
    /// FILE or FILE:NAME, of shape (M, K) or (BATCH, M, K).
    a: PathBuf,
    /// An array of shape (K, N) or (BATCH, K, N).
    b: PathBuf,
    /// The .npy file to write.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How f32 is multiplied: `fast` trades range for speed, and `plain` uses no tensor cores.
    #[arg(long, default_value = "default", value_parser = precisions())]
    precision: Precision,
    /// Transpose each matrix of A first.
    #[arg(long)]
    transpose_a: bool,
    /// Transpose each matrix of B first.
    #[arg(long)]
    transpose_b: bool,
    /// Write the product of f16 matrices as f32, as that of bf16 matrices always is.
    #[arg(long)]
    wide: bool,
    /// Print the kernel and tiling that were chosen on stderr.
    #[arg(long)]
    plan: bool,
}

fn precisions() -> impl TypedValueParser<Value = Precision> {
    PossibleValuesParser::new(["default", "fast", "plain"])
        .try_map(|name| name.parse::<Precision>())
}

/// A stack of matrices.
struct Operand {
    array: Array,
    /// The shape of the stack.
    batch: Vec<usize>,
    rows: usize,
    columns: usize,
    /// Whether the matrices are uploaded column by column.
    by_columns: bool,
    /// A vector counts as a matrix of one row or column, which the product then lacks.
    is_vector: bool,
    description: String,
}

/// Operands whose shapes fit, and the device that multiplies them.
struct Job {
    device: Device,
    a: Operand,
    b: Operand,
    /// The number of products.
    count: usize,
    /// The shape of the result.
    shape: Vec<usize>,
    settings: Matmul,
}

impl Matmul {
    pub fn run(self, options: Options) -> Result<()> {
        let mut a = Operand::open(&self.a, self.transpose_a, 0)?;
        let mut b = Operand::open(&self.b, self.transpose_b, 1)?;
        let both = format!("{} and {}", a.description, b.description);
        let (columns, rows) = (a.columns, b.rows);
        ensure!(columns == rows, "cannot multiply {columns} columns by {rows} rows: {both}");
        let mut shape = broadcast(&a.batch, &b.batch).with_context(|| {
            format!("cannot pair stacks of {} and {}: {both}", Shape(&a.batch), Shape(&b.batch))
        })?;
        let count = element_count(&shape, 1)?;
        a.repeat_to(&shape)?;
        b.repeat_to(&shape)?;
        shape.extend((!a.is_vector).then_some(a.rows));
        shape.extend((!b.is_vector).then_some(b.columns));
        element_count(&shape, 1)?;

        let output = Output::open(Some(&self.output))?;
        let (left, right) = (a.array.dtype, b.array.dtype);
        let job = Job { device: Device::open(options)?, a, b, count, shape, settings: self };
        match left.promote(right) {
            dtype if !left.is_float() && !right.is_float() => job.integers(dtype, output),
            Dtype::F16 if !job.settings.wide => job.floats::<f16, f16>(output),
            Dtype::F16 => job.floats::<f16, f32>(output),
            Dtype::Bf16 => job.floats::<bf16, f32>(output),
            Dtype::F32 => job.floats::<f32, f32>(output),
            _ => job.floats::<f64, f64>(output),
        }
    }
}

impl Job {
    fn floats<T: Scalar + MatmulInput, O: Scalar + MatmulOutput<T>>(
        &self,
        output: Output,
    ) -> Result<()> {
        let (x, y) = self.upload::<T>()?;
        output.buffer::<O>(&self.device, &self.shape, &self.multiply(&x, &y)?)
    }

    /// Integers are exact in `f64` while no partial sum, in any order, can reach the limit.
    fn integers(&self, promoted: Dtype, output: Output) -> Result<()> {
        let (device, (x, y)) = (&self.device, self.upload::<f64>()?);
        if largest(device, &x)? * largest(device, &y)? * self.a.columns as f64 >= EXACT_LIMIT {
            let (x, y) = (magnitudes(device, &x)?, magnitudes(device, &y)?);
            let bound = largest(device, &self.multiply(&x, &y)?)?;
            ensure!(
                bound < EXACT_LIMIT,
                "the integer product of {} and {} cannot be made exact: its sums reach \
                 {bound:.1e}, and the limit is 2^53; save one as f64 to accept rounding",
                self.a.array.name,
                self.b.array.name
            );
        }
        let product: Buffer<f64> = self.multiply(&x, &y)?;
        match promoted.kind() {
            'u' => output.mapped(device, &self.shape, &product, |value| value as u64),
            'f' => output.buffer(device, &self.shape, &product),
            _ => output.mapped(device, &self.shape, &product, |value| value as i64),
        }
    }

    fn upload<T: Scalar>(&self) -> Result<(Buffer<T>, Buffer<T>)> {
        Ok((self.a.array.upload(&self.device)?, self.b.array.upload(&self.device)?))
    }

    fn multiply<T: Scalar + MatmulInput, O: Scalar + MatmulOutput<T>>(
        &self,
        x: &Buffer<T>,
        y: &Buffer<T>,
    ) -> Result<Buffer<O>> {
        let Self { device, a, b, settings, .. } = self;
        let mut product = device.alloc(self.shape.iter().product())?;
        let (x, y) = (a.matrices(x)?, b.matrices(y)?);
        let z = product.matrices_mut(self.count, a.rows, b.columns)?;
        let gemm = || Gemm::new().precision(settings.precision);
        if settings.plan {
            eprintln!("{}", device.plan(x, y, &z, gemm())?);
        }
        progress::queued(device, "multiplying", || device.gemm(x, y, z, gemm()))?;
        Ok(product)
    }
}

impl Operand {
    /// A vector gets an axis of length 1 at `vector_axis`.
    fn open(argument: &Path, transpose: bool, vector_axis: usize) -> Result<Self> {
        let mut array = Array::open(argument)?;
        let description = format!("{array}{}", if transpose { " before transposing" } else { "" });
        let rank = array.shape().len();
        ensure!(rank > 0, "{} is a scalar, not a matrix", array.name);
        if rank == 1 {
            array.insert_axis(vector_axis, 1);
        }
        let row_axis = rank.saturating_sub(2);
        let swap = |array: &mut Array| array.move_axis(row_axis, row_axis + 1);
        if transpose && rank > 1 {
            swap(&mut array);
        }
        let mut batch = array.shape();
        let sides = batch.split_off(row_axis);
        // The kernels read either layout, which spares reordering the file.
        let by_columns = !array.is_in_order();
        if by_columns {
            swap(&mut array);
        }
        let (rows, columns, is_vector) = (sides[0], sides[1], rank == 1);
        Ok(Self { array, batch, rows, columns, by_columns, is_vector, description })
    }

    /// Broadcasts the stack to this shape. A single matrix is left for the kernel to repeat.
    fn repeat_to(&mut self, batch: &[usize]) -> Result<()> {
        if self.batch.iter().any(|&len| len != 1) {
            element_count(&[batch, &[self.rows, self.columns]].concat(), 1)?;
            (self.batch.len()..batch.len()).for_each(|_| self.array.insert_axis(0, 1));
            batch.iter().enumerate().for_each(|(axis, &len)| self.array.stretch_axis(axis, len));
            self.batch = batch.to_vec();
        }
        Ok(())
    }

    fn matrices<'a, T: Scalar>(&self, data: &'a Buffer<T>) -> Result<Matrix<'a, T>> {
        let count = self.batch.iter().product();
        Ok(match self.by_columns {
            true => data.matrices(count, self.columns, self.rows)?.transposed(),
            false => data.matrices(count, self.rows, self.columns)?,
        })
    }
}

/// The shape to which NumPy broadcasts both, if there is one.
fn broadcast(left: &[usize], right: &[usize]) -> Option<Vec<usize>> {
    let from_end = |shape: &[usize], back| shape.len().checked_sub(back).map_or(1, |at| shape[at]);
    let join = |back| match (from_end(left, back), from_end(right, back)) {
        (1, len) | (len, 1) => Some(len),
        (left, right) => (left == right).then_some(left),
    };
    (1..=left.len().max(right.len())).rev().map(join).collect()
}

fn largest(device: &Device, values: &Buffer<f64>) -> Result<f64> {
    Ok(if values.is_empty() { 0.0 } else { device.max(values)?.max(-device.min(values)?) })
}

fn magnitudes(device: &Device, values: &Buffer<f64>) -> Result<Buffer<f64>> {
    let magnitudes: Vec<_> = device.download(values)?.into_iter().map(f64::abs).collect();
    Ok(device.upload(&magnitudes)?)
}
