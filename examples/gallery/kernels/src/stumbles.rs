//! The kernels of five programs that are easy to get wrong in CUDA.

use warpsmith_std::prelude::*;

/// `c = a b` for row-major `a` of `m` by `k` and `b` of `k` by `n`.
///
/// It needs square blocks, and dynamic shared memory for two tiles of a block's size.
#[kernel]
pub fn matmul(a: &[f32], b: &[f32], c: &mut Out2d<f32>, m: usize, n: usize, k: usize) {
    let (side, own, place) =
        (thread::block_dim().x as usize, thread::thread_idx(), thread::index_2d());
    let (x, y, column, row) = (own.x as usize, own.y as usize, place.x as usize, place.y as usize);
    let (a_tile, b_tile) = shared::dynamic::<f32>().split_at(side * side);
    let mut sum = 0.0;
    for start in (0..k).step_by(side) {
        let (in_a, in_b) = (row < m && start + x < k, start + y < k && column < n);
        a_tile.set(y * side + x, if in_a { a[row * k + start + x] } else { 0.0 });
        b_tile.set(y * side + x, if in_b { b[(start + y) * n + column] } else { 0.0 });
        thread::sync_threads();
        for step in 0..side {
            sum = a_tile.get(y * side + step).mul_add(b_tile.get(step * side + x), sum);
        }
        thread::sync_threads();
    }
    if let Some((_, _, c)) = c.element() {
        *c = sum;
    }
}

/// Stores `value`. It has four bytes and the buffer's address has eight, and nobody has to know.
#[kernel]
pub fn store(value: i32, out: &mut Out<i32>) {
    out.iter_mut().for_each(|(_, out)| *out = value);
}

/// Stores each element's index.
#[kernel]
pub fn count_up(out: &mut Out<u32>) {
    out.iter_mut().for_each(|(index, out)| *out = index as u32);
}

/// The sum of the squares of `x`, in one pass.
#[kernel]
pub fn sum_of_squares(x: &[f32], total: &mut Total<f32>) {
    x.map(|x| x * x).sum(total);
}

/// The coefficients of `A + B[0] x + B[1] x^2 + B[2] x^3`.
pub trait Cubic {
    /// The constant term.
    const A: f64;
    /// The other coefficients, from the lowest power up.
    const B: [f64; 3];
}

/// The start of the series of `e^x`.
pub struct Exponential;

impl Cubic for Exponential {
    const A: f64 = 1.0;
    const B: [f64; 3] = [1.0, 1.0 / 2.0, 1.0 / 6.0];
}

/// The curve from 0 to 1 that is flat at both ends.
pub struct Smoothstep;

impl Cubic for Smoothstep {
    const A: f64 = 0.0;
    const B: [f64; 3] = [0.0, 3.0, -2.0];
}

/// Replaces each value with the cubic of it.
#[kernel(instances(Exponential, Smoothstep))]
pub fn evaluate<C: Cubic>(values: &mut Out<f64>) {
    for (_, x) in values.iter_mut() {
        *x = C::A + C::B.iter().rfold(0.0, |sum, coefficient| (sum + coefficient) * *x);
    }
}
