//! Each example against a reference on the host, and a GPU's picture against the simulator's.

use gallery::{Kernels, TooNew, nbody, raytrace, stumbles};
use gallery_kernels::{
    nbody::SOFTENING,
    stumbles::{Exponential, Smoothstep},
};
use rand::prelude::*;
use std::{io::Cursor, process::ExitCode};
use warpsmith::{Device, Error, Result};
use warpsmith_std::glam::DVec3;
use warpsmith_testkit::{Suite, named};

fn random(len: usize) -> Vec<f32> {
    StdRng::seed_from_u64(len as u64).random_iter().take(len).collect()
}

fn matmul_matches_f64(device: &Device) -> Result<()> {
    let [m, n, k] = [37, 21, 50];
    let (a, b) = (random(m * k), random(k * n));
    for (index, got) in stumbles::matmul(device, &a, &b, [m, n, k])?.into_iter().enumerate() {
        let term = |step| f64::from(a[index / n * k + step]) * f64::from(b[step * n + index % n]);
        let exact: f64 = (0..k).map(term).sum();
        assert!(
            (f64::from(got) - exact).abs() < 1e-6 * exact,
            "element {index}: {got} for {exact}"
        );
    }
    Ok(())
}

fn forty_two_is_stored(device: &Device) -> Result<()> {
    assert_eq!(stumbles::store_42(device)?, 42);
    Ok(())
}

fn digits_are_filled_or_refused(device: &Device) -> Result<()> {
    assert_eq!(stumbles::Digits::new(device, Kernels)?.to_vec()?, (0..10).collect::<Vec<_>>());
    // The suite forces every device to an older target.
    let error = stumbles::Digits::new(device, TooNew).err().expect("sm_120 is too new");
    assert!(matches!(error, Error::UnsupportedGpu { .. }), "{error}");
    assert!(error.to_string().contains("sm_120"), "{error}");
    Ok(())
}

fn magnitude_matches_f64(device: &Device) -> Result<()> {
    let vector = random(50_001);
    let exact = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    let got = stumbles::magnitude(device, &vector)?;
    assert!((f64::from(got) - exact).abs() < 2e-7 * exact, "{got} for {exact}");
    Ok(())
}

fn cubics_use_their_own_constants(device: &Device) -> Result<()> {
    let x = [0.0, 0.25, -3.0];
    assert_eq!(stumbles::evaluate::<Smoothstep>(device, &x)?, [0.0, 0.15625, 81.0]);
    for (got, x) in stumbles::evaluate::<Exponential>(device, &x)?.into_iter().zip(x) {
        assert!((got - (1.0 + x + x * x / 2.0 + x * x * x / 6.0)).abs() < 1e-14, "{got} at {x}");
    }
    Ok(())
}

fn nbody_matches_f64(device: &Device) -> Result<()> {
    let bodies = nbody::cloud(700);
    let (moved, velocities) = nbody::simulate(device, &bodies, 1)?;
    let time = f64::from(nbody::TIME_STEP);
    for (index, own) in bodies.iter().enumerate() {
        let pulls = bodies.iter().map(|other| {
            let to = (other.as_dvec4() - own.as_dvec4()).truncate();
            to * f64::from(other.w) * (to.length_squared() + f64::from(SOFTENING)).powf(-1.5)
        });
        let velocity = pulls.sum::<DVec3>() * time;
        let body = own.as_dvec4() + (velocity * time).extend(0.0);
        assert!(velocities[index].as_dvec3().abs_diff_eq(velocity, 5e-6 * time), "body {index}");
        assert!(moved[index].as_dvec4().abs_diff_eq(body, 1e-7), "body {index}");
    }
    Ok(())
}

fn the_picture_is_the_simulators(device: &Device) -> Result<()> {
    let (width, height) = (97, 55);
    let pixels = raytrace::render(device, width, height)?;
    let [red, _, blue] = pixels[0];
    assert!(blue > 230 && red < blue - 20, "the corner is not sky: {:?}", pixels[0]);
    let is_red = |[red, green, blue]: &[u8; 3]| *red / 3 * 2 > *green.max(blue);
    assert!(pixels.iter().filter(|pixel| is_red(pixel)).count() > 20, "the red ball is missing");
    assert!(pixels == raytrace::render(&Device::cpu()?, width, height)?);

    let mut file = Vec::new();
    raytrace::write_png(&pixels, width, &mut file).unwrap();
    let mut decoded = vec![0; 3 * pixels.len()];
    png::Decoder::new(Cursor::new(file)).read_info().unwrap().next_frame(&mut decoded).unwrap();
    assert!(decoded == pixels.as_flattened());
    Ok(())
}

fn main() -> ExitCode {
    let tests = named![
        matmul_matches_f64,
        forty_two_is_stored,
        digits_are_filled_or_refused,
        magnitude_matches_f64,
        cubics_use_their_own_constants,
        nbody_matches_f64,
        the_picture_is_the_simulators,
    ];
    Suite::default().everywhere(&tests).run()
}
