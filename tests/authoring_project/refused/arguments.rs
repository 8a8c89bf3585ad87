use warpsmith::Buffer;
use warpsmith_std::prelude::*;

#[kernel]
fn scale(_by: f32, _x: &[f32], _y: &mut Out<f32>) {}

fn too_few(x: Buffer<f32>) {
    scale(2.0, &x);
}

fn wrong_element(x: Buffer<f64>, mut y: Buffer<f32>) {
    scale(2.0, &x, &mut y);
}

fn host_reference(x: &[f32], mut y: Buffer<f32>) {
    scale(2.0, x, &mut y);
}

fn scalar_for_buffer(mut y: Buffer<f32>) {
    scale(2.0, 3_usize, &mut y);
}

fn shared_output(x: Buffer<f32>, y: Buffer<f32>) {
    scale(2.0, &x, &y);
}

fn main() {}
