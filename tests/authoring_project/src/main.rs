//! What a user meets first: `warpsmith new`, the tutorial, and compile errors.

mod commands;
mod tutorial;

use std::{
    env,
    path::Path,
    process::{Command, Output},
    sync::Once,
};

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("refused/*.rs");
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The workspace's own, so that new projects reuse the dependencies that it has compiled.
fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// A command that has nothing of the checkout's cargo configuration.
fn command(program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(arguments).current_dir(folder);
    command.env_remove("CUDA_LIBRARY_PATH").env("CARGO_TARGET_DIR", target_dir());
    command
}

fn cargo(folder: &Path, arguments: &[&str]) -> Command {
    command(env!("CARGO"), folder, arguments)
}

fn warpsmith(folder: &Path, arguments: &[&str]) -> Command {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| drop(succeeds(&mut cargo(checkout(), &["build", "--bin=warpsmith"]))));
    command(target_dir().join("debug/warpsmith"), folder, arguments)
}

/// Returns what the command printed.
#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status.success(), "{command:?} failed\n{stdout}\n{stderr}");
    stdout
}

#[track_caller]
fn fails(command: &mut Command, parts: &[&str]) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let said = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(
        !status.success() && parts.iter().all(|part| said.contains(part)),
        "{command:?}\n{said}"
    );
}
