//! Compiles the matmul kernels with the example's own epilogue.

fn main() {
    warpsmith_build::Builder::new("kernels").line_info(false).embed();
}
