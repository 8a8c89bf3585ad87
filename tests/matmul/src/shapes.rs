//! Every kernel on random shapes, layouts and options.

use crate::product::{Placement, Plans, Product};
use rand::prelude::*;
use warpsmith::{
    Activation, Arch, Device, Gemm, Layout, Matrix, MatrixMut, Precision, Result, bf16, f16,
};

/// Checks one product in the `index`-th pair of types.
fn check_as(index: usize, product: &Product, device: &Device, plans: Plans) -> Result<Vec<String>> {
    match index % 7 {
        0 | 4 => product.check::<f32, f32>(device, plans),
        1 => product.check::<bf16, bf16>(device, plans),
        2 => product.check::<f64, f64>(device, plans),
        3 => product.check::<f16, f32>(device, plans),
        5 => product.check::<f16, f16>(device, plans),
        _ => product.check::<bf16, f32>(device, plans),
    }
}

pub fn random_products(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(6);
    let (rounds, largest) = if device.is_simulator() { (42, 70) } else { (84, 300) };
    for round in 0..rounds {
        let mut side = |largest: usize| match random.random_range(0..12) {
            0 => 0,
            1 | 2 => 1,
            3 | 4 => random.random_range(2..20),
            _ => random.random_range(2..largest),
        };
        let (count, m, n, k) = (side(3) % 4, side(largest), side(largest), side(3 * largest));
        check_as(round, &Product::random(&mut random, count, m, n, k), device, Plans::Chosen)?;
    }
    Ok(())
}

/// The kernels that the device's variant adds to those of older ones, or all of them on a GPU.
fn newest_kernels(device: &Device) -> Plans {
    match device.arch() {
        _ if !device.is_simulator() => Plans::Each(|_| true),
        Arch::Sm75 => Plans::Each(|_| true),
        Arch::Sm80 => Plans::Each(|plan| plan.starts_with("mma")),
        _ => Plans::Each(|plan| {
            plan.starts_with("wgmma") || plan.starts_with("mma") && plan.contains("x16,")
        }),
    }
}

/// Bit 0 of `LAYOUTS` makes A column-major, and bit 1 does so for B.
pub fn every_kernel<const LAYOUTS: usize>(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(7 + LAYOUTS as u64);
    let (m, n, k) = if device.is_simulator() { (70, 75, 270) } else { (261, 283, 270) };
    let orders = [Layout::row_major_with_pitch, Layout::column_major_with_pitch];
    let mut kernels = 0;
    let simulated_types = [[0, 5], [1, 4], [2, 6], [3, 4]][LAYOUTS];
    for types in (0..7).filter(|types| !device.is_simulator() || simulated_types.contains(types)) {
        let mut product = Product { alpha: 1.0, ..Product::random(&mut random, 1, m, n, k) };
        product.a.layout = orders[LAYOUTS % 2](m, k, 480 - types % 2);
        product.b.layout = orders[LAYOUTS / 2](k, n, 472);
        product.precision = Precision::Fast;
        kernels += check_as(types, &product, device, newest_kernels(device))?.len();
    }
    assert!(kernels >= 2, "only {kernels} plans ran");
    Ok(())
}

/// More tiles than blocks, so that persistent kernels go round their rings many times.
pub fn many_tiles_with_fused_stores<const CASE: usize>(device: &Device) -> Result<()> {
    let (count, m, n, k) =
        if device.is_simulator() { (18, 8, 72, 70) } else { (140, 136, 40, 136) };
    let (types, activation) =
        [(0, Activation::Relu), (1, Activation::Gelu), (3, Activation::None)][CASE];
    let product =
        Product { activation, has_bias: true, alpha: 0.5, ..Product::dense(count, m, n, k) };
    check_as(types, &product, device, newest_kernels(device)).map(drop)
}

pub fn matrix_times_vector(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(8);
    let mut ran = Vec::new();
    for round in 0..14 {
        let (long, k) = (random.random_range(2..100), random.random_range(2100..4500));
        let (m, n) = if round % 2 == 0 { (1, long) } else { (long, 1) };
        let mut product =
            Product { alpha: 2.0, ..Product::random(&mut random, 1 + round % 2, m, n, k) };
        let vector = if m == 1 { &mut product.a } else { &mut product.b };
        *vector = Placement {
            offset: round % 3 / 2,
            ..Placement::dense(1, if m == 1 { 1 } else { k }, if m == 1 { k } else { 1 })
        };
        ran.extend(check_as(
            round,
            &product,
            device,
            Plans::Each(|plan| plan.starts_with("matrix-vector")),
        )?);
    }
    assert!(ran.len() >= 14 && ran.iter().any(|plan| plan.contains("splits")), "{ran:?}");
    Ok(())
}

pub fn a_small_workspace_gives_panels_or_plain_kernels(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(9);
    let mut in_panels = false;
    for (count, m, n, limit) in [
        (1, 1100, 1300, 3_500_000),
        (1, 2100, 1000, 3_500_000),
        (5, 600, 500, 4_000_000),
        (1, 600, 500, 0),
    ] {
        let random = Product::random(&mut random, count, m, n, 512);
        let product = Product { workspace_limit: limit, has_bias: true, alpha: 1.0, ..random };
        let plan = product.check::<f32, f32>(device, Plans::Chosen)?.remove(0);
        let bytes: usize =
            plan.rsplit(", ").next().unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!(bytes <= limit, "{plan}");
        in_panels |= plan.contains("panels");
    }
    assert!(in_panels || device.arch() != Arch::Sm90a);
    Ok(())
}

/// Odd pitches need a repacked copy, which here only fits a panel at a time.
pub fn panels_keep_bias_and_position(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(10);
    let mut in_panels = 0;
    for (count, m, n) in [(1, 1101, 65), (1, 65, 1101), (3, 301, 65)] {
        let mut product = Product {
            workspace_limit: 220_000,
            has_bias: true,
            ..Product::dense(count, m, n, 127)
        };
        product.c = Placement::random(&mut random, [count, m, n], false);
        in_panels +=
            usize::from(product.check::<bf16, f32>(device, Plans::Chosen)?[0].contains("panels"));
    }
    assert!(in_panels > 0);
    Ok(())
}

pub fn results_repeat_bit_for_bit(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(11);
    let (side, depth) = if device.is_simulator() { (16, 4000) } else { (200, 20_000) };
    let data: Vec<f32> = (0..side * depth).map(|_| random.random_range(-1.0..1.0)).collect();
    let (a, mut c) = (device.upload(&data)?, device.alloc::<f32>(side * side)?);
    let (a, b) = (a.matrix(side, depth)?, a.matrix(depth, side)?);
    assert!(
        device.plan(a, b, &c.matrix_mut(side, side)?, Gemm::new())?.to_string().contains("splits")
    );
    let mut run =
        || device.matmul(a, b, c.matrix_mut(side, side)?).and_then(|()| device.download(&c));
    let first = run()?;
    for _ in 0..3 {
        assert!(run()? == first);
    }
    Ok(())
}

pub fn bad_shapes_are_named(device: &Device) -> Result<()> {
    let (a, mut c) = (device.zeros::<f32>(12)?, device.zeros::<f32>(9)?);
    let message = |result: Result<()>| result.unwrap_err().to_string();
    let (tall, wide) = (a.matrix(4, 3)?, a.matrix(3, 4)?);
    assert!(
        message(device.matmul(wide, wide, c.matrix_mut(3, 3)?))
            .contains("4 columns but the second has 3 rows")
    );
    assert!(message(device.matmul(tall, wide, c.matrix_mut(3, 3)?)).contains("the product is 4x4"));
    assert!(
        message(device.matmul(a.matrices(2, 3, 2)?, a.matrices(2, 2, 3)?, c.matrix_mut(3, 3)?))
            .contains("1 or 1 matrices")
    );
    assert!(
        message(device.gemm(wide, tall, c.matrix_mut(3, 3)?, Gemm::new().bias(&a)))
            .contains("12 elements does not suit 3 columns")
    );
    assert!(message(a.matrix(5, 3).map(drop)).contains("12 elements are not a 5x3 matrix"));
    assert!(message(a.matrix(usize::MAX, 2).map(drop)).contains("are not"));
    assert!(
        message(Matrix::new(&a, Layout::row_major_with_pitch(3, 4, 5)).map(drop))
            .contains("needs 14 elements")
    );
    assert!(
        message(MatrixMut::new(&mut c, Layout::row_major_with_pitch(3, 3, 2)).map(drop))
            .contains("overlaps")
    );
    assert!(
        message(MatrixMut::new(&mut c, Layout::row_major(2, 2).batched(2, 0)).map(drop))
            .contains("overlaps")
    );
    assert!(message(wide.block(1..4, 0..1).map(drop)).contains("not inside"));
    Ok(())
}

pub fn blocks_address_their_own_elements(device: &Device) -> Result<()> {
    let a = device.upload(&(0..20).map(f64::from).collect::<Vec<_>>())?;
    let mut c = device.zeros::<f64>(6)?;
    let (row, columns) = (a.matrix(4, 5)?.block(1..2, 3..5)?, a.matrix(4, 5)?.block(2..4, 0..2)?);
    device.matmul(row, columns, c.matrix_mut(2, 3)?.block(1..2, 1..3)?)?;
    assert_eq!(
        device.download(&c)?,
        [0.0, 0.0, 0.0, 0.0, 8.0 * 10.0 + 9.0 * 15.0, 8.0 * 11.0 + 9.0 * 16.0]
    );
    Ok(())
}
