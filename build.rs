//! Compiles the built-in kernels, and lets cust link without a CUDA toolkit.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

fn main() -> io::Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if Path::new("gpu/kernels").exists() {
        // These kernels' registers and unrolling were tuned without the loop pass.
        warpsmith_build::Builder::new("gpu/kernels").line_info(false).count_loops(false).embed();
    } else {
        // The packaged crate has the kernels' PTX in place of their source.
        let hint = "the package has no PTX: make it with `cargo xtask package`";
        assert!(Path::new("prebuilt").exists(), "{hint}");
        println!("cargo::rerun-if-changed=prebuilt");
        println!("cargo::rustc-env=WARPSMITH_PACKAGED=1");
        let image = r#"include!(concat!(env!("CARGO_MANIFEST_DIR"), "/prebuilt/kernels.rs"))"#;
        fs::write(out_dir.join("kernels.rs"), image)?;
    }

    // cust asks for `-lcuda`. An empty archive answers, and host/driver defines the symbols.
    println!("cargo::rustc-link-search=native={}", out_dir.display());
    fs::write(out_dir.join("libcuda.a"), "!<arch>\n")
}
