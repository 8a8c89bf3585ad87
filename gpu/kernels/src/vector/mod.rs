//! Kernels that pass once over whole arrays.

pub mod fill;
pub mod norm;
pub mod reduce;
