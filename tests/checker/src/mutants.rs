//! Leaving any one barrier, wait or ordering out of a built-in kernel is noticed.
//!
//! A survey lists the steps that some work really takes. The work then runs once without each, and
//! must fail, unless the step is listed here with the reason why nothing depends on it.

use std::{collections::BTreeMap, fs, path::Path};
use warpsmith::{
    Arch, Axis, Choice, Device, Gemm, Layout, MatmulInput, MatmulOutput, MatrixMut, Options,
    Result, bf16,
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

/// The file and text of the lines whose steps none of the `works` misses.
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
        format!("{}: {}", file.file_name().unwrap().display(), line.unwrap().trim())
    });
    Ok(spare.collect())
}

/// A reduction's steps all report the kernel's one line, so each turn is left out by itself.
pub fn whole_reductions() -> Result<()> {
    let work = |device: &Device| device.sum(&device.upload(&vec![1.0_f32; 100_000])?).map(drop);
    let mut spare = Vec::new();
    for (step, turns) in steps_of(&work)? {
        for turn in 0..turns {
            if !is_noticed(step, Some(turn), &work)? {
                spare.push((step.kind, turn, turns));
            }
        }
    }
    // Each of the two block reductions ends with a barrier that only a further call would need.
    assert_eq!(spare, [(BlockBarrier, 1, 5), (BlockBarrier, 4, 5)]);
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

/// A batch of products by the first plan whose description has all of `words`.
fn product<T: MatmulInput, O: MatmulOutput<T>>(
    [count, m, n, k]: [usize; 4],
    pitch: usize,
    words: &'static [&str],
) -> impl Fn(&Device) -> Result<()> {
    move |device| {
        let zeros = |len| device.zeros::<T>(len);
        let (a, b, mut c) =
            (zeros(count * m * k)?, zeros(count * k * n)?, device.alloc::<O>(count * m * pitch)?);
        let (a, b) = (a.matrices(count, m, k)?, b.matrices(count, k, n)?);
        let c = MatrixMut::new(
            &mut c,
            Layout::row_major_with_pitch(m, n, pitch).batched(count, m * pitch),
        )?;
        let plans = device.plans(a, b, &c, Gemm::new())?;
        let suits =
            |text: String| !text.contains("splits") && words.iter().all(|word| text.contains(word));
        let plan = plans.into_iter().find(|plan| suits(plan.to_string()));
        device.gemm(
            a,
            b,
            c,
            Gemm::new().plan(plan.unwrap_or_else(|| panic!("no plan has {words:?}"))),
        )
    }
}

pub fn portable_matmul() -> Result<()> {
    let works: [Work<'_>; _] = [
        &product::<f32, f32>([1, 40, 40, 96], 40, &["FMA"]),
        &product::<f32, f32>([1, 1, 200, 300], 200, &["matrix-vector"]),
    ];
    assert_eq!(spare_lines(2, &works)?, [""; 0]);
    Ok(())
}

pub fn ampere_matmul() -> Result<()> {
    let works: [Work<'_>; _] = [
        &product::<bf16, f32>([1, 64, 64, 400], 64, &["mma.sync 64x64"]),
        &product::<bf16, f32>([1, 128, 128, 256], 129, &["mma.sync 128x128"]),
        &product::<f64, f64>([1, 16, 64, 128], 64, &["mma.sync 16x64"]),
    ];
    assert_eq!(spare_lines(5, &works)?, [""; 0]);
    Ok(())
}

/// The batches have more tiles than there are blocks, and the depths go round the ring of stages.
pub fn hopper_matmul() -> Result<()> {
    let works: [Work<'_>; _] = [
        &product::<bf16, f32>([1, 256, 256, 320], 256, &["wgmma 128x256", "cluster"]),
        &product::<bf16, bf16>([17, 64, 64, 64], 64, &["wgmma 64x64"]),
        &product::<bf16, f32>([1, 64, 128, 64], 129, &["wgmma 64x128"]),
        &product::<f32, f32>([1, 64, 64, 320], 64, &["wgmma 64x64", "3 planes"]),
    ];
    assert_eq!(spare_lines(15, &works)?, [""; 0]);
    Ok(())
}
