//! A two-layer perceptron in two matmuls: `scores(gelu(x W1' + b1) W2' + b2)`.

use mlp_kernels::{Scores, Scoring};
use rand::prelude::*;
use warpsmith::{Activation, Device, Gemm, Result};

warpsmith::embed_kernels!(Kernels);

const LIMIT: f32 = 1.0;

/// A layer, with a row of weights for each output as frameworks store them.
struct Layer {
    weights: Vec<f32>,
    bias: Vec<f32>,
}

/// A network with random weights, and a batch of inputs for it.
pub struct Network {
    /// The batch's rows, and the widths of input, hidden layer and output.
    sizes: [usize; 4],
    input: Vec<f32>,
    layers: [Layer; 2],
}

impl Network {
    /// `sizes` is the batch's rows, and the widths of input, hidden layer and output.
    pub fn random(sizes: [usize; 4]) -> Self {
        let mut random = StdRng::seed_from_u64(1);
        let mut draw = |len: usize, scale: f32| {
            (0..len).map(|_| scale * random.random_range(-1.0..1.0)).collect()
        };
        let input = draw(sizes[0] * sizes[1], 1.0);
        let layers = [1, 2].map(|layer| {
            let (inputs, outputs) = (sizes[layer], sizes[layer + 1]);
            Layer {
                weights: draw(outputs * inputs, 3.0 / (inputs as f32).sqrt()),
                bias: draw(outputs, 0.5),
            }
        });
        Self { sizes, input, layers }
    }

    /// The scores, computed on `device`.
    pub fn run(&self, device: &Device) -> Result<Vec<f32>> {
        let ([rows, inputs, hidden, outputs], [first, second]) = (self.sizes, &self.layers);
        let (x, mut h, mut y) = (
            device.upload(&self.input)?,
            device.alloc(rows * hidden)?,
            device.alloc(rows * outputs)?,
        );

        let (weights, bias) = (device.upload(&first.weights)?, device.upload(&first.bias)?);
        device.gemm(
            x.matrix(rows, inputs)?,
            weights.matrix(hidden, inputs)?.transposed(),
            h.matrix_mut(rows, hidden)?,
            Gemm::new().bias(&bias).activation(Activation::Gelu),
        )?;

        let (weights, bias) = (device.upload(&second.weights)?, device.upload(&second.bias)?);
        device.gemm_with(
            &device.load(Kernels)?,
            (Scoring, Scores { limit: LIMIT }),
            h.matrix(rows, hidden)?,
            weights.matrix(outputs, hidden)?.transposed(),
            y.matrix_mut(rows, outputs)?,
            Gemm::new().bias(&bias),
        )?;
        device.download(&y)
    }

    /// The largest difference between `scores` and the same network in `f64`. It is NaN if one is.
    pub fn error(&self, scores: &[f32]) -> f64 {
        let gelu = |x: f64| 0.5 * x * libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2);
        let input: Vec<f64> = self.input.iter().copied().map(f64::from).collect();
        let hidden: Vec<f64> = self.layers[0].apply(&input).map(gelu).collect();
        let (limit, outputs) = (f64::from(LIMIT), self.sizes[3]);
        let errors = self.layers[1].apply(&hidden).zip(scores).enumerate().map(
            |(index, (exact, &score))| {
                let exact = if index / outputs == index % outputs {
                    -limit
                } else {
                    exact.clamp(-limit, limit)
                };
                (f64::from(score) - exact).abs()
            },
        );
        errors.max_by(f64::total_cmp).unwrap_or(f64::NAN)
    }
}

impl Layer {
    fn apply(&self, rows: &[f64]) -> impl Iterator<Item = f64> {
        let inputs = self.weights.len() / self.bias.len();
        rows.chunks(inputs).flat_map(move |row| {
            self.weights.chunks(inputs).zip(&self.bias).map(move |(weights, &bias)| {
                row.iter()
                    .zip(weights)
                    .fold(f64::from(bias), |sum, (x, &weight)| sum + x * f64::from(weight))
            })
        })
    }
}
