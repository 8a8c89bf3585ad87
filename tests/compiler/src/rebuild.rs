//! The build script runs again when the kernels' sources change, and only then.

use crate::fixture::{Fixture, checkout, target_dir};
use std::{fs, process::Command};

/// Builds for the GPU, and adds a byte to a file that counts its runs.
const BUILD_SCRIPT: &str = r#"
fn main() {
    warpsmith_build::Builder::new("kernels").archs([warpsmith_build::Arch::Sm75]).embed();
    let ptx = std::env::var("OUT_DIR").unwrap() + "/kernels/answer.sm_75.ptx";
    std::fs::copy(ptx, "answer.ptx").unwrap();
    std::fs::write("runs", std::fs::read_to_string("runs").unwrap_or_default() + "+").unwrap();
}
"#;

#[test]
fn rebuilds_for_the_crate_and_its_dependencies_and_nothing_else() {
    let (project, builder) = (Fixture::empty("rebuild"), checkout().join("builder"));
    let manifest = format!(
        "[package]\nname = 'rebuild'\nedition = '2024'\n\
         [build-dependencies]\nwarpsmith-build.path = {builder:?}\n[workspace]\nmembers = ['kernels']\n"
    );
    project.write("Cargo.toml", &manifest);
    project.write("build.rs", BUILD_SCRIPT);
    project.write("src/lib.rs", "");
    let kernel =
        "mod own; #[kernel] pub fn answer(out: &Atomic<u32>) { out.store(own::TERM + base::TERM) }";
    project.write_crate("kernels", "rebuild-kernels", kernel, "base.path = '../base'");
    project.write("kernels/src/own.rs", "pub const TERM: u32 = 1;");
    project.write_crate("base", "base", "pub const TERM: u32 = 7000;", "");

    let expect = |runs: usize, answer: u32| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.arg("check").current_dir(&project.folder).env("CARGO_TARGET_DIR", target_dir());
        let output = cargo.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let read = |file| fs::read_to_string(project.folder.join(file)).unwrap();
        assert_eq!(read("runs").len(), runs);
        assert!(read("answer.ptx").contains(&format!(" {answer};")), "{}", read("answer.ptx"));
    };
    expect(1, 7001);
    expect(1, 7001);
    project.write("src/lib.rs", "pub fn host() {}");
    project.write("kernels/notes.txt", "not a source");
    expect(1, 7001);
    project.write("kernels/src/own.rs", "pub const TERM: u32 = 2;");
    expect(2, 7002);
    project.write_source("base", "pub const TERM: u32 = 8000;");
    expect(3, 8002);
    expect(3, 8002);
}
