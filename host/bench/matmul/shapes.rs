//! The shapes of the matmul sweep.

use crate::{Layout, bench::Plan};
use rand::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub count: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// Whether A and B are stored column-major. C is always row-major.
    pub transposed: [bool; 2],
}

impl Shape {
    fn new([m, n, k]: [usize; 3]) -> Self {
        Self { count: 1, m, n, k, transposed: [false; 2] }
    }

    fn stored(self, transposed: [bool; 2]) -> Self {
        Self { transposed, ..self }
    }

    pub fn is_large_square(&self) -> bool {
        [4096, 8192].iter().any(|&side| *self == Self::new([side; 3]))
    }

    /// The layouts of A and B.
    pub fn layouts(&self) -> [Layout; 2] {
        [(self.m, self.k, self.transposed[0]), (self.k, self.n, self.transposed[1])].map(
            |(rows, columns, transposed)| {
                let order = if transposed { Layout::column_major } else { Layout::row_major };
                order(rows, columns).batched(self.count, rows * columns)
            },
        )
    }
}

/// Weights as a framework stores them: a row for each output.
const WEIGHTS: [bool; 2] = [false, true];

pub fn list(plan: &Plan) -> Vec<Shape> {
    if plan.simulated {
        return vec![Shape::new([64; 3]), Shape::new([255, 257, 253])];
    }
    let mut shapes =
        Vec::from([[1024; 3], [2048; 3], [4096; 3], [8192; 3], [4095, 4097, 4093]].map(Shape::new));
    if !plan.full {
        return shapes;
    }
    shapes.extend(
        [64, 128, 256, 384, 512, 768, 1536, 3072, 6144, 16384].map(|side| Shape::new([side; 3])),
    );
    for tokens in [1, 8, 32, 128, 512, 4096] {
        let layers = [[4096, 4096], [11008, 4096], [4096, 11008], [3072, 768]];
        shapes.extend(
            layers.map(|[outputs, inputs]| Shape::new([tokens, outputs, inputs]).stored(WEIGHTS)),
        );
    }
    let thin =
        [[1, 4096, 4096], [16, 4096, 4096], [4096, 1, 4096], [8192, 16, 1024], [4096, 4096, 128]];
    let deep = [[64, 64, 65536], [256, 256, 32768], [1024, 1024, 16384]];
    let odd = [[127, 129, 131], [1000, 1000, 1000], [1023, 1025, 1027], [2049, 2047, 511]];
    shapes.extend(thin.into_iter().chain(deep).chain(odd).map(Shape::new));
    let batches =
        [(4096, [32; 3]), (1024, [64; 3]), (256, [128; 3]), (64, [512, 512, 64]), (16, [1024; 3])];
    shapes.extend(batches.map(|(count, sizes)| Shape { count, ..Shape::new(sizes) }));
    for transposed in [[false, true], [true, false], [true, true]] {
        shapes.extend([512, 2048].map(|side| Shape::new([side; 3]).stored(transposed)));
    }
    let mut random = plan.shapes();
    for multiple in [1, 1, 8, 8, 64, 64] {
        let sizes = [(); 3].map(|()| {
            (random.random_range(6.0..12.5_f64).exp2() as usize).next_multiple_of(multiple)
        });
        shapes.push(Shape::new(sizes).stored(random.random()));
    }
    shapes
}
