//! Prints a Markdown table of the errors of `f32` matmul against `f64`, beside cuBLAS SGEMM's.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cudarc::cublas::sys::{cublasOperation_t as Operation, cublasSgemm_v2};
use rand::prelude::*;
use rand_distr::StandardNormal;
use safetensors::{Dtype, SafeTensors};
use std::path::{Path, PathBuf};
use warpsmith::{
    Device, Gemm, Precision,
    bench::{self, Plan, Rig},
};

/// The side of the result. It is large enough for the planner to choose what large products get.
const SIDE: usize = 2048;
/// The rows of A and columns of B that are distinct, and are compared.
const LINES: usize = 32;
const DEPTHS: [usize; 6] = [1, 16, 128, 1024, 8192, 65536];

#[derive(Parser)]
struct Arguments {
    /// A safetensors file, whose `f32` matrices are laid end to end as one more kind of data.
    #[arg(long)]
    weights: Option<PathBuf>,
}

fn read_weights(path: &Path) -> Result<Vec<f32>> {
    let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
    let mut tensors = SafeTensors::deserialize(&bytes)?.tensors();
    tensors.retain(|(_, tensor)| tensor.dtype() == Dtype::F32 && tensor.shape().len() == 2);
    tensors.sort_by(|left, right| left.0.cmp(&right.0));
    let values: Vec<f32> = tensors
        .iter()
        .flat_map(|(_, tensor)| tensor.data().as_chunks().0)
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect();
    let needed = 2 * LINES * DEPTHS[DEPTHS.len() - 1];
    ensure!(
        values.len() >= needed,
        "{} has {} weights, but {needed} are needed",
        path.display(),
        values.len()
    );
    Ok(values)
}

/// The lines of A and then those of B.
fn draw(kind: &str, depth: usize, weights: &[f32]) -> Vec<f32> {
    let (mut random, mut previous) = (StdRng::seed_from_u64(depth as u64), 0.0);
    let element = |index: usize| {
        let (normal, sign): (f32, f32) =
            (random.sample(StandardNormal), if index < LINES * depth { 1.0 } else { -1.0 });
        previous = match kind {
            "all-positive" => random.random(),
            "cancelling" if index % depth % 2 == 1 => sign * previous * (1.0 + normal / 1024.0),
            "wide-range" => normal * 2.0_f32.powi(random.random_range(-20..20)),
            "model weights" => weights[index],
            _ => normal,
        };
        previous
    };
    (0..2 * LINES * depth).map(element).collect()
}

/// The errors of `default`, `fast`, `plain` and SGEMM.
fn measure(rig: &Rig, lines: &[f32], depth: usize) -> Result<Vec<f64>> {
    let (device, (a_lines, b_lines)) = (&rig.device, lines.split_at(LINES * depth));
    let exact: Vec<f64> = (a_lines.chunks(depth))
        .flat_map(|a| {
            b_lines
                .chunks(depth)
                .map(move |b| a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum())
        })
        .collect();
    let (mut a, mut b, mut c) = (
        device.zeros(SIDE * depth)?,
        device.zeros(SIDE * depth)?,
        device.zeros::<f32>(SIDE * SIDE)?,
    );
    // Repeated down the matrices, so that any sample of them is typical.
    for start in (0..SIDE * depth).step_by(LINES * depth) {
        device.upload_to(a_lines, a.slice_mut(start..start + LINES * depth))?;
        device.upload_to(b_lines, b.slice_mut(start..start + LINES * depth))?;
    }
    let mut errors = Vec::new();
    for precision in [Some(Precision::Default), Some(Precision::Fast), Some(Precision::Plain), None]
    {
        device.set_bytes(&mut c, 0xff)?;
        if let Some(precision) = precision {
            let (a, b) = (a.matrix(SIDE, depth)?, b.matrix(SIDE, depth)?.transposed());
            device.gemm(a, b, c.matrix_mut(SIDE, SIDE)?, Gemm::new().precision(precision))?;
        } else {
            let handle = rig.blas().context("cuBLAS and a GPU are needed")?.handle;
            let (side, depth, a, b, c) = (
                SIDE as i32,
                depth as i32,
                a.view().as_ptr(),
                b.view().as_ptr(),
                c.view_mut().as_mut_ptr(),
            );
            let (first, second) = (Operation::CUBLAS_OP_T, Operation::CUBLAS_OP_N);
            // SAFETY: the buffers have these shapes, and the download below waits for the stream.
            unsafe {
                cublasSgemm_v2(
                    handle, first, second, side, side, depth, &1.0, b, depth, a, depth, &0.0, c,
                    side,
                )
            }
            .result()?;
        }
        let result = device.download(c.slice(..LINES * SIDE))?;
        let got = result.chunks(SIDE).flat_map(|row| &row[..LINES]);
        let wrong: f64 =
            got.zip(&exact).map(|(&got, exact)| (f64::from(got) - exact).powi(2)).sum();
        errors.push((wrong / exact.iter().map(|exact| exact * exact).sum::<f64>()).sqrt());
    }
    Ok(errors)
}

fn main() -> Result<()> {
    let weights = Arguments::parse().weights.map_or(Ok(Vec::new()), |path| read_weights(&path))?;
    let mut cases = bench::cases(&Plan { simulated: false, full: false, seed: 0 });
    cases.retain(|case| case.op == "matmul");
    let rig = Rig::new(Device::new()?, &cases, 0)?;
    println!("| Data | K | `default` | `fast` | `plain` | SGEMM |\n|---|---|---|---|---|---|");
    let kinds = ["normal", "all-positive", "cancelling", "wide-range"];
    for kind in kinds.into_iter().chain((!weights.is_empty()).then_some("model weights")) {
        for depth in DEPTHS {
            let errors = measure(&rig, &draw(kind, depth, &weights), depth)?;
            println!(
                "| {kind} | {depth} |{}",
                errors.iter().map(|error| format!(" {error:.1e} |")).collect::<String>()
            );
        }
    }
    Ok(())
}
