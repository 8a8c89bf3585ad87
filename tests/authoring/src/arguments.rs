//! Arguments of every shape, and the language's features.

use crate::Kernels;
use authoring_kernels::{arguments::*, language};
use rand::prelude::*;
use warpsmith::{Device, Grid, Result, f16};
use warpsmith_std::glam::*;

pub fn mixed_arguments_arrive_intact(device: &Device) -> Result<()> {
    let padded = Padded { small: 2, wide: 0.1, middle: 515 };
    let (aligned, half) = (Aligned([1.5, 2.5, 3.5]), f16::from_f32(0.3));
    let sent = Mixed(1, padded, -7, aligned, [4, 5, 6], u128::MAX / 7, half, Line(99));
    let mut out = device.zeros(1)?;
    let call = echo(sent.0, sent.1, sent.2, (), sent.3, sent.4, sent.5, sent.6, sent.7, &mut out);
    device.load(Kernels)?.launch(Grid::blocks(1).block(1), call)?;
    assert_eq!(device.download(&out)?, [sent]);
    Ok(())
}

pub fn enums_and_single_elements_arrive_intact(device: &Device) -> Result<()> {
    let (kernels, offsets) = (device.load(Kernels)?, device.upload(&[f64::NAN, 0.5])?);
    let (mut values, mut changed) = (device.upload(&[1.0, 2.0])?, device.zeros::<u32>(3)?);
    let scale = Step::Scale { by: 4.0, negate: true };
    for (step, sign) in [(Step::Keep, '+'), (Step::Add(-3), '+'), (scale, '−')] {
        kernels.launch(2, apply(step, sign, offsets.at(1), changed.at_mut(1), &mut values))?;
    }
    assert_eq!(device.download(&values)?, [5.5, 1.5]);
    assert_eq!(device.download(&changed)?, [0, 4, 0]);
    Ok(())
}

pub fn glam_gives_the_hosts_bits(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(1);
    let points: Vec<_> = (0..500).map(|_| Vec3::from_array(random.random()) - 0.5).collect();
    let (turn, shift) = (Quat::from_rotation_y(0.7), vec2(1.0, -2.0));
    let camera = Mat4::from_scale_rotation_translation(vec3(1.0, 2.0, 3.0), turn, Vec3::X);
    let (input, mut out) = (device.upload(&points)?, device.upload(&[Vec4::NAN; 500])?);
    device.load(Kernels)?.launch(500, transform(1, turn, camera, shift, &input, &mut out))?;
    let expected: Vec<_> = points.iter().map(|&point| place(point, turn, camera, shift)).collect();
    assert_eq!(device.download(&out)?, expected);
    Ok(())
}

pub fn ordinary_rust_gives_the_hosts_answers(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(2);
    let seeds: Vec<u128> = (0..500).map(|_| random.random()).collect();
    let bytes: Vec<u8> = (0..16).map(|_| if random.random() { 200 } else { 3 }).collect();
    let (inputs, mut out) = ((device.upload(&seeds)?, device.upload(&bytes)?), device.zeros(500)?);
    device.load(Kernels)?.launch(500, language::ordinary(&inputs.0, &inputs.1, &mut out))?;
    for (got, seed) in device.download(&out)?.into_iter().zip(seeds) {
        assert_eq!(got, language::exercise(seed, &bytes), "seed {seed}");
    }
    Ok(())
}
