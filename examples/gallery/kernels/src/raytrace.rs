//! A ray tracer: mirrored spheres on a chequered floor, with the sun's shadows.

use warpsmith_std::{
    glam::{Quat, Vec3, vec3},
    prelude::*,
};

const BOUNCES: usize = 5;
/// Each pixel averages a square of rays with this many on a side.
const SAMPLES: usize = 3;
const SUN: Vec3 = vec3(-0.48, 0.8, 0.36);
/// Keeps a ray from hitting the surface that it leaves.
const NEAREST: f32 = 1e-3;

/// A coloured ball.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Sphere {
    /// Its centre.
    pub centre: Vec3,
    /// Its radius.
    pub radius: f32,
    /// The share of red, green and blue that it scatters.
    pub colour: Vec3,
    /// The share of light that it mirrors.
    pub shine: f32,
}

/// A pinhole that looks along its own -z.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Camera {
    /// Where it is.
    pub position: Vec3,
    /// How it is turned.
    pub rotation: Quat,
    /// The distance to the image, in image heights.
    pub focal_length: f32,
}

#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

struct Hit {
    point: Vec3,
    normal: Vec3,
    colour: Vec3,
    shine: f32,
}

impl Ray {
    fn distance_to(self, sphere: &Sphere) -> Option<f32> {
        let to_centre = sphere.centre - self.origin;
        let along = to_centre.dot(self.direction);
        let square = sphere.radius * sphere.radius - (to_centre.length_squared() - along * along);
        (square > 0.0).then(|| along - square.sqrt()).filter(|&distance| distance > NEAREST)
    }

    fn first_hit(self, spheres: &[Sphere]) -> Option<Hit> {
        let at = |distance: f32| self.origin + self.direction * distance;
        let hits = spheres.iter().filter_map(|sphere| Some((self.distance_to(sphere)?, sphere)));
        if let Some((distance, sphere)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
            let (point, Sphere { colour, shine, .. }) = (at(distance), *sphere);
            return Some(Hit { point, normal: (point - sphere.centre).normalize(), colour, shine });
        }
        let point = (self.direction.y < 0.0).then(|| at(-self.origin.y / self.direction.y))?;
        let is_dark = (point.x.floor() as i32 ^ point.z.floor() as i32) & 1 == 1;
        let colour = Vec3::splat(if is_dark { 0.2 } else { 0.75 });
        Some(Hit { point, normal: Vec3::Y, colour, shine: 0.2 })
    }

    fn light(mut self, spheres: &[Sphere]) -> Vec3 {
        let (mut light, mut weight) = (Vec3::ZERO, 1.0);
        for _ in 0..BOUNCES {
            let Some(hit) = self.first_hit(spheres) else { break };
            let to_sun = Self { origin: hit.point, direction: SUN };
            let is_lit = spheres.iter().all(|sphere| to_sun.distance_to(sphere).is_none());
            let sun = if is_lit { hit.normal.dot(SUN).max(0.0) } else { 0.0 };
            light += hit.colour * (0.15 + sun) * (1.0 - hit.shine) * weight;
            weight *= hit.shine;
            self = Self { origin: hit.point, direction: self.direction.reflect(hit.normal) };
        }
        let sky = vec3(0.85, 0.9, 1.0).lerp(vec3(0.15, 0.35, 0.9), self.direction.y.abs().sqrt());
        light + sky * weight
    }
}

/// Draws the spheres, which stand on or above the floor, as RGB pixels.
#[kernel(block = (16, 16))]
pub fn render(camera: Camera, spheres: &[Sphere], image: &mut Out2d<[u8; 3]>) {
    let (width, height) = (image.columns() as f32, image.rows() as f32);
    for (row, column, pixel) in image.iter_mut() {
        let rays = (0..SAMPLES * SAMPLES).map(|sample| {
            let offset = |step: usize| (step as f32 + 0.5) / SAMPLES as f32;
            let right = column as f32 + offset(sample % SAMPLES) - width / 2.0;
            let up = height / 2.0 - row as f32 - offset(sample / SAMPLES);
            let direction = vec3(right, up, -camera.focal_length * height).normalize();
            Ray { origin: camera.position, direction: camera.rotation * direction }
        });
        let light = rays.map(|ray| ray.light(spheres)).sum::<Vec3>() / (SAMPLES * SAMPLES) as f32;
        *pixel = light.to_array().map(|channel| (channel.sqrt() * 255.0).round() as u8);
    }
}
