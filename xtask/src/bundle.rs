//! Gathers what a GPU machine without Rust needs into `bundle/`.

use crate::CARGO;
use anyhow::Result;
use cargo_metadata::{Artifact, Message, MetadataCommand};
use std::path::Path;
use xshell::{Shell, cmd};

pub fn gather(shell: &Shell) -> Result<()> {
    // The suites that run on a GPU are those that use the test kit.
    let metadata = MetadataCommand::new().no_deps().exec()?;
    let suites = (metadata.packages.iter())
        .filter(|package| package.dependencies.iter().any(|on| on.name == "warpsmith-testkit"))
        .map(|package| format!("--package={}", package.name));
    let built = cmd!(shell, "{CARGO} build --release --package=warpsmith {suites...}")
        .args(["--bins", "--test=*", "--bench=*", "--message-format=json-render-diagnostics"])
        .read()?;

    let bundle = Path::new("bundle");
    shell.remove_path(bundle)?;
    for message in Message::parse_stream(built.as_bytes()) {
        if let Message::CompilerArtifact(Artifact { executable: Some(program), target, .. }) =
            message?
        {
            let folder = match &target {
                target if target.is_bench() => "benches",
                target if target.is_test() => "tests",
                _ => "",
            };
            let copy = shell.create_dir(bundle.join(folder))?.join(&target.name);
            cmd!(shell, "strip {program} -o {copy}").quiet().run()?;
        }
    }
    shell.copy_file("xtask/bundle-run.sh", bundle.join("run"))?;
    eprintln!("Copy bundle/ to the GPU machine and start bundle/run there.");
    Ok(())
}
