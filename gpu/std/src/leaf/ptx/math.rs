//! Float operations that LLVM lowers to single instructions.

pub use core::intrinsics::{fmaf32, fmaf64, sqrtf32, sqrtf64};
