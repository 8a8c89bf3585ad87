//! A random product with its reference, checked element by element and around its edges.

use rand::prelude::*;
use rayon::prelude::*;
use warpsmith::{
    Activation, Buffer, Device, Gemm, Layout, MatmulInput, MatmulOutput, Matrix, MatrixMut, Number,
    Plan, Precision, Result, bf16, f16,
};

pub trait Value: Number<Wide = f64> {
    /// Half the distance from 1 to the next value.
    const ROUNDING: f64;
}

impl Value for f16 {
    const ROUNDING: f64 = 1.0 / 2048.0;
}
impl Value for bf16 {
    const ROUNDING: f64 = 1.0 / 256.0;
}
impl Value for f32 {
    const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
}
impl Value for f64 {
    const ROUNDING: f64 = f64::EPSILON / 2.0;
}

pub type Sum<T> = <T as warpsmith::MatmulTypes>::Sum;

/// A layout inside a buffer that has `offset` elements before it and some after.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub layout: Layout,
    pub offset: usize,
}

impl Placement {
    pub fn dense(count: usize, rows: usize, columns: usize) -> Self {
        Self { layout: Layout::row_major(rows, columns).batched(count, rows * columns), offset: 0 }
    }

    /// Either order, and either all aligned to 16 bytes or with any padding.
    pub fn random(random: &mut StdRng, [count, rows, columns]: [usize; 3], aligned: bool) -> Self {
        let by_rows = random.random();
        let mut pad = |size: usize| match aligned {
            true => size.next_multiple_of(8) + 8 * random.random_range(0..2),
            false => size + random.random_range(0..4),
        };
        let layout = match by_rows {
            true => Layout::row_major_with_pitch(rows, columns, pad(columns)),
            false => Layout::column_major_with_pitch(rows, columns, pad(rows)),
        };
        Self { layout: layout.batched(count, pad(layout.span())), offset: pad(0) }
    }

    pub fn positions(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        let [count, rows, columns] = self.layout.shape();
        (0..count * rows * columns)
            .map(move |index| [index / columns / rows, index / columns % rows, index % columns])
    }

    fn index(&self, [matrix, row, column]: [usize; 3]) -> usize {
        self.offset + self.layout.index(matrix % self.layout.shape()[0], row, column)
    }

    /// The elements of `data`, row after row.
    fn gather<T: Value>(&self, data: &[T]) -> Vec<f64> {
        self.positions().map(|position| data[self.index(position)].to_wide()).collect()
    }

    fn row<'a>(&self, gathered: &'a [f64], matrix: usize, row: usize) -> &'a [f64] {
        let [count, rows, columns] = self.layout.shape();
        &gathered[(matrix % count * rows + row) * columns..][..columns]
    }

    /// The buffer's contents, with `gap` wherever the layout has no element.
    fn fill<T: Value>(&self, gap: f64, mut element: impl FnMut() -> f64) -> Vec<T> {
        let mut data = vec![T::from_wide(gap); self.offset + self.layout.span() + 64];
        self.positions().for_each(|position| data[self.index(position)] = T::from_wide(element()));
        data
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub a: Placement,
    pub b: Placement,
    pub c: Placement,
    pub alpha: f64,
    pub beta: f64,
    pub has_bias: bool,
    pub activation: Activation,
    pub precision: Precision,
    pub workspace_limit: usize,
    pub seed: u64,
}

/// Which plans a check runs.
#[derive(Clone, Copy)]
pub enum Plans {
    Chosen,
    /// For each kernel that `wanted` accepts by its description, one plan without splits and one with.
    Each(fn(&str) -> bool),
}

const GUARD: f64 = 77.0;

impl Product {
    pub fn dense(count: usize, m: usize, n: usize, k: usize) -> Self {
        Self {
            a: Placement::dense(count, m, k),
            b: Placement::dense(count, k, n),
            c: Placement::dense(count, m, n),
            alpha: 1.0,
            beta: 0.0,
            has_bias: false,
            activation: Activation::None,
            precision: Precision::Default,
            workspace_limit: 1 << 30,
            seed: 1,
        }
    }

    pub fn random(random: &mut StdRng, count: usize, m: usize, n: usize, k: usize) -> Self {
        let mut place = |rows, columns, may_broadcast| {
            let count = if may_broadcast && random.random_bool(0.25) { 1 } else { count };
            let aligned = random.random_bool(0.6);
            Placement::random(random, [count, rows, columns], aligned)
        };
        Self {
            a: place(m, k, true),
            b: place(k, n, true),
            c: place(m, n, false),
            alpha: *[1.0, 1.0, 1.0, -0.5, 3.0, 0.0].choose(random).unwrap(),
            beta: *[0.0, 0.0, 0.0, 1.0, -2.0].choose(random).unwrap(),
            has_bias: random.random_bool(0.3),
            activation: *[Activation::None, Activation::None, Activation::Relu, Activation::Gelu]
                .choose(random)
                .unwrap(),
            precision: *[Precision::Default, Precision::Fast].choose(random).unwrap(),
            seed: random.random(),
            ..Self::dense(count, m, n, k)
        }
    }

    /// Runs the product and returns the descriptions of the plans that it checked.
    pub fn check<T, O>(&self, device: &Device, plans: Plans) -> Result<Vec<String>>
    where
        T: MatmulInput + Value,
        O: MatmulOutput<T> + Value,
        Sum<T>: Value + Into<f64>,
    {
        let mut random = StdRng::seed_from_u64(self.seed);
        let mut element = || random.random_range(-1.0..1.0);
        // A NaN shows any read of a gap, of A and B when alpha is 0, and of C when beta is 0.
        let mut unless_zero = |factor: f64| if factor == 0.0 { f64::NAN } else { element() };
        let a: Vec<T> = self.a.fill(f64::NAN, || unless_zero(self.alpha));
        let b: Vec<T> = self.b.fill(f64::NAN, || unless_zero(self.alpha));
        let old: Vec<O> = self.c.fill(GUARD, || unless_zero(self.beta));
        let bias: Vec<Sum<T>> =
            (0..self.c.layout.shape()[2]).map(|_| Number::from_wide(element())).collect();
        let expected = self.reference(&a, &b, &old, &bias);

        let (a, b, bias, mut c) =
            (device.upload(&a)?, device.upload(&b)?, device.upload(&bias)?, device.upload(&old)?);
        let a = Matrix::new(a.slice(self.a.offset..), self.a.layout)?;
        let b = Matrix::new(b.slice(self.b.offset..), self.b.layout)?;
        let mut options =
            (Gemm::new().alpha(Number::from_wide(self.alpha)).beta(Number::from_wide(self.beta)))
                .activation(self.activation)
                .precision(self.precision)
                .workspace_limit(self.workspace_limit);
        if self.has_bias {
            options = options.bias(&bias);
        }
        let runs: Vec<(Plan, _)> = match plans {
            Plans::Chosen => vec![(device.plan(a, b, &self.output(&mut c)?, options)?, options)],
            Plans::Each(wanted) => {
                let all = device.plans(a, b, &self.output(&mut c)?, options)?;
                one_of_each(all, wanted)
                    .into_iter()
                    .map(|plan| (plan, options.plan(plan)))
                    .collect()
            }
        };
        for (plan, options) in &runs {
            device.upload_to(&old, &mut c)?;
            device.gemm(a, b, self.output(&mut c)?, *options)?;
            for (index, (got, (exact, tolerance))) in
                device.download(&c)?.iter().zip(&expected).enumerate()
            {
                let types = (T::NAME, O::NAME);
                assert!(
                    (got.to_wide() - exact).abs() <= *tolerance,
                    "element {index} is {got:?}, not {exact} +- {tolerance:e}\n{types:?} {plan}\n{self:?}"
                );
            }
        }
        Ok(runs.iter().map(|(plan, _)| plan.to_string()).collect())
    }

    fn output<'a, O: Value>(&self, buffer: &'a mut Buffer<O>) -> Result<MatrixMut<'a, O>> {
        MatrixMut::new(buffer.slice_mut(self.c.offset..), self.c.layout)
    }

    /// The value and tolerance of every element of C's buffer, guards included.
    fn reference<T: Value, O: Value, S: Value>(
        &self,
        a: &[T],
        b: &[T],
        old: &[O],
        bias: &[S],
    ) -> Vec<(f64, f64)> {
        let (depth, b_lines) =
            (self.a.layout.shape()[2], Placement { layout: self.b.layout.transposed(), ..self.b });
        let (a, b) = (self.a.gather(a), b_lines.gather(b));
        let element = |&[matrix, row, column]: &[usize; 3]| {
            let (sum, size) = match self.alpha {
                0.0 => (0.0, 0.0),
                _ => exact_dot(self.a.row(&a, matrix, row), b_lines.row(&b, matrix, column)),
            };
            let kept = if self.beta == 0.0 {
                0.0
            } else {
                self.beta * old[self.c.index([matrix, row, column])].to_wide()
            };
            let bias = if self.has_bias { bias[column].to_wide() } else { 0.0 };
            let exact = activate(self.activation, self.alpha * sum + kept + bias);
            // Rounding errors mostly cancel. Tensor cores truncate, so theirs add up.
            let steps = if size_of::<T>() == 2 { 8.0 + depth as f64 / 16.0 } else { 8.0 };
            let summing = S::ROUNDING
                * (steps * self.alpha.abs() * size + 4.0 * (kept.abs() + bias.abs() + 1.0));
            (exact, 1.2 * summing + 1.01 * O::ROUNDING * exact.abs())
        };
        let positions: Vec<_> = self.c.positions().collect();
        let mut expected = vec![(GUARD, 0.0); old.len()];
        for (position, value) in
            positions.iter().zip(positions.par_iter().map(element).collect::<Vec<_>>())
        {
            expected[self.c.index(*position)] = value;
        }
        expected
    }
}

fn one_of_each(mut plans: Vec<Plan>, wanted: fn(&str) -> bool) -> Vec<Plan> {
    let mut seen = std::collections::HashSet::new();
    plans.retain(|plan| {
        let text = plan.to_string();
        let kind: Vec<_> = text
            .split(", ")
            .map(|part| if part.ends_with("of K") { "split" } else { part })
            .collect();
        wanted(&text) && seen.insert(kind[..kind.len() - 1].join(", "))
    });
    plans
}

/// The dot product in twice the precision of `f64`, and the sum of its terms' sizes.
fn exact_dot(left: &[f64], right: &[f64]) -> (f64, f64) {
    let split = |x: f64| {
        let high = f64::from_bits(x.to_bits() & !((1 << 27) - 1));
        (high, x - high)
    };
    let (mut sum, mut error, mut size) = (0.0, 0.0, 0.0);
    for (&x, &y) in left.iter().zip(right) {
        let ((x_high, x_low), (y_high, y_low)) = (split(x), split(y));
        let (term, next) = (x_high * y_high, sum + x_high * y_high);
        let kept = next - sum;
        error += (sum - (next - kept)) + (term - kept) + (x_high * y_low + x_low * y);
        (sum, size) = (next, size + term.abs());
    }
    (sum + error, size)
}

pub fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::None => x,
        Activation::Relu => x.max(0.0),
        Activation::Gelu => 0.5 * x * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2),
    }
}
