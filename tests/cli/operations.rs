//! Each command's results.

use crate::support::*;

type Reduction = fn(&Vec<i64>) -> i64;

#[test]
fn the_demo_is_the_default_and_verifies_four_kernels() {
    let report = Folder::new().stdout("");
    let verified = report.lines().filter(|line| line.contains(" ok: "));
    let names: Vec<_> = verified.filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["fill", "dot", "reduce", "matmul"]);
}

#[test]
fn info_names_the_device_and_variant() {
    let report = Folder::new().stdout("--device cpu --arch sm_80 info");
    assert!(report.contains("simulator") && report.contains("kernels: sm_80"), "{report}");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().stdout(&format!("completions {shell}")).contains("dtype"));
    }
}

#[test]
fn fill_prints_or_saves() {
    let folder = Folder::new();
    assert_eq!(folder.stdout("fill --len 3"), "0.0\n1.0\n2.0\n");
    assert_eq!(folder.stdout("fill --len 2 --dtype f16 --start -1e-0 --step -.5"), "-1.0\n-1.5\n");
    let top =
        folder.saved::<u64>(&format!("fill --len 2 --dtype uint64 --start {} --step -1", u64::MAX));
    assert_eq!(top, Saved { shape: vec![2], values: vec![u64::MAX, u64::MAX - 1] });
    assert_eq!(folder.saved::<f32>("fill --len 2 --dtype bf16 --start 257").values, [256.0, 258.0]);
    assert_eq!(folder.saved::<f64>("fill --len 0 --dtype f64").shape, [0]);
}

#[test]
fn arrays_larger_than_a_transfer_chunk_survive_the_round_trip() {
    let (folder, len) = (Folder::new(), 4_500_001_i64);
    folder.stdout(&format!("fill --len {len} --dtype i64 -o a.npy"));
    assert!(folder.read::<i64>("a.npy").values.into_iter().eq(0..len));
    let folder = folder.with("ones.npy", npy("|i1", &[len as usize], &vec![1_i8; len as usize]));
    assert_eq!(folder.stdout("dot a.npy ones.npy"), format!("{}\n", len * (len - 1) / 2));
}

#[test]
fn nan_wins_and_ties_go_to_the_first() {
    let folder = Folder::new()
        .with("ties.npy", npy("<f4", &[4], &[2.0_f32, -1.0, 2.0, -1.0]))
        .with("nan.npy", npy("<f4", &[3], &[1.0, f32::NAN, f32::INFINITY]));
    let cases =
        [("min", "-1.0", "NaN"), ("max", "2.0", "NaN"), ("argmin", "1", "1"), ("argmax", "0", "1")];
    for (op, ties, nan) in cases {
        assert_eq!(folder.stdout(&format!("reduce --op {op} ties.npy")).trim_end(), ties);
        assert_eq!(folder.stdout(&format!("reduce --op {op} nan.npy")).trim_end(), nan);
    }
}

#[test]
fn every_axis_of_a_stack_reduces_in_either_order() {
    let shape = [2, 3, 4];
    let values: Vec<i64> = (0..24).map(|index| index * 7 % 24 - 9).collect();
    let folder = Folder::new()
        .with("c.npy", npy("<i8", &shape, &values))
        .with("f.npy", npy_fortran("<i8", &shape, &values));
    for (axis, stride) in [12, 4, 1].into_iter().enumerate() {
        let starts = (0..24).filter(|index| index / stride % shape[axis] == 0);
        let lines: Vec<Vec<i64>> = starts
            .map(|start| (0..shape[axis]).map(|at| values[start + at * stride]).collect())
            .collect();
        let mut rest = shape.map(|len| len as u64).to_vec();
        rest.remove(axis);
        let references: [(_, Reduction); _] = [
            ("sum", |line| line.iter().sum()),
            ("max", |line| *line.iter().max().unwrap()),
            ("argmin", |line| (0..line.len()).min_by_key(|&at| line[at]).unwrap() as i64),
        ];
        for (op, reference) in references {
            let expected =
                Saved { shape: rest.clone(), values: lines.iter().map(reference).collect() };
            for input in [format!("{axis} c.npy"), format!("{} f.npy", axis as isize - 3)] {
                assert_eq!(folder.saved(&format!("reduce --op {op} --axis {input}")), expected);
            }
        }
    }
}

#[test]
fn a_matrix_prints_a_row_to_a_line() {
    let folder = Folder::new().with("a.npy", npy("|u1", &[2, 2, 2], &[3_u8, 4, 0, 1, 5, 12, 8, 6]));
    assert_eq!(folder.stdout("norm --axis -1 a.npy"), "5.0 1.0\n13.0 10.0\n");
}

#[test]
fn scans_widen() {
    let folder = Folder::new().with("a.npy", npy("<i4", &[3], &[i32::MAX, 1, -5]));
    assert_eq!(folder.saved::<i64>("scan a.npy").values, [(1 << 31) - 1, 1 << 31, (1 << 31) - 5]);
    assert_eq!(folder.stdout("scan --exclusive a.npy"), "0\n2147483647\n2147483648\n");
}

#[test]
fn the_simulators_checks_pass_the_built_in_kernels() {
    let folder = Folder::new().with("a.npy", npy("<f4", &[2, 2], &[1.0_f32, 2.0, 3.0, 4.0]));
    assert_eq!(folder.stdout("--device cpu --advice dot a.npy a.npy"), "30.0\n");
    let product = folder.saved::<f32>("--device auto --check matmul a.npy a.npy");
    assert_eq!(product.values, [7.0, 10.0, 15.0, 22.0]);
    folder.refuses("--check --device 0 norm a.npy", &["run on the simulator"]);
}
