//! The promises of `f32` matmul, held against a plain FMA loop for each kernel that may keep them.

use crate::product::activate;
use rand::prelude::*;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use warpsmith::{Activation, Device, Gemm, Precision, Result};

/// A square result, from an A of `side` rows and a B that is given as `side` rows of its transpose.
struct Factors {
    a: Vec<f32>,
    b: Vec<f32>,
    side: usize,
}

impl Factors {
    fn new(side: usize, depth: usize, mut element: impl FnMut(usize, usize) -> f32) -> Self {
        let [a, b] = [0, 1].map(|operand| {
            (0..side * depth).map(|index| element(operand, index % depth)).collect()
        });
        Self { a, b, side }
    }

    fn depth(&self) -> usize {
        self.a.len() / self.side
    }

    fn on_host<S: Send>(&self, dot: impl Fn(&[f32], &[f32]) -> S + Sync) -> Vec<S> {
        let depth = self.depth();
        let element = |index: usize| {
            dot(
                &self.a[index / self.side * depth..][..depth],
                &self.b[index % self.side * depth..][..depth],
            )
        };
        (0..self.side * self.side).into_par_iter().map(element).collect()
    }

    fn plain(&self) -> Vec<f32> {
        self.on_host(|a, b| a.iter().zip(b).fold(0.0, |sum, (a, b)| a.mul_add(*b, sum)))
    }

    /// The root mean square of the errors, each relative to the size of its sum's terms.
    fn error(&self, result: &[f32]) -> f64 {
        let exact = self.on_host(|a, b| {
            let terms = a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b));
            terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()))
        });
        let squares = result
            .iter()
            .zip(exact)
            .map(|(&got, (sum, size))| ((f64::from(got) - sum) / size).powi(2));
        (squares.sum::<f64>() / result.len() as f64).sqrt()
    }

    /// The result of the first unsplit plan whose description has `words`, if there is one.
    fn on_device(
        &self,
        device: &Device,
        precision: Precision,
        words: &str,
    ) -> Result<Option<Vec<f32>>> {
        let (side, options) = (self.side, Gemm::new().precision(precision));
        let (a, b, mut c) = (
            device.upload(&self.a)?,
            device.upload(&self.b)?,
            device.upload(&vec![12345.0_f32; side * side])?,
        );
        let (a, b) = (a.matrix(side, self.depth())?, b.matrix(side, self.depth())?.transposed());
        let suits = |text: String| text.contains(words) && !text.contains("splits");
        let plans = device.plans(a, b, &c.matrix_mut(side, side)?, options)?;
        let Some(plan) = plans.into_iter().find(|plan| suits(plan.to_string())) else {
            return Ok(None);
        };
        device.gemm(a, b, c.matrix_mut(side, side)?, options.plan(plan))?;
        device.download(&c).map(Some)
    }

    /// The results of the FMA kernel and, on Hopper, of each tiling of three planes.
    fn by_default(&self, device: &Device) -> Result<Vec<Vec<f32>>> {
        let kernels = ["FMA", "64x64x64, 4 stages, 3 planes", "a cluster, 3 planes"];
        let results: Vec<_> = kernels
            .iter()
            .filter_map(|words| self.on_device(device, Precision::Default, words).transpose())
            .collect();
        assert_eq!(results.len(), if device.arch() == warpsmith::Arch::Sm90a { 3 } else { 1 });
        results.into_iter().collect()
    }
}

fn side(device: &Device) -> usize {
    if device.is_simulator() { 24 } else { 136 }
}

fn draw(kind: &str, side: usize, depth: usize) -> Factors {
    let mut random = StdRng::seed_from_u64(depth as u64);
    let mut previous = 0.0;
    Factors::new(side, depth, |operand, k| {
        let normal: f32 = random.sample(StandardNormal);
        previous = match kind {
            "normal" => normal,
            "positive" => random.random(),
            // Each odd term nearly undoes the one before it.
            "cancelling" if k % 2 == 1 => [1.0, -1.0][operand] * previous * (1.0 + normal / 1024.0),
            "cancelling" => normal,
            "wide" => normal * 2.0_f32.powi(random.random_range(-20..20)),
            _ => random.random_range(-40.0..40.0_f32).exp2().copysign(normal),
        };
        previous
    })
}

fn same(left: &[f32], right: &[f32]) -> bool {
    left.iter().zip(right).all(|(left, right)| left == right || left.is_nan() && right.is_nan())
}

pub fn default_is_no_worse_than_a_plain_loop(device: &Device) -> Result<()> {
    for kind in ["normal", "positive", "cancelling", "wide", "wider"] {
        for depth in if device.is_simulator() { &[128, 256][..] } else { &[128, 256, 1000, 4096] } {
            let factors = draw(kind, side(device), *depth);
            let plain = factors.error(&factors.plain());
            for result in factors.by_default(device)? {
                let error = factors.error(&result);
                assert!(
                    error <= plain,
                    "{kind} data of depth {depth}: {error:e} against {plain:e}"
                );
            }
        }
    }
    Ok(())
}

pub fn permutations_are_exact(device: &Device) -> Result<()> {
    let (side, depth) = (side(device), 256);
    let mut order: Vec<usize> = (0..depth).collect();
    order.shuffle(&mut StdRng::seed_from_u64(3));
    let picks: Vec<f32> =
        (0..side * depth).map(|index| f32::from(order[index / depth] == index % depth)).collect();
    let data = draw("wide", side, depth).a;
    for (a, b, data_first) in [(data.clone(), picks.clone(), true), (picks, data.clone(), false)] {
        let picked = |index: usize| {
            let [line, pick] = if data_first {
                [index / side, index % side]
            } else {
                [index % side, index / side]
            };
            data[line * depth + order[pick]]
        };
        let expected: Vec<f32> = (0..side * side).map(picked).collect();
        assert!(
            Factors { a, b, side }.by_default(device)?.iter().all(|result| *result == expected)
        );
    }
    Ok(())
}

pub fn extreme_values_come_out_as_in_plain_f32(device: &Device) -> Result<()> {
    // One element of A, and the scales of both operands.
    let cases = [
        (f32::INFINITY, 1.0, 1.0),
        (f32::NAN, 1.0, 1.0),
        (f32::MAX, 1.0, 0.25),
        (1e-42, 0.0, 1e10),
        (1e-20, 1e-20, 1e-21),
        (1e19, 1e19, 1e18),
    ];
    for (special, a_scale, b_scale) in cases {
        let mut factors = draw("normal", side(device), 256);
        factors.a.iter_mut().for_each(|value| *value *= a_scale);
        factors.b.iter_mut().for_each(|value| *value *= b_scale);
        factors.a[300] = special;
        let (plain, mut results) = (factors.plain(), factors.by_default(device)?);
        results.extend(factors.on_device(device, Precision::Fast, "2 planes")?);
        assert!(results.iter().all(|result| same(result, &plain)), "with {special:e}");
    }
    Ok(())
}

pub fn fast_matches_a_plain_loop_or_gives_way(device: &Device) -> Result<()> {
    let fast = |factors: &Factors| {
        factors.on_device(device, Precision::Fast, "2 planes").map(Option::unwrap)
    };
    let default =
        |factors: &Factors| factors.by_default(device).map(|mut results| results.remove(2));
    for (kind, scale) in [("normal", 1.0), ("positive", 1e12), ("normal", 1e-9)] {
        let mut factors = draw(kind, side(device), 256);
        factors.a.iter_mut().for_each(|value| *value *= scale);
        let result = fast(&factors)?;
        let (error, plain) = (factors.error(&result), factors.error(&factors.plain()));
        assert!(error <= 1.5 * plain, "{kind} data times {scale:e}: {error:e} against {plain:e}");
        assert!(result != default(&factors)?, "two planes were not used");
    }
    let mut factors = draw("normal", side(device), 256);
    factors.a[7] = 1e-20;
    assert!(fast(&factors)? == default(&factors)?);
    Ok(())
}

pub fn gelu_is_accurate_everywhere(device: &Device) -> Result<()> {
    let inputs: Vec<f64> = (-1100..1100)
        .map(|step| f64::from(step) / 97.0)
        .chain([1e30, -1e30, f64::INFINITY])
        .collect();
    let len = inputs.len();
    let (x, one, mut y) =
        (device.upload(&inputs)?, device.upload(&[1.0])?, device.alloc::<f64>(len)?);
    device.gemm(
        x.matrix(len, 1)?,
        one.matrix(1, 1)?,
        y.matrix_mut(len, 1)?,
        Gemm::new().activation(Activation::Gelu),
    )?;
    let singles: Vec<f32> = inputs.iter().map(|&x| x as f32).collect();
    let (x, one, mut z) =
        (device.upload(&singles)?, device.upload(&[1.0_f32])?, device.alloc::<f32>(len)?);
    device.gemm(
        x.matrix(len, 1)?,
        one.matrix(1, 1)?,
        z.matrix_mut(len, 1)?,
        Gemm::new().activation(Activation::Gelu),
    )?;
    let doubles = inputs.iter().zip(device.download(&y)?).map(|(&x, y)| (x, y, f64::EPSILON));
    let singles = singles
        .iter()
        .zip(device.download(&z)?)
        .map(|(&x, z)| (x.into(), z.into(), f32::EPSILON.into()));
    for (x, got, epsilon) in doubles.chain(singles) {
        let exact = activate(Activation::Gelu, x);
        assert!(
            got == exact || (got - exact).abs() <= 1.5 * epsilon * x.abs(),
            "gelu({x}) is {got}, not {exact}"
        );
    }
    Ok(())
}
