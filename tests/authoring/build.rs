//! Compiles the test kernels. None depends on its target, so the oldest is enough.

use warpsmith_build::{Arch, Builder};

fn main() {
    Builder::new("kernels").archs([Arch::Sm75]).embed();
}
