//! Installs Warpsmith in each documented way, outside the checkout, and multiplies with each.

use crate::{CARGO, package};
use anyhow::{Result, ensure};
use std::path::Path;
use xshell::{Cmd, Shell, cmd};

const DEPENDENT: &str = r#"
fn main() -> warpsmith::Result<()> {
    let device = warpsmith::Device::new()?;
    let (a, mut c) = (device.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, device.zeros::<f32>(4)?);
    device.matmul(a.matrix(2, 2)?, a.matrix(2, 2)?, c.matrix_mut(2, 2)?)?;
    println!("{:?}", device.download(&c)?);
    Ok(())
}
"#;

/// The two that use git see the last commit, and the package sees the working tree.
pub fn check(shell: &Shell) -> Result<()> {
    let crates = package::make(shell)?;
    let url = format!("file://{}", shell.current_dir().display());
    let commit = cmd!(shell, "git rev-parse HEAD").read()?;
    let scratch = shell.create_temp_dir()?;
    let scratch = scratch.path();
    let _outside = shell.push_dir(scratch);
    let _shared = shell.push_env("CARGO_TARGET_DIR", scratch.join("target"));
    // The variable that the documented commands set.
    let _for_cust = shell.push_env("CUDA_LIBRARY_PATH", "/");

    cmd!(shell, "{CARGO} install --locked --git {url} --rev {commit} --root git warpsmith")
        .run()?;
    multiplies(shell, &scratch.join("git/bin/warpsmith"))?;

    // The other packages stand in for the registry's copies of them.
    let mut patches = Vec::new();
    let mut main_package = Default::default();
    for file in &crates {
        cmd!(shell, "tar -xzf {file}").run()?;
        let folder = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        match folder.strip_suffix(concat!("-", env!("CARGO_PKG_VERSION"))).unwrap_or(&folder) {
            "warpsmith" => main_package = scratch.join(&folder),
            name => patches
                .push(format!("--config=patch.crates-io.{name}.path={:?}", scratch.join(&folder))),
        }
    }
    cmd!(shell, "{CARGO} install {patches...} --path {main_package} --root packaged")
        .env("WARPSMITH_TOOLCHAIN", scratch.join("no-toolchain"))
        .run()?;
    multiplies(shell, &scratch.join("packaged/bin/warpsmith"))?;

    cmd!(shell, "{CARGO} new --vcs none dependent").run()?;
    shell.change_dir("dependent");
    shell.write_file("src/main.rs", DEPENDENT)?;
    cmd!(shell, "{CARGO} add warpsmith --git {url} --rev {commit} --no-default-features").run()?;
    prints(cmd!(shell, "{CARGO} run --release"), "[7.0, 10.0, 15.0, 22.0]")?;
    eprintln!("All three installs work.");
    Ok(())
}

fn multiplies(shell: &Shell, program: &Path) -> Result<()> {
    cmd!(shell, "{program} demo").run()?;
    cmd!(shell, "{program} fill --len 4 --start 1 -o a.npy").run()?;
    cmd!(shell, "{program} matmul a.npy a.npy -o c.npy").run()?;
    prints(cmd!(shell, "{program} reduce --op sum c.npy"), "30.0")
}

fn prints(command: Cmd, expected: &str) -> Result<()> {
    let printed = command.read()?;
    ensure!(printed == expected, "`{command}` printed {printed:?}, not {expected:?}");
    Ok(())
}
