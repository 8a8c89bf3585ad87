//! Leaving any one barrier, wait or ordering out of a built-in kernel is noticed.
//!
//! A survey lists the steps that some work really takes. The work then runs once without each, and
//! must fail, unless the step is listed here with the reason why nothing depends on it.

use std::{collections::BTreeMap, fs, path::Path};
use warpsmith::{
    Arch, Axis, Choice, Device, Gemm, Layout, MatmulInput, MatmulOutput, MatrixMut, Number,
    Options, Precision, Result, bf16,
    sim::{Mutation, Settings, Step, StepKind::*},
    testing,
};

type Work<'a> = &'a dyn Fn(&Device) -> Result<()>;

fn mutated(mutation: Mutation) -> Result<Device> {
    let simulator = Settings { mutation: Some(mutation), patience: 10_000, ..Settings::checked() };
    Device::open(Options { device: Choice::Cpu, arch: Some(Arch::Sm90a), simulator })
}

fn steps_of(work: Work<'_>) -> Result<Vec<(Step, u32)>> {
    let device = mutated(Mutation::survey())?;
    work(&device).map(|()| testing::surveyed_steps(&device))
}

fn is_noticed(step: Step, turn: Option<u32>, work: Work<'_>) -> Result<bool> {
    // SAFETY: the built-in kernels make every access that a step orders through the hooks.
    Ok(work(&mutated(unsafe { Mutation::omit(step, turn) })?).is_err())
}

/// The steps that none of the `works` misses, each with the text of its line.
fn spare_lines(least_steps: usize, works: &[Work<'_>]) -> Result<Vec<String>> {
    let mut noticed = BTreeMap::new();
    for &work in works {
        for (step, _) in steps_of(work)? {
            let entry = noticed.entry(step).or_insert(false);
            *entry = *entry || is_noticed(step, None, work)?;
        }
    }
    assert!(noticed.len() >= least_steps, "only these steps ran: {noticed:?}");
    let spare = noticed.into_iter().filter(|(_, noticed)| !noticed).map(|(step, _)| {
        let file = Path::new(step.location.file());
        let source =
            fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file));
        let line =
            source.unwrap().lines().nth(step.location.line() as usize - 1).map(str::to_owned);
        format!("{step}: {}", line.unwrap().trim())
    });
    Ok(spare.collect())
}

/// A reduction's steps all report the kernel's one line, so each turn is left out by itself.
pub fn whole_reductions() -> Result<()> {
    // The blocks of a maximum meet on the device, where those of a short sum leave that to the host.
    let work = |device: &Device| device.max(&device.upload(&vec![1.0_f32; 100_000])?).map(drop);
    let mut spare = Vec::new();
    for (step, turns) in steps_of(&work)? {
        for turn in 0..turns {
            if !is_noticed(step, Some(turn), &work)? {
                spare.push((step.kind, turn, turns));
            }
        }
    }
    // The last block reduction ends with a barrier that only a further call would need.
    assert_eq!(spare, [(BlockBarrier, 4, 5)]);
    Ok(())
}

pub fn axis_reductions_and_scans() -> Result<()> {
    let axis = |rows: usize, columns: usize, axis: Axis, lines: usize| {
        move |device: &Device| {
            let (x, mut sums) = (device.zeros::<f32>(rows * columns)?, device.alloc(lines)?);
            device.sum_axis(x.matrix(rows, columns)?, axis, &mut sums)
        }
    };
    let scan =
        |device: &Device| device.scan(&device.zeros::<f32>(100_000)?, &mut device.alloc(100_000)?);
    let works: [Work<'_>; _] = [
        &axis(2, 100_000, Axis::Across, 2),
        &axis(100, 3000, Axis::Across, 100),
        &axis(4000, 40, Axis::Down, 40),
        &scan,
    ];
    assert_eq!(spare_lines(6, &works)?, [""; 0]);
    Ok(())
}

/// Products of matrices filled with one value, by the first plan that has all of `words`.
struct Product {
    /// The batch's length, then m, n and k.
    shape: [usize; 4],
    words: &'static [&'static str],
    /// Elements between the rows of C. An odd pitch rules out wide and tensor stores.
    padding: usize,
    precision: Precision,
    value: f64,
}

fn product(shape: [usize; 4], words: &'static [&str]) -> Product {
    Product { shape, words, padding: 0, precision: Precision::Default, value: 1.0 }
}

impl Product {
    fn of<T, O>(self) -> impl Fn(&Device) -> Result<()>
    where
        T: MatmulInput + Number<Wide = f64>,
        O: MatmulOutput<T>,
    {
        let Self { shape: [count, m, n, k], words, padding, precision, value } = self;
        move |device| {
            let filled = |len| device.upload(&vec![T::from_wide(value); len]);
            let (a, b, pitch) = (filled(count * m * k)?, filled(count * k * n)?, n + padding);
            let (a, b) = (a.matrices(count, m, k)?, b.matrices(count, k, n)?);
            let mut c = device.alloc::<O>(count * m * pitch)?;
            let layout = Layout::row_major_with_pitch(m, n, pitch).batched(count, m * pitch);
            let (c, options) = (MatrixMut::new(&mut c, layout)?, Gemm::new().precision(precision));
            let plan = crate::plan_with(device.plans(a, b, &c, options)?, words);
            device.gemm(a, b, c, options.plan(plan))
        }
    }
}

pub fn portable_matmul() -> Result<()> {
    let works: [Work<'_>; _] = [
        &product([1, 40, 40, 96], &["FMA"]).of::<f32, f32>(),
        &product([1, 1, 200, 300], &["matrix-vector"]).of::<f32, f32>(),
    ];
    assert_eq!(spare_lines(2, &works)?, [""; 0]);
    Ok(())
}

pub fn ampere_matmul() -> Result<()> {
    let works: [Work<'_>; _] = [
        &product([1, 64, 64, 400], &["mma.sync 64x64"]).of::<bf16, f32>(),
        &Product { padding: 1, ..product([1, 128, 128, 256], &["mma.sync 128x128"]) }
            .of::<bf16, f32>(),
        &product([1, 16, 64, 128], &["mma.sync 16x64"]).of::<f64, f64>(),
    ];
    assert_eq!(spare_lines(5, &works)?, [""; 0]);
    Ok(())
}

/// The batches have more tiles than there are blocks, and the depths go round the ring of stages.
pub fn hopper_matmul() -> Result<()> {
    let (split, fast) = (&["wgmma 64x64", "3 planes"], Precision::Fast);
    let works: [Work<'_>; _] = [
        &product([1, 256, 256, 320], &["wgmma 128x256", "cluster"]).of::<bf16, f32>(),
        &product([17, 128, 256, 64], &["wgmma 128x256"]).of::<bf16, bf16>(),
        &product([160, 8, 64, 64], &["wgmma 64x64"]).of::<bf16, f32>(),
        &product([160, 8, 64, 64], &["wgmma 64x64"]).of::<bf16, bf16>(),
        &Product { padding: 1, ..product([40, 64, 64, 64], &["wgmma 64x64"]) }.of::<bf16, f32>(),
        &product([1, 64, 64, 320], split).of::<f32, f32>(),
        &product([40, 64, 64, 144], split).of::<f32, f32>(),
        &Product { precision: fast, ..product([1, 256, 128, 256], &["2 planes"]) }.of::<f32, f32>(),
        // Planes cannot hold an infinity, so the kernel falls back on FMAs.
        &Product { value: f64::INFINITY, ..product([17, 64, 64, 144], split) }.of::<f32, f32>(),
    ];
    assert_eq!(spare_lines(15, &works)?, [""; 0]);
    Ok(())
}
