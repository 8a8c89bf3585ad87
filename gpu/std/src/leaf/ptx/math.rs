//! Float operations that are single instructions.

pub use core::intrinsics::{fmaf32, fmaf64, sqrtf32, sqrtf64};

macro_rules! approximations {
    ($($name:ident = $instruction:literal),*) => {$(
        #[inline(always)]
        pub fn $name(value: f32) -> f32 {
            unsafe extern "C" {
                #[link_name = concat!("llvm.nvvm.", $instruction)]
                safe fn approximate(value: f32) -> f32;
            }
            approximate(value)
        }
    )*};
}

approximations!(
    fast_sqrt = "sqrt.approx.ftz.f",
    fast_rsqrt = "rsqrt.approx.ftz.f",
    fast_recip = "rcp.approx.ftz.f",
    fast_exp2 = "ex2.approx.ftz.f32",
    fast_log2 = "lg2.approx.ftz.f",
    fast_sin = "sin.approx.ftz.f",
    fast_cos = "cos.approx.ftz.f"
);
