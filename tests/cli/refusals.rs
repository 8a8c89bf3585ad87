//! Bad input gets one line that names the file and the cause; bad usage exits with 2.

use crate::support::*;
use zip::CompressionMethod::{Deflated, Stored};

fn header(descr: &str, shape: &str) -> Vec<u8> {
    npy_version(1, descr, false, shape, &[0; 64])
}

#[test]
fn bad_files_are_named_with_their_fault() {
    let good = npy("<f4", &[100], &[1.0_f32; 100]);
    let archive = npz(Stored, &[("x.npy", good.clone())]);
    let mut flipped = archive.clone();
    flipped[300] ^= 1;
    let tensors = safetensors(&[("x", "F32", &[2], &[0; 8])]);
    let cases = [
        (vec![], "empty"),
        (b"1,2,3\n4,5,6\n".to_vec(), "not a .npy, .npz or safetensors"),
        (good[..40].to_vec(), "truncated"),
        (good[..good.len() - 1].to_vec(), "needs 400 bytes of data, and it holds 399"),
        (header("'<f4'", "(1099511627776,)"), "truncated"),
        (header("'<f4'", "(4294967296, 4294967296)"), "too large"),
        (header("'<f4'", "(0, 4294967296, 4294967296)"), "too large"),
        (header("'<f4'", "(-1,)"), "negative"),
        (header("'<f4'", "(1,"), "header is not valid"),
        (header("'|O'", "(1,)"), "object"),
        (header("'<c8'", "(1,)"), "complex"),
        (header("'<U4'", "(1,)"), "string"),
        (header("'<f16'", "(1,)"), "extended precision"),
        (header("[('x', '<f4'), ('y', '<i4')]", "(1,)"), "structured"),
        (archive[..archive.len() / 2].to_vec(), "truncated"),
        (flipped, "checksum"),
        (npz(Deflated, &[("x.npy", header("'<f4'", "(1099511627776,)"))]), "truncated"),
        (npz(Stored, &[("data.pkl", vec![0])]), "no arrays"),
        (tensors[..tensors.len() - 1].to_vec(), "truncated"),
        (safetensors(&[("x", "F8_E4M3", &[2], &[0; 2])]), "unsupported type F8_E4M3"),
    ];
    for (bytes, cause) in cases {
        Folder::new().with("input", bytes).refuses("norm input", &["input: ", cause]);
    }
    Folder::new().refuses("norm absent.npy", &["absent.npy", "No such file"]);
    Folder::new().refuses("norm .", &["directory"]);
}

#[test]
fn a_wrong_name_is_answered_with_the_right_ones() {
    let one = npy("<f4", &[1], &[1.0_f32]);
    let folder = Folder::new()
        .with("a.npy", &one)
        .with("a.npz", npz(Stored, &[("x.npy", one.clone()), ("y\n.npy", one)]))
        .with("a.safetensors", safetensors(&[("w", "U8", &[1], &[0])]));
    folder.refuses("norm a.npz:z", &["a.npz", r#""z""#, r#""x", "y\n""#]);
    folder.refuses("norm a.npz", &["a.npz", "FILE:NAME", r#""x""#]);
    folder.refuses("norm a.safetensors:z", &["a.safetensors", r#""z""#, r#""w""#]);
    folder.refuses("norm a.npy:z", &["a.npy", "no name"]);
}

#[test]
fn mismatched_shapes_name_both_files() {
    let folder = Folder::new()
        .with("a.npy", npy("<f4", &[2, 3], &[0.0_f32; 6]))
        .with("b.npy", npy("<f4", &[4], &[0.0_f32; 4]));
    folder.refuses("dot a.npy b.npy", &["a.npy has shape (2, 3)", "b.npy has shape (4,)"]);
    folder.refuses("reduce --op sum --axis 2 a.npy", &["no axis 2", "a.npy has shape (2, 3)"]);
    folder.refuses("norm --axis -3 a.npy", &["no axis -3"]);
}

#[test]
fn impossible_fills_are_errors() {
    let folder = Folder::new();
    folder.refuses("fill --len 3 --dtype u32 --start 1 --step -1", &["range of u32"]);
    folder.refuses("fill --len 1000000000000000000", &["out of memory", "1000000000000000000"]);
}

#[test]
fn bad_usage_exits_with_2() {
    let usages = [
        "frobnicate",
        "fill",
        "fill --len -1",
        "fill --len 1 --dtype i8",
        "fill --len 1 --dtype i32 --step 0.5",
        "fill --len 1 --start x",
        "reduce --op mean a.npy",
        "dot a.npy",
        "--device gpu info",
    ];
    for words in usages {
        let run = Folder::new().run(words);
        assert_eq!((run.status.code(), run.stdout.len()), (Some(2), 0), "{words}");
    }
}

#[test]
fn without_a_driver_only_auto_takes_the_simulator() {
    // The loader stops at this file, and so misses the machine's own driver if it has one.
    let folder = Folder::new().with("libcuda.so.1", "");
    let run =
        |words| folder.command(words).env("LD_LIBRARY_PATH", folder.path("")).output().unwrap();
    for (words, code, result, note) in [
        ("--device auto fill --len 1", 0, "0.0\n", "warpsmith: using the CPU simulator"),
        ("--device 0 fill --len 1", 1, "", "error: no NVIDIA driver"),
    ] {
        let run = run(words);
        assert_eq!((run.status.code(), &run.stdout[..]), (Some(code), result.as_bytes()));
        assert!(String::from_utf8(run.stderr).unwrap().starts_with(note));
    }
}
