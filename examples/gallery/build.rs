//! Compiles the gallery's kernels, and again for a GPU that is newer than most.

use warpsmith_build::{Arch, Builder};

fn main() {
    Builder::new("kernels").embed();
    Builder::new("kernels").archs([Arch::Sm120]).name("too_new").embed();
}
