//! Benchmarks of the built-in operations beside cuBLAS, CUB and Thrust.
//!
//! `warpsmith bench` and `cargo bench` both run the [`cases`] defined here. A [`Case`] describes
//! the work and prepares a [`Contest`] on a [`Rig`], which times both sides in turn.

mod blas;
mod case;
mod ceiling;
mod cub;
mod matmul;
mod plot;
mod random;
mod report;
mod rig;
mod timing;
mod vector;

pub use blas::Blas;
pub use case::{Case, Clock, Contest, Plan, Work};
pub use plot::plot;
pub use random::{Random, Sample};
pub use report::{Record, heading};
pub use rig::Rig;

/// Every case of `plan`.
pub fn cases(plan: &Plan) -> Vec<Case> {
    [vector::cases(plan), matmul::cases(plan)].into_iter().flatten().collect()
}
