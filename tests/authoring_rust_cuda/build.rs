//! Rust-CUDA's usual build script.

use cuda_builder::CudaBuilder;

fn main() {
    let ptx = std::env::var("OUT_DIR").unwrap() + "/resources/kernels.ptx";
    CudaBuilder::new("kernels").copy_to(ptx).build().unwrap();
}
