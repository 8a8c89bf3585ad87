//! Sets up the ray tracer's scene, and saves its picture.

use crate::Kernels;
use gallery_kernels::raytrace::{self, Camera, Sphere};
use std::io::Write;
use warpsmith::{Device, Result};
use warpsmith_std::glam::{Quat, Vec3, vec3};

/// A mirror ball in a ring of coloured ones, as rows of RGB pixels.
pub fn render(device: &Device, width: usize, height: usize) -> Result<Vec<[u8; 3]>> {
    let ball = |place: Vec3, radius, colour, shine| Sphere {
        centre: place.with_y(radius),
        radius,
        colour,
        shine,
    };
    let ring = (0..9).map(|index| {
        let turn = Quat::from_rotation_y((index as f32 + 0.5) * std::f32::consts::TAU / 9.0);
        let hue = Quat::from_axis_angle(Vec3::ONE.normalize(), index as f32 * 0.7);
        ball(turn * Vec3::Z * 2.3, 0.45, (hue * vec3(0.9, 0.1, 0.1)).max(Vec3::ZERO), 0.15)
    });
    let spheres: Vec<_> = ring.chain([ball(Vec3::ZERO, 1.1, Vec3::ONE, 0.9)]).collect();
    let camera = Camera {
        position: vec3(0.0, 2.2, 6.2),
        rotation: Quat::from_rotation_x(-0.25),
        focal_length: 1.35,
    };

    let (spheres, mut image) = (device.upload(&spheres)?, device.alloc(width * height)?);
    let call = raytrace::render(camera, &spheres, image.rows_mut(width)?);
    device.load(Kernels)?.launch((width, height), call)?;
    device.download(&image)
}

/// Writes rows of `width` pixels as a PNG.
pub fn write_png(pixels: &[[u8; 3]], width: usize, file: impl Write) -> anyhow::Result<()> {
    let mut encoder =
        png::Encoder::new(file, width.try_into()?, (pixels.len() / width).try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
