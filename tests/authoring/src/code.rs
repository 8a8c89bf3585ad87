//! What the test kernels compile to. These tests need ptxas and no GPU.

use crate::Kernels;
use warpsmith::Embedded;
use warpsmith_build::Ptxas;

pub const TESTS: [(&str, fn()); 4] = [
    ("code::every_kernel_assembles", every_kernel_assembles),
    ("code::panics_cost_no_call_and_no_stack", panics_cost_no_call_and_no_stack),
    ("code::glam_uses_the_hardware_square_root", glam_uses_the_hardware_square_root),
    ("code::line_info_names_the_rust_source", line_info_names_the_rust_source),
];

fn ptx_of(kernel: &str) -> &'static str {
    Kernels::ptx().find(|(name, ..)| *name == kernel).unwrap().2
}

fn every_kernel_assembles() {
    let ptxas = Ptxas::find().unwrap();
    for (kernel, arch, ptx) in Kernels::ptx() {
        ptxas.assemble(ptx, kernel, arch).unwrap();
    }
}

fn panics_cost_no_call_and_no_stack() {
    for kernel in ["misbehave", "checked_saxpy", "visit_tiles_3_2", "histogram", "combine"] {
        let ptx = ptx_of(kernel);
        assert!(!ptx.contains(".func") && !ptx.contains(".local"), "{kernel}:\n{ptx}");
    }
    assert!(ptx_of("checked_saxpy").contains("trap;"));
}

fn glam_uses_the_hardware_square_root() {
    let ptx = ptx_of("transform");
    assert!(ptx.contains("sqrt.rn.f32") && !ptx.contains("libm4math"), "{ptx}");
}

fn line_info_names_the_rust_source() {
    let ptx = ptx_of("checked_saxpy");
    assert!(ptx.lines().any(|line| line.contains(".file") && line.contains("panics.rs")), "{ptx}");
    assert!(ptx.contains(".loc") && !ptx.contains(", debug"), "{ptx}");
}
