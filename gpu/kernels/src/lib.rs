//! Warpsmith's built-in kernels. They use only the public API of `warpsmith-std`.
#![no_std]

pub mod matmul;
pub mod vector;
