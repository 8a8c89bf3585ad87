//! Times the plans of each given matmul, in the order in which the cost model ranks them.

use anyhow::{Context, Result, bail};
use clap::Parser;
use warpsmith::{
    Device, Gemm, Layout, MatmulInput, MatmulOutput, Matrix, Precision,
    bench::{Clock, Rig, Sample},
    bf16, f16,
};

#[derive(Parser)]
struct Arguments {
    /// Cases as `warpsmith bench --list` names them, such as `matmul_nt/bf16/512x4096x4096`.
    #[arg(required = true)]
    cases: Vec<String>,
    /// How many plans of each to time.
    #[arg(long, default_value_t = 16)]
    plans: usize,
}

fn time_plans<T: MatmulInput + MatmulOutput<T> + Sample>(
    rig: &Rig,
    op: &str,
    [count, m, n, k]: [usize; 4],
    most: usize,
) -> Result<()> {
    let stored = |rows, columns, transposed: [&str; 2]| {
        let by_columns = transposed.iter().any(|suffix| op.ends_with(suffix));
        let layout = if by_columns {
            Layout::column_major(rows, columns)
        } else {
            Layout::row_major(rows, columns)
        };
        layout.batched(count, rows * columns)
    };
    let (a, b, mut c) = (
        rig.random::<T>(count * m * k)?,
        rig.random::<T>(count * k * n)?,
        rig.poisoned::<T>(count * m * n)?,
    );
    let a = Matrix::new(&a.buffer, stored(m, k, ["_tn", "_tt"]))?;
    let b = Matrix::new(&b.buffer, stored(k, n, ["_nt", "_tt"]))?;
    let options = Gemm::new().precision(if op.contains("fast") {
        Precision::Fast
    } else {
        Precision::Default
    });
    for plan in
        rig.device.plans(a, b, &c.matrices_mut(count, m, n)?, options)?.into_iter().take(most)
    {
        let mut step: Box<dyn FnMut() -> Result<()>> = Box::new(|| {
            Ok(rig.device.gemm(a, b, c.matrices_mut(count, m, n)?, options.plan(plan))?)
        });
        step()?;
        let calls =
            (5e-4 / rig.time(Clock::Device, &mut step, 1)?.as_secs_f64()).clamp(1.0, 24.0) as u64;
        let time = rig.time(Clock::Device, &mut step, calls)?.min(rig.time(
            Clock::Device,
            &mut step,
            calls,
        )?);
        println!("{:10.2} us  {plan}", time.as_secs_f64() * 1e6 / calls as f64);
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let rig = Rig::new(Device::new()?, &[], 0)?;
    for case in &arguments.cases {
        let [op, dtype, sizes] = case.split('/').collect::<Vec<_>>()[..] else {
            bail!("{case} is not OP/TYPE/SIZES")
        };
        let shape = match sizes
            .split('x')
            .map(str::parse)
            .collect::<Result<Vec<usize>, _>>()
            .context("bad sizes")?[..]
        {
            [m, n, k] => [1, m, n, k],
            [count, m, n, k] => [count, m, n, k],
            _ => bail!("{sizes} is not MxNxK or COUNTxMxNxK"),
        };
        let time = match dtype {
            "f16" => time_plans::<f16>,
            "bf16" => time_plans::<bf16>,
            "f32" => time_plans::<f32>,
            "f64" => time_plans::<f64>,
            _ => bail!("{dtype} is not f16, bf16, f32 or f64"),
        };
        println!("{case}");
        time(&rig, op, shape, arguments.plans)?;
    }
    Ok(())
}
