//! `warpsmith demo`: the four kernels, each checked against `f64` on the host and timed.

use crate::progress;
use anyhow::{Result, ensure};
use rand::prelude::*;
use rayon::prelude::*;
use std::io::{Write, stdout};
use warpsmith::{Device, Options};

/// How many rows of the matrix product are checked.
const CHECKED_ROWS: usize = 64;

struct Demo {
    device: Device,
    random: SmallRng,
    len: usize,
    side: usize,
    repeats: usize,
}

pub fn run(options: Options) -> Result<()> {
    let device = Device::open(options)?;
    let (len, side, repeats) =
        if device.is_simulator() { (1 << 20, 256, 1) } else { (1 << 26, 4096, 9) };
    writeln!(stdout(), "{}, running {} kernels", device.info(), device.arch())?;
    let mut demo = Demo { device, random: SmallRng::seed_from_u64(1), len, side, repeats };
    let steps: [(_, fn(&mut Demo) -> _); _] =
        [("fill", Demo::fill), ("dot", Demo::dot), ("reduce", Demo::sum), ("matmul", Demo::matmul)];
    for (name, step) in steps {
        let report = progress::during(name, || step(&mut demo))?;
        writeln!(stdout(), "{name:<7}{report}")?;
    }
    Ok(())
}

impl Demo {
    fn fill(&mut self) -> Result<String> {
        let mut buffer = self.device.upload(&vec![f32::NAN; self.len])?;
        let seconds = self.time(|| self.device.fill(&mut buffer, 1.0, 0.5))?;
        let values = self.device.download(&buffer)?;
        let wrong = (0..self.len).find(|&at| values[at] != (1.0 + at as f64 / 2.0) as f32);
        ensure!(wrong.is_none(), "fill gave a wrong element at index {}", wrong.unwrap_or(0));
        Ok(self.vector_report(seconds, 1, "every element exact"))
    }

    fn dot(&mut self) -> Result<String> {
        let (x, y) = (self.values(self.len), self.values(self.len));
        let (on_device, mut dot) = ([self.device.upload(&x)?, self.device.upload(&y)?], f32::NAN);
        let seconds =
            self.time(|| self.device.dot(&on_device[0], &on_device[1]).map(|value| dot = value))?;
        let exact = x.iter().zip(&y).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum();
        Ok(self.vector_report(seconds, 2, &within("dot", relative_error(dot, exact), 1e-6)?))
    }

    fn sum(&mut self) -> Result<String> {
        let x = self.values(self.len);
        let (on_device, mut sum) = (self.device.upload(&x)?, f32::NAN);
        let seconds = self.time(|| self.device.sum(&on_device).map(|value| sum = value))?;
        let exact = x.iter().copied().map(f64::from).sum();
        Ok(self.vector_report(seconds, 1, &within("sum", relative_error(sum, exact), 1e-6)?))
    }

    fn matmul(&mut self) -> Result<String> {
        let n = self.side;
        let (a, b) = (self.values(n * n), self.values(n * n));
        let device = &self.device;
        let (left, right) = (device.upload(&a)?, device.upload(&b)?);
        let mut product = device.upload(&vec![f32::NAN; n * n])?;
        let seconds = self.time(|| {
            device.matmul(left.matrix(n, n)?, right.matrix(n, n)?, product.matrix_mut(n, n)?)
        })?;
        let c = device.download(&product)?;

        let row_error = |row: usize| {
            let mut exact = vec![0.0; n];
            for (&scale, b_row) in a[row * n..][..n].iter().zip(b.chunks(n)) {
                for (sum, &value) in exact.iter_mut().zip(b_row) {
                    *sum += f64::from(scale) * f64::from(value);
                }
            }
            let errors =
                exact.iter().zip(&c[row * n..]).map(|(&exact, &c)| relative_error(c, exact));
            errors.fold(0.0, f64::max)
        };
        let rows = rand::seq::index::sample(&mut self.random, n, CHECKED_ROWS).into_vec();
        let error = rows.into_par_iter().map(row_error).reduce(|| 0.0, f64::max);
        let check = format!("{} in {CHECKED_ROWS} rows", within("matmul", error, 1e-5)?);
        let gigaflops = 2e-9 * (n as f64).powi(3) / seconds;
        Ok(report(&format!("{n}x{n}x{n}"), seconds, gigaflops, "GFLOP/s", &check))
    }

    fn values(&mut self, len: usize) -> Vec<f32> {
        (&mut self.random).random_iter().take(len).collect()
    }

    /// The median time in seconds, after a first run that loads the kernel.
    fn time(&self, mut work: impl FnMut() -> warpsmith::Result<()>) -> Result<f64> {
        work()?;
        let runs = (0..self.repeats).map(|_| self.device.time(&mut work));
        let mut times = runs.collect::<Result<Vec<_>, _>>()?;
        times.sort();
        Ok(times[self.repeats / 2].as_secs_f64())
    }

    fn vector_report(&self, seconds: f64, arrays: usize, check: &str) -> String {
        let gigabytes = 1e-9 * (arrays * self.len * size_of::<f32>()) as f64 / seconds;
        report(&self.len.to_string(), seconds, gigabytes, "GB/s", check)
    }
}

fn report(size: &str, seconds: f64, rate: f64, unit: &str, check: &str) -> String {
    format!("f32 {size:<15}{:>10.3} ms {rate:>9.1} {unit:<8} ok: {check}", seconds * 1e3)
}

/// Infinite for a NaN, which taking a maximum would drop.
fn relative_error(value: f32, exact: f64) -> f64 {
    if value.is_nan() { f64::INFINITY } else { (f64::from(value) / exact - 1.0).abs() }
}

fn within(operation: &str, error: f64, limit: f64) -> Result<String> {
    ensure!(error <= limit, "{operation} is wrong: its relative error is {error:.1e}");
    Ok(format!("error {error:.1e} against f64"))
}
