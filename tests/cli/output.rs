//! Output never damages what was there.

use crate::support::*;
use std::{
    fs,
    io::Read,
    os::unix::fs::{PermissionsExt, symlink},
    process::{Command, Stdio},
};

#[test]
fn an_input_can_be_the_output() {
    let folder = Folder::new().with("a.npy", npy("<i8", &[3], &[1_i64, 2, 3]));
    folder.stdout("scan a.npy -o a.npy");
    assert_eq!(folder.read::<i64>("a.npy").values, [1, 3, 6]);
    assert_eq!(folder.names(), ["a.npy"]);
}

#[test]
fn a_failure_leaves_the_old_file() {
    let folder = Folder::new().with("out.npy", "precious");
    folder.refuses("fill --len 3 --dtype u32 --step -1 -o out.npy", &["range"]);
    assert_eq!(fs::read(folder.path("out.npy")).unwrap(), b"precious");
    assert_eq!(folder.names(), ["out.npy"]);
}

#[test]
fn death_in_the_middle_of_writing_leaves_the_old_file() {
    let folder = Folder::new().with("out.npy", "precious");
    let fill = folder.command("fill --len 100000 -o out.npy");
    // The limit on file sizes sends a fatal signal after the first few kilobytes.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -c 0; ulimit -f 8; exec "$0" "$@" --device cpu"#]);
    limited.arg(fill.get_program()).args(fill.get_args()).current_dir(folder.path(""));
    assert_eq!(limited.status().unwrap().code(), None);
    assert_eq!(fs::read(folder.path("out.npy")).unwrap(), b"precious");
}

#[test]
fn links_and_permissions_survive() {
    let folder = Folder::new().with("real.npy", "old");
    let set_mode =
        |mode| fs::set_permissions(folder.path("real.npy"), PermissionsExt::from_mode(mode));
    set_mode(0o600).unwrap();
    symlink("real.npy", folder.path("link.npy")).unwrap();
    folder.stdout("fill --len 2 -o link.npy");
    assert_eq!(folder.read::<f32>("real.npy").values, [0.0, 1.0]);
    assert_eq!(fs::metadata(folder.path("link.npy")).unwrap().permissions().mode() & 0o777, 0o600);
    set_mode(0o400).unwrap();
    folder.refuses("fill --len 3 -o real.npy", &["real.npy", "read-only"]);
}

#[test]
fn bad_destinations_are_named() {
    let folder = Folder::new();
    folder.refuses("fill --len 1 -o absent/out.npy", &["absent/out.npy", "No such file"]);
    folder.refuses("fill --len 1 -o .", &["directory"]);
    folder.refuses("fill --len 1 -o new/", &["directory"]);
    folder.refuses("fill --len 1 -o out.npz", &["out.npz", ".npy files"]);
}

#[test]
fn a_pipe_is_an_output() {
    let written = Folder::new().run("fill --len 2 --dtype i32 -o /dev/stdout").stdout;
    assert_eq!(npyz::NpyFile::new(&written[..]).unwrap().into_vec::<i32>().unwrap(), [0, 1]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    let mut command = folder.command("fill --len 1000000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut first_line = [0; 4];
    child.stdout.take().unwrap().read_exact(&mut first_line).unwrap();
    assert_eq!(&first_line, b"0.0\n");
    assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap(), "");
}
