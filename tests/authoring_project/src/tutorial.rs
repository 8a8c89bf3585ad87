//! Follows docs/tutorial.md from `warpsmith new` to its end.

use crate::{cargo, fails, succeeds, warpsmith};
use std::{fs, path::Path};

const PAGES: [&str; 2] =
    [include_str!("../../../docs/tutorial.md"), include_str!("../../../docs/device-api.md")];

const README: &str = include_str!("../../../README.md");

/// The same fields, with a hole between them on the GPU alone.
const MISFIT: &str = r#"
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Misfit(pub u32, #[cfg(target_arch = "nvptx64")] u32);

#[kernel]
pub fn misfit(_values: &[Misfit]) {}
"#;
const LAUNCHES_MISFIT: &str = "
warpsmith::embed_kernels!(Kernels);

fn main() -> warpsmith::Result<()> {
    let device = warpsmith::Device::new()?;
    device.load(Kernels)?.launch(1, kernels::misfit(&device.zeros(1)?))
}";

/// The text of each fenced block of Rust.
fn rust_blocks(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("rust\n"))
}

fn append(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, fs::read_to_string(file).unwrap_or_default() + text).unwrap();
}

#[test]
fn a_new_project_runs_and_so_does_all_of_the_tutorial() {
    let parent = tempfile::tempdir().unwrap();
    succeeds(&mut warpsmith(parent.path(), &["new", "first-kernels"]));
    let project = &parent.path().join("first-kernels");
    assert_eq!(succeeds(&mut cargo(project, &["run"])), "[12.0, 24.0, 36.0]\n");

    let sources = ["kernels/src/lib.rs", "src/main.rs"].map(|file| project.join(file));
    let sources = sources.map(|file| fs::read_to_string(file).unwrap()).concat();
    for line in rust_blocks(README).flat_map(str::lines) {
        assert!(sources.contains(line), "a new project lacks the README's {line:?}");
    }

    // Each block starts by saying where it goes.
    for block in PAGES.into_iter().flat_map(rust_blocks) {
        let (place, code) = block.split_once('\n').unwrap();
        match place.strip_prefix("// ").unwrap().rsplit_once(' ').unwrap() {
            ("Add to" | "Save as", file) => append(&project.join(file), code),
            ("Already in", file) => {
                assert!(fs::read_to_string(project.join(file)).unwrap().contains(code))
            }
            _ => panic!("a block of the tutorial starts with {place:?}"),
        }
    }
    let tested = succeeds(&mut cargo(project, &["test", "--tests", "--benches"]));
    for part in
        ["saxpy_adds_a_multiple ... ok", "Testing saxpy/", "transposes ... ok", "is_caught ... ok"]
    {
        assert!(tested.contains(part), "{tested}");
    }
    let table = succeeds(&mut warpsmith(project, &["inspect", "--crate=kernels", "transpose"]));
    assert!(table.contains(" 1088 ") && table.contains("out: &mut Out2d<f32>"), "{table}");

    append(&project.join("kernels/src/lib.rs"), MISFIT);
    fs::write(project.join("src/main.rs"), LAUNCHES_MISFIT).unwrap();
    fails(&mut cargo(project, &["build"]), &["laid out differently on the host and on the GPU"]);
}
