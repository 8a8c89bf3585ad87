//! Files as people save them.

use crate::support::*;
use bytemuck::cast_slice;
use half::{bf16, f16};
use std::{io::Write, process::Stdio};
use zip::CompressionMethod::{Deflated, Stored};

#[test]
fn every_npy_version_is_read() {
    for version in 1..=3 {
        let file = npy_version(version, "'<f8'", false, "(2,)", cast_slice(&[3.0_f64, 4.0]));
        assert_eq!(Folder::new().with("a.npy", file).stdout("norm a.npy"), "5.0\n");
    }
}

#[test]
fn every_type_is_read_in_both_byte_orders() {
    let cases: [(&str, &[u8], &str); _] = [
        ("b1", &[1, 1], "2"),
        ("u1", &[200, 100], "300"),
        ("i1", cast_slice(&[-100_i8, -100]), "-200"),
        ("u2", cast_slice(&[60_000_u16, 6000]), "66000"),
        ("i2", cast_slice(&[-30_000_i16, -3000]), "-33000"),
        ("u4", cast_slice(&[u32::MAX, 2]), "4294967297"),
        ("i4", cast_slice(&[i32::MIN, -2]), "-2147483650"),
        ("u8", cast_slice(&[1_u64 << 63, 1]), "9223372036854775809"),
        ("i8", cast_slice(&[-1_i64 << 62, -1]), "-4611686018427387905"),
        ("f2", cast_slice(&[f16::MAX, f16::ONE]), "65505.0"),
        ("f4", cast_slice(&[0.1_f32, 0.0]), "0.1"),
        ("f8", cast_slice(&[0.1_f64, 0.2]), "0.30000000000000004"),
    ];
    for (code, data, sum) in cases {
        let swapped: Vec<u8> =
            data.chunks(data.len() / 2).flat_map(|x| x.iter().rev()).copied().collect();
        for (order, data) in [('<', data), ('>', &swapped)] {
            let folder = Folder::new().with("a.npy", npy(&format!("{order}{code}"), &[2], data));
            assert_eq!(folder.stdout("reduce --op sum a.npy").trim_end(), sum, "{order}{code}");
        }
    }
}

#[test]
fn fortran_order_flattens_as_c_order() {
    let values: Vec<i32> = (0..24).map(|index| index * 7 % 24).collect();
    let folder = Folder::new()
        .with("c.npy", npy("<i4", &[2, 3, 4], &values))
        .with("f.npy", npy_fortran("<i4", &[2, 3, 4], &values))
        .with("g.npy", npy_fortran("<i4", &[6, 4], &values));
    for pair in ["c.npy f.npy", "f.npy f.npy", "f.npy g.npy"] {
        assert_eq!(folder.stdout(&format!("dot {pair}")), "4324\n", "{pair}");
    }
    assert_eq!(folder.stdout("reduce --op argmax f.npy"), "17\n");
    assert_eq!(folder.stdout("scan f.npy"), folder.stdout("scan c.npy"));
}

#[test]
fn scalars_and_empty_arrays_are_arrays() {
    let folder = Folder::new()
        .with("scalar.npy", npy("<f4", &[], &[-2.5_f32]))
        .with("empty.npy", npy::<f32>("<f4", &[3, 0], &[]));
    assert_eq!(folder.stdout("dot scalar.npy scalar.npy"), "6.25\n");
    assert_eq!(folder.stdout("dot empty.npy empty.npy"), "0.0\n");
    assert_eq!(folder.stdout("reduce --op sum --axis 1 empty.npy"), "0.0\n0.0\n0.0\n");
    assert_eq!(folder.stdout("scan empty.npy"), "");
    folder.refuses("reduce --op min empty.npy", &["empty.npy", "empty array"]);
}

#[test]
fn npz_members_are_found_by_name() {
    let members =
        [("x.npy", npy("<i8", &[2], &[1_i64, 2])), ("a:b/c.npy", npy("|u1", &[2], &[3_u8, 4]))];
    for method in [Stored, Deflated] {
        let folder = Folder::new()
            .with("12:30.npz", npz(method, &members))
            .with("one.npz", npz(method, &members[1..]));
        assert_eq!(folder.stdout("dot 12:30.npz:x 12:30.npz:a:b/c"), "11\n");
        assert_eq!(folder.stdout("norm one.npz"), "5.0\n");
    }
}

#[test]
fn safetensors_bring_bf16_and_unaligned_data() {
    let halves = [1.5, -2.0].map(bf16::from_f32);
    let file = safetensors(&[
        ("mask", "BOOL", &[1], &[1]),
        ("layer.0.weight", "BF16", &[1, 2], cast_slice(&halves)),
        ("bias", "F32", &[2], cast_slice(&[4.0_f32, 0.25])),
    ]);
    let folder = Folder::new().with("m.safetensors", file);
    assert_eq!(folder.stdout("norm m.safetensors:layer.0.weight"), "2.5\n");
    assert_eq!(folder.stdout("dot m.safetensors:bias m.safetensors:layer.0.weight"), "5.5\n");
}

#[test]
fn mixed_types_promote_without_loss() {
    let folder = Folder::new()
        .with("i32.npy", npy("<i4", &[1], &[-16_777_217_i32]))
        .with("u32.npy", npy("<u4", &[1], &[u32::MAX]))
        .with("f32.npy", npy("<f4", &[1], &[1.0_f32]));
    assert_eq!(folder.stdout("dot i32.npy f32.npy"), "-16777217.0\n");
    let product = -16_777_217 * i64::from(u32::MAX);
    assert_eq!(folder.stdout("dot i32.npy u32.npy"), format!("{product}\n"));
}

#[test]
fn a_pipe_is_an_input() {
    let folder = Folder::new();
    let mut command = folder.command("norm /dev/stdin");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&npy("<f4", &[2], &[6.0_f32, 8.0])).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"10.0\n");
}
