//! Makes the `.crate` files, with the built-in kernels' PTX inside `warpsmith`'s.

use crate::CARGO;
use anyhow::{Context, Result};
use cargo_metadata::{Message, MetadataCommand};
use std::path::PathBuf;
use xshell::{Shell, cmd};

/// Returns the paths of the packages.
pub fn make(shell: &Shell) -> Result<Vec<PathBuf>> {
    let metadata = MetadataCommand::new().current_dir(shell.current_dir()).no_deps().exec()?;
    let root = &metadata.root_package().context("the workspace has no root package")?.id;
    let built = cmd!(shell, "{CARGO} check --package=warpsmith --no-default-features")
        .arg("--message-format=json-render-diagnostics")
        .read()?;
    let out_dir = Message::parse_stream(built.as_bytes()).find_map(|message| match message {
        Ok(Message::BuildScriptExecuted(script)) if script.package_id == *root => {
            Some(script.out_dir)
        }
        _ => None,
    });
    let out_dir = out_dir.context("cargo did not report the build script's output")?;

    shell.remove_path("prebuilt")?;
    shell.create_dir("prebuilt")?;
    cmd!(shell, "cp -R {out_dir}/kernels.rs {out_dir}/kernels prebuilt").run()?;
    let published = metadata.packages.iter().filter(|package| package.publish.is_none());
    let names = published.clone().map(|package| format!("--package={}", package.name));
    // Git ignores prebuilt/, which cargo calls dirty. `check-installs` verifies the result.
    let packaged = cmd!(shell, "{CARGO} package {names...} --allow-dirty --no-verify").run();
    // Left there, it would go stale and into a later plain `cargo package`.
    shell.remove_path("prebuilt")?;
    packaged?;
    let folder = metadata.target_directory.as_std_path().join("package");
    Ok(published
        .map(|package| folder.join(format!("{}-{}.crate", package.name, package.version)))
        .collect())
}
