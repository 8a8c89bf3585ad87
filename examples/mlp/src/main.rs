//! A two-layer perceptron with fused bias and activation.

fn main() {}
