//! The builder, and the faults that other Rust-to-PTX compilers have had.

mod built_in;
mod convergence;
mod errors;
mod fixture;
mod pitfalls;
mod rebuild;
