//! Compiles the test kernels for the oldest target and for the one that has every instruction.

use warpsmith_build::{Arch, Builder};

fn main() {
    Builder::new("kernels").archs([Arch::Sm75, Arch::Sm90a]).embed();
}
