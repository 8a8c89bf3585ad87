//! The matmul cases. A shape is M, N, K, after the count if it is a batch.

mod peer;
mod shapes;

use super::{Case, Contest, Plan, Random, Rig, Sample, Work};
use crate::{Buffer, Gemm, Layout, MatmulInput, MatmulOutput, Matrix, Precision, bf16, f16};
use anyhow::{Result, ensure};
use peer::{Peer, PeerType};
use shapes::Shape;

/// Elements of each output that are compared with an `f64` product.
const CHECKED: usize = 48;

pub fn cases(plan: &Plan) -> Vec<Case> {
    let shapes = shapes::list(plan);
    let mut cases = Vec::new();
    for &shape in &shapes {
        cases.push(case::<f32>(shape, Precision::Default));
        if shape.is_large_square() {
            cases.push(case::<f32>(shape, Precision::Fast));
        }
    }
    cases.extend(shapes.iter().map(|&shape| case::<bf16>(shape, Precision::Default)));
    let in_sweep = shapes.iter().filter(|shape| plan.full || shape.is_large_square());
    cases.extend(in_sweep.clone().map(|&shape| case::<f16>(shape, Precision::Default)));
    cases.extend(in_sweep.map(|&shape| case::<f64>(shape, Precision::Default)));
    cases
}

fn case<T: MatmulInput + MatmulOutput<T> + Sample + PeerType>(
    shape: Shape,
    precision: Precision,
) -> Case {
    let Shape { count, m, n, k, transposed } = shape;
    let layout =
        ["", "_nt", "_tn", "_tt"][2 * usize::from(transposed[0]) + usize::from(transposed[1])];
    let op = format!("matmul{}{layout}", if precision == Precision::Fast { "_fast" } else { "" });
    let sizes = &[count, m, n, k][usize::from(count == 1)..];
    Case::new(op, T::NAME, sizes, Work::Flops(2 * count * m * n * k), "cuBLAS", move |rig| {
        let [a, b] = shape.layouts();
        let buffers = Buffers {
            a: rig.random::<T>(a.span())?,
            b: rig.random::<T>(b.span())?,
            ours: rig.poisoned(count * m * n)?,
            peers: rig.poisoned(count * m * n)?,
        };
        let peer = rig.blas().map(|blas| Peer::fastest(rig, blas, shape, &buffers)).transpose()?;
        let has_peer = peer.is_some();
        let ours = move |buffers: &mut Buffers<T>| {
            let (a, b) = (Matrix::new(&buffers.a.buffer, a)?, Matrix::new(&buffers.b.buffer, b)?);
            Ok(rig.device.gemm(
                a,
                b,
                buffers.ours.matrices_mut(count, m, n)?,
                Gemm::new().precision(precision),
            )?)
        };
        let check = move |buffers: &mut Buffers<T>| {
            let outputs =
                [&buffers.ours, &buffers.peers].into_iter().take(1 + usize::from(has_peer));
            outputs.into_iter().try_for_each(|output| buffers.check(rig, [a, b], output))
        };
        Ok(Contest::new(
            buffers,
            ours,
            peer.map(|peer| move |_: &mut Buffers<T>| peer.run()),
            check,
        ))
    })
}

struct Buffers<T> {
    a: Random<T>,
    b: Random<T>,
    ours: Buffer<T>,
    peers: Buffer<T>,
}

impl<T: Sample + PeerType> Buffers<T> {
    /// Compares elements that are spread over the whole output, its corners among them.
    fn check(&self, rig: &Rig, [a, b]: [Layout; 2], output: &Buffer<T>) -> Result<()> {
        let ([_, m, depth], [.., n]) = (a.shape(), b.shape());
        for index in (0..CHECKED).map(|step| step * (output.len() - 1) / (CHECKED - 1)) {
            let (matrix, row, column) = (index / n / m, index / n % m, index % n);
            let exact: f64 = (0..depth)
                .map(|k| self.a.at(a.index(matrix, row, k)) * self.b.at(b.index(matrix, k, column)))
                .sum();
            let got = rig.device.download(output.slice(index..=index))?[0].to_f64();
            let tolerance = T::TOLERANCE * (exact.abs() + (depth as f64).sqrt());
            ensure!((got - exact).abs() <= tolerance, "element {index} is {got}, not {exact}");
        }
        Ok(())
    }
}
