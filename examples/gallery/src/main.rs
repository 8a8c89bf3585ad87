//! Runs one program of the gallery, on the first GPU or on the simulator.

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use gallery::{Kernels, TooNew, nbody, raytrace, stumbles};
use gallery_kernels::stumbles::{Exponential, Smoothstep};
use std::{fs, path::PathBuf};
use warpsmith::Device;

/// Example programs. WARPSMITH_DEVICE chooses where they run.
#[derive(Parser)]
enum Program {
    /// Five programs that are easy to get wrong in CUDA.
    Stumbles,
    /// Let a cloud of bodies fall in on itself.
    Nbody {
        #[arg(long, default_value_t = 2048)]
        bodies: usize,
        #[arg(long, default_value_t = 50)]
        steps: usize,
    },
    /// Draw a scene of spheres as a PNG.
    Raytrace {
        #[arg(default_value = "spheres.png")]
        output: PathBuf,
        #[arg(long, default_value_t = 640, value_parser = value_parser!(u16).range(2..))]
        width: u16,
    },
}

fn main() -> Result<()> {
    let (program, device) = (Program::parse(), Device::new()?);
    match program {
        Program::Stumbles => show_stumbles(&device)?,
        Program::Nbody { bodies, steps } => {
            let before = nbody::cloud(bodies);
            let (after, _) = nbody::simulate(&device, &before, steps)?;
            for (when, cloud) in [("before", before), ("after", after)] {
                let total: f32 = cloud.iter().map(|body| body.truncate().length()).sum();
                println!("mean distance from the centre {when}: {}", total / bodies as f32);
            }
        }
        Program::Raytrace { output, width } => {
            let (width, mut file) = (usize::from(width), Vec::new());
            let pixels = raytrace::render(&device, width, width * 9 / 16)?;
            raytrace::write_png(&pixels, width, &mut file)?;
            fs::write(&output, file)
                .with_context(|| format!("cannot write {}", output.display()))?;
        }
    }
    Ok(())
}

fn show_stumbles(device: &Device) -> Result<()> {
    let a = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    println!("1. product: {:?}", stumbles::matmul(device, &a, &a, [2, 2, 3])?);
    println!("2. stored: {}", stumbles::store_42(device)?);
    println!("3. digits: {:?}", stumbles::Digits::new(device, Kernels)?.to_vec()?);
    if let Err(error) = stumbles::Digits::new(device, TooNew) {
        println!("   built for sm_120: {error}");
    }
    println!("4. magnitude: {}", stumbles::magnitude(device, &[3.0, 4.0, 12.0])?);
    println!("5. exponential: {:?}", stumbles::evaluate::<Exponential>(device, &[0.0, 0.5])?);
    println!("   smoothstep: {:?}", stumbles::evaluate::<Smoothstep>(device, &[0.25, 0.5])?);
    Ok(())
}
