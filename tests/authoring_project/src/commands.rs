//! `new`, `doctor` and `inspect`, short of building a project.

use crate::{checkout, fails, succeeds, warpsmith};
use std::fs;

#[test]
fn new_refuses_bad_names_and_sources_and_keeps_existing_files() {
    let folder = tempfile::tempdir().unwrap();
    let new = |arguments: &[&str]| warpsmith(folder.path(), &[&["new"], arguments].concat());
    fs::create_dir(folder.path().join("taken")).unwrap();
    fs::write(folder.path().join("taken/build.rs"), "mine").unwrap();
    fails(&mut new(&["taken"]), &["taken", "not an empty folder"]);
    fails(&mut new(&["3d"]), &["\"3d\" cannot name a package"]);
    fails(&mut new(&["kernels"]), &["reserved"]);
    fails(&mut new(&["fresh", "--path", "taken"]), &["not a Warpsmith checkout"]);
    assert_eq!(fs::read_to_string(folder.path().join("taken/build.rs")).unwrap(), "mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn new_depends_on_the_source_that_it_is_given() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = |name: &str, option: &str, value: &str| {
        succeeds(&mut warpsmith(folder.path(), &["new", name, option, value]));
        fs::read_to_string(folder.path().join(name).join("Cargo.toml")).unwrap()
    };
    let by_git = manifest("by-git", "--git", r#"file:///a "b""#);
    assert_eq!(by_git.matches(r#"{ git = "file:///a \"b\"""#).count(), 3, "{by_git}");
    let by_path = manifest("by-path", "--path", checkout().join("gpu/..").to_str().unwrap());
    assert!(
        by_path.contains(&format!("{{ path = {:?} }}", checkout().join("gpu/std"))),
        "{by_path}"
    );
}

#[test]
fn doctor_passes_here_and_prints_the_fix_for_a_missing_toolchain() {
    let doctor = || warpsmith(checkout(), &["doctor"]);
    let report = succeeds(&mut doctor());
    assert!(
        report.contains("ok      kernel toolchain") && report.contains("ok      simulator"),
        "{report}"
    );
    let parts =
        ["FAILED  kernel toolchain", "rustup toolchain install 1.95.0", "micromamba create"];
    fails(doctor().env("WARPSMITH_TOOLCHAIN", checkout().join("absent")), &parts);
}

#[test]
fn inspect_shows_the_built_in_kernels() {
    let inspect = |arguments: &[&str]| warpsmith(checkout(), &[&["inspect"], arguments].concat());
    let table = succeeds(&mut inspect(&["dot_f32"]));
    let [_, row] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    let registers: u32 = row.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(registers > 8 && row.contains("x: &[T], y: &[T]"), "{table}");
    let ptx = succeeds(&mut inspect(&["dot_f32", "--ptx", "--arch=sm_75"]));
    assert!(ptx.contains(".target sm_75") && ptx.contains(".entry dot_f32("), "{ptx}");
    fails(&mut inspect(&["no_such"]), &["no_such"]);
    fails(&mut inspect(&["--crate", "absent"]), &["absent/Cargo.toml"]);
}
