use warpsmith::Buffer;
use warpsmith_std::prelude::*;

#[kernel]
fn copy(_x: &[f32], _y: &mut Out<f32>) {}

#[kernel]
unsafe fn raw(_y: *mut f32) {}

fn input_as_output(mut x: Buffer<f32>) {
    let _ = copy(&x, &mut x);
}

fn unsafe_kernel(mut x: Buffer<f32>) {
    let _ = raw(&mut x);
}

fn one_element_twice(out: &mut Out<f32>) {
    let (first, second) = (out.element(), out.element());
    drop((first, second));
}

fn main() {}
