//! One step of gravity between all pairs of bodies.

use warpsmith_std::{
    glam::{Vec3, Vec4},
    math::fast,
    prelude::*,
};

/// The threads of a block, and the bodies that it holds in shared memory at a time.
pub const TILE: usize = 256;
/// Added to each squared distance, so that a body does not pull itself infinitely hard.
pub const SOFTENING: f32 = 0.01;

/// Moves every body by `time`. A body is its position and, in `w`, its mass.
#[kernel(block = TILE as u32)]
pub fn step(time: f32, bodies: &[Vec4], velocities: &mut Out<Vec3>, moved: &mut Out<Vec4>) {
    let tile = shared![Vec4; TILE];
    // Past the end are bodies without mass, so that every thread reaches every barrier.
    let body = |index| bodies.get(index).copied().unwrap_or(Vec4::ZERO);
    let own = body(thread::global_rank());
    let mut acceleration = Vec3::ZERO;
    for start in (0..bodies.len()).step_by(TILE) {
        tile.set(thread::rank() as usize, body(start + thread::rank() as usize));
        thread::sync_threads();
        unroll!(
            32,
            for index in 0..TILE {
                let other = tile.get(index);
                let to = other.truncate() - own.truncate();
                let square = to.z.mul_add(to.z, to.y.mul_add(to.y, to.x.mul_add(to.x, SOFTENING)));
                let inverse = fast::rsqrt(square);
                let pull = other.w * inverse * (inverse * inverse);
                acceleration = to.mul_add(Vec3::splat(pull), acceleration);
            }
        );
        thread::sync_threads();
    }
    if let (Some((_, velocity)), Some((_, moved))) = (velocities.element(), moved.element()) {
        *velocity += acceleration * time;
        *moved = own + (*velocity * time).extend(0.0);
    }
}
