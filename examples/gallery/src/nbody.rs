//! A cloud of bodies that falls in on itself.

use crate::Kernels;
use gallery_kernels::nbody;
use rand::prelude::*;
use warpsmith::{Device, Result};
use warpsmith_std::glam::{Vec3, Vec4};

/// The time of one step.
pub const TIME_STEP: f32 = 0.01;

/// Bodies spread over a cube around the origin, with a total mass near 1.
pub fn cloud(count: usize) -> Vec<Vec4> {
    let mut random = StdRng::seed_from_u64(1);
    let body = |_| {
        let position = Vec3::from_array(random.random()) * 2.0 - 1.0;
        position.extend(random.random_range(0.5..1.5) / count as f32)
    };
    (0..count).map(body).collect()
}

/// The bodies and their velocities after some steps from rest.
pub fn simulate(device: &Device, bodies: &[Vec4], steps: usize) -> Result<(Vec<Vec4>, Vec<Vec3>)> {
    let (module, count) = (device.load(Kernels)?, bodies.len());
    let (mut bodies, mut moved) = (device.upload(bodies)?, device.alloc(count)?);
    let mut velocities = device.zeros(count)?;
    for _ in 0..steps {
        module.launch(count, nbody::step(TIME_STEP, &bodies, &mut velocities, &mut moved))?;
        std::mem::swap(&mut bodies, &mut moved);
    }
    Ok((device.download(&bodies)?, device.download(&velocities)?))
}
