//! `warpsmith matmul` against products computed here.

use crate::support::*;
use bytemuck::cast_slice;
use half::{bf16, f16};
use rand::prelude::*;

/// Matrices of small integers, whose products every type holds exactly.
fn values(random: &mut StdRng, shape: &[usize]) -> Vec<f32> {
    (0..shape.iter().product()).map(|_| random.random_range(-9_i8..10).into()).collect()
}

#[test]
fn random_shapes_layouts_and_stacks() {
    let mut random = StdRng::seed_from_u64(7);
    let stacks: [(&[usize], &[usize], &[usize]); _] = [
        (&[], &[], &[]),
        (&[3], &[3], &[3]),
        (&[2], &[], &[2]),
        (&[1], &[2], &[2]),
        (&[2, 1], &[3], &[2, 3]),
        (&[0], &[], &[0]),
    ];
    for (left, right, stack) in stacks.into_iter().cycle().take(30) {
        let [m, n, k] = [(); 3].map(|()| *[0, 1, 2, 5, 17, 17, 40].choose(&mut random).unwrap());
        let (mut folder, mut words) = (Folder::new(), "matmul a b".to_owned());
        // Each operand's element at (matrix, row, column).
        let [a, b] = [("a", left, m, k), ("b", right, k, n)].map(|(name, stack, rows, columns)| {
            let transposed = random.random();
            let shape =
                [stack, &if transposed { [columns, rows] } else { [rows, columns] }].concat();
            let data = values(&mut random, &shape);
            let file = if random.random() {
                npy("<f4", &shape, &data)
            } else {
                npy_fortran("<f4", &shape, &data)
            };
            folder = std::mem::replace(&mut folder, Folder::new()).with(name, file);
            if transposed {
                words += &format!(" --transpose-{name}");
            }
            move |matrix: usize, row: usize, column: usize| {
                let within = if transposed { column * rows + row } else { row * columns + column };
                data[matrix * rows * columns + within]
            }
        });
        let mut expected = Vec::new();
        for matrix in 0..stack.iter().product() {
            let [from_a, from_b] = match stack {
                [_, inner] => [matrix / inner, matrix % inner],
                _ => [left, right].map(|stack| matrix % stack.iter().product::<usize>()),
            };
            expected.extend((0..m * n).map(|at| {
                (0..k).map(|step| a(from_a, at / n, step) * b(from_b, step, at % n)).sum::<f32>()
            }));
        }
        let shape = [stack, &[m, n]].concat().into_iter().map(|len| len as u64).collect();
        assert_eq!(folder.saved(&words), Saved { shape, values: expected }, "{words}: {m}x{n}x{k}");
    }
}

#[test]
fn vectors_lose_their_axis() {
    let folder = Folder::new()
        .with("m", npy("<f8", &[2, 2], &[1.0, 2.0, 3.0, 4.0]))
        .with("v", npy("<f4", &[2], &[1.0_f32, 10.0]));
    assert_eq!(folder.saved("matmul m v"), Saved { shape: vec![2], values: vec![21.0_f64, 43.0] });
    assert_eq!(folder.saved("matmul v m"), Saved { shape: vec![2], values: vec![31.0_f64, 42.0] });
    for precision in ["default", "fast", "plain"] {
        let saved = folder.saved(&format!("matmul v v --precision {precision}"));
        assert_eq!(saved, Saved { shape: vec![], values: vec![101.0_f32] });
    }
    assert_ne!(folder.run("matmul m m -o c --plan").stderr.len(), 0);
}

#[test]
fn sixteen_bit_products_accumulate_in_f32() {
    let row = [256.0, 1.0];
    let folder = Folder::new()
        .with("h", npy("<f2", &[2], &row.map(f16::from_f32)))
        .with("b", safetensors(&[("w", "BF16", &[2], cast_slice(&row.map(bf16::from_f32)))]))
        .with("ones", npy("|i1", &[2], &[1_i8, 1]));
    for words in ["matmul b b", "matmul h b", "matmul h h --wide"] {
        assert_eq!(folder.saved::<f32>(words).values, [65537.0]);
    }
    folder.stdout("matmul h ones -o narrow");
    let file = std::fs::read(folder.path("narrow")).unwrap();
    assert!(String::from_utf8_lossy(&file).contains("'<f2'"));
    assert!(file.ends_with(&f16::from_f32(257.0).to_le_bytes()));
}

#[test]
fn integer_products_are_exact_or_refused() {
    let big = (1_i64 << 52) + 1;
    let folder = Folder::new()
        .with("bytes", npy("|u1", &[2], &[255_u8, 255]))
        .with("a", npy("<i8", &[2], &[big, 1]))
        .with("b", npy("<i8", &[2], &[-1, 1_i64 << 40]))
        .with("one", npy("<i8", &[1], &[1_i64]))
        .with("odd", npy("<i8", &[1], &[(1_i64 << 53) + 1]));
    assert_eq!(folder.saved::<u64>("matmul bytes bytes").values, [130_050]);
    assert_eq!(folder.saved::<i64>("matmul a b").values, [(1 << 40) - big]);
    folder.refuses("matmul a bytes -o c", &["a and bytes", "exact", "2^53"]);
    folder.refuses("matmul odd one -o c", &["exact"]);
}

#[test]
fn shapes_that_do_not_multiply_are_named() {
    let zeros = |shape: &[usize]| npy("<f4", shape, &vec![0.0_f32; shape.iter().product()]);
    let folder = Folder::new()
        .with("a", zeros(&[2, 3]))
        .with("two", zeros(&[2, 3, 3]))
        .with("five", zeros(&[5, 3, 3]))
        .with("scalar", zeros(&[]));
    folder.refuses("matmul a a -o c", &["3 columns by 2 rows", "a has shape (2, 3)"]);
    folder
        .refuses("matmul two five -o c", &["two has shape (2, 3, 3)", "five has shape (5, 3, 3)"]);
    folder.refuses("matmul scalar a -o c", &["scalar is a scalar"]);
    assert_eq!(folder.run("matmul a a").status.code(), Some(2));
    assert!(!folder.path("c").exists());
}
