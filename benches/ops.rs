//! Criterion benchmarks of the built-in operations.

fn main() {}
