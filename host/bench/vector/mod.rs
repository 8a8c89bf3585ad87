//! The vector cases: which operations are timed, on which types and shapes.

mod contest;
mod fused;
mod operations;
mod peer;
mod reference;
mod transfer;

use super::{Case, Plan, Sample};
use crate::{Element, Float, bf16, f16};
use contest::Layout;
use operations::{of_any, of_floats};
use rand::prelude::*;

/// An element type that the host can check, together with its sums.
trait Checkable: Element<Sum: Sample, Step: From<u8>> + Sample {}
impl<T: Element<Sum: Sample, Step: From<u8>> + Sample> Checkable for T {}

pub fn cases(plan: &Plan) -> Vec<Case> {
    let mut cases = floats::<f32>(&Shapes::new(plan, true));
    if plan.full {
        let shapes = Shapes::new(plan, false);
        cases.extend(
            [floats::<f64>, floats::<f16>, floats::<bf16>].iter().flat_map(|of| of(&shapes)),
        );
        let integers = [of_any::<i32>, of_any::<u32>, of_any::<i64>, of_any::<u64>];
        cases.extend(integers.iter().flat_map(|of| of(&shapes, false)));
    }
    cases.push(fused::case(1 << if plan.simulated { 16 } else { 26 }));
    cases.extend(transfer::cases(1 << if plan.simulated { 20 } else { 30 }));
    cases
}

fn floats<T: Checkable + Float>(shapes: &Shapes) -> Vec<Case> {
    of_any::<T>(shapes, true).into_iter().chain(of_floats::<T>(shapes)).collect()
}

/// The shapes for one element type.
struct Shapes {
    vectors: Vec<Layout>,
    /// For results that return to the host, where latency is what counts.
    small: Vec<Layout>,
    matrices: Vec<Layout>,
}

impl Shapes {
    fn new(plan: &Plan, is_main_type: bool) -> Self {
        let mut random = plan.shapes();
        let vector = |exponent: &u32| Layout::vector(1 << exponent);
        if plan.simulated {
            let odd = Layout::vector(random.random_range(1 << 12..1 << 15) | 1).unaligned();
            let (small, matrices) = (vec![vector(&10)], vec![Layout::matrix(128, 256)]);
            return Self { vectors: vec![vector(&16), odd], small, matrices };
        }
        let exponents: &[u32] =
            if plan.full { &[8, 12, 16, 20, 22, 24, 26, 28, 30] } else { &[10, 16, 20, 24, 28] };
        let mut vectors: Vec<_> = exponents.iter().map(vector).collect();
        for from in if plan.full { &[12, 19, 26][..] } else { &[26] } {
            let len = random.random_range(1 << from..2 << from) | 1;
            vectors.push(Layout::vector(len).unaligned());
        }
        let odd = [(); 2].map(|()| random.random_range(2000..9000) | 1);
        let mut matrices = vec![[16_384, 16_384], odd];
        if plan.full {
            matrices.extend([[256, 256], [1 << 20, 64], [64, 1 << 20], [1 << 16, 1024]]);
        }
        let small: &[u32] = if is_main_type { &[10, 16, 20] } else { &[16] };
        Self {
            vectors,
            small: small.iter().map(vector).collect(),
            matrices: matrices
                .iter()
                .map(|&[rows, columns]| Layout::matrix(rows, columns))
                .collect(),
        }
    }
}
