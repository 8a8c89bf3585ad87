//! Ordinary kernels give the same bits on the simulator and the GPU, for one launch shape.

use crate::{
    Kernels,
    conformance::{bits, compare, require_none},
    models::random,
};
use checker_kernels::ordinary;
use rand::prelude::*;
use warpsmith::{Arch, Device, Gemm, Grid, MatmulInput, MatmulOutput, Result, bf16, f16};

const LEN: usize = 3 << 10;

fn data(seed: u64, scale: f32) -> Vec<f32> {
    let draw = |it: &mut StdRng| it.random_range(-1.0..1.0) * 2_f32.powi(it.random_range(-8..8));
    random(seed, LEN, |random| draw(random) * scale)
}

pub fn user_kernels(gpu: &Device) -> Result<()> {
    let tree = compare(gpu, "tree sum", |device| {
        let (x, mut sums) = (device.upload(&data(1, 1.0))?, device.zeros(LEN / 256)?);
        device.load(Kernels)?.launch(LEN, ordinary::tree_sum(&x, &mut sums))?;
        device.download(&sums).map(bits)
    });
    let atomic = compare(gpu, "atomic sums around the subnormals", |device| {
        let (x, mut sums) = (device.upload(&data(2, 1e-38))?, device.upload(&data(3, 1e-38))?);
        device.load(Kernels)?.launch(LEN, ordinary::add_atomically(&x, &mut sums))?;
        device.download(&sums).map(bits)
    });
    let arithmetic = [32, 48, 256, 768].map(|block| {
        compare(gpu, &format!("arithmetic in blocks of {block}"), |device| {
            let (x, mut y) = (device.upload(&data(4, 1.0))?, device.zeros(LEN)?);
            let call = ordinary::exact_arithmetic(&x, &mut y);
            device.load(Kernels)?.launch(Grid::threads(LEN).block(block), call)?;
            Ok(bits(device.download(&y)?.concat()))
        })
    });
    require_none([tree, atomic].into_iter().chain(arithmetic))
}

/// At these lengths the number of blocks does not depend on the device.
pub fn built_in_operations(gpu: &Device) -> Result<()> {
    require_none([1, 1000, 40_001].map(|len| {
        let values = random(5, len, |random| random.random_range(-1.0..1.0_f64));
        compare(gpu, &format!("length {len}"), |device| {
            let mut results: Vec<f64> = Vec::new();
            macro_rules! in_types {
                ($($narrow:expr),*) => {$(
                    let x = device.upload(&values.iter().copied().map($narrow).collect::<Vec<_>>())?;
                    results.extend([device.sum(&x)?, device.dot(&x, &x)?, device.norm(&x)?].map(f64::from));
                    results.extend([device.min(&x)?, device.max(&x)?].map(f64::from));
                )*};
            }
            in_types!(|x| x, |x| x as f32, f16::from_f64, bf16::from_f64);
            let (x, mut sums) = (device.upload(&values)?, device.alloc(len)?);
            device.scan(&x, &mut sums)?;
            results.extend(device.download(&sums)?);
            let mut filled = device.zeros::<f32>(len)?;
            device.fill(&mut filled, 0.1, 0.37)?;
            results.extend(device.download(&filled)?.into_iter().map(f64::from));
            Ok(results.into_iter().map(f64::to_bits).collect())
        })
    }))
}

/// A product by the plan that has all of `words`, which is chosen alike on both devices.
fn product<T: MatmulInput>(
    gpu: &Device,
    narrow: fn(f32) -> T,
    words: &[&str],
) -> Result<Option<String>>
where
    f32: MatmulOutput<T>,
{
    let [m, n, k] = [72, 136, 200];
    let [a, b] =
        [m * k, k * n].map(|len| random(len as u64, len, |it| narrow(it.random_range(-1.0..1.0))));
    compare(gpu, &words.join(", "), |device| {
        let (a, b, mut c) = (device.upload(&a)?, device.upload(&b)?, device.alloc::<f32>(m * n)?);
        let (a, b, output) = (a.matrix(m, k)?, b.matrix(k, n)?, c.matrix_mut(m, n)?);
        let plan = crate::plan_with(device.plans(a, b, &output, Gemm::new())?, words);
        device.gemm(a, b, output, Gemm::new().plan(plan))?;
        device.download(&c).map(bits)
    })
}

/// On Hopper that holds for the tensor-core kernels too.
pub fn matmul(gpu: &Device) -> Result<()> {
    let mut differences = vec![product(gpu, |x| x, &["FMA 64x64"])];
    if gpu.arch() == Arch::Sm90a {
        differences.extend([
            product(gpu, f16::from_f32, &["mma.sync 64x64"]),
            product(gpu, bf16::from_f32, &["wgmma 64x64"]),
            product(gpu, |x| x, &["wgmma 64x64", "3 planes"]),
        ]);
    }
    require_none(differences)
}
