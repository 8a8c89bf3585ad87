//! Compiles the built-in kernels, and lets cust link without a CUDA toolkit.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    warpsmith_build::Builder::new("gpu/kernels").line_info(false).embed();

    // cust asks for `-lcuda`. An empty archive answers, and host/driver defines the symbols.
    let out_dir = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    println!("cargo::rustc-link-search=native={out_dir}");
    fs::write(Path::new(&out_dir).join("libcuda.a"), "!<arch>\n")
}
