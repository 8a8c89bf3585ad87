//! A kernel that panics in every way.

use warpsmith_std::prelude::*;

/// The block and thread that panic, except in the last case, where all do.
pub const CULPRIT: (u32, u32) = (2, 37);

#[derive(Debug)]
struct Unprintable;

/// `zero` and the `values`, which are 1.5 and -2, are hidden from the optimiser.
#[kernel(block = 64)]
pub fn misbehave(case: u32, zero: usize, values: &[f32], out: &mut Sink<f32>) {
    assert!(case != 12, "everyone");
    if (thread::block_idx().x, thread::rank()) != CULPRIT {
        return;
    }
    let (first, second) = (values[0], values[1]);
    let small = second as i8;
    let result = match case {
        0 => values[zero + 7],
        1 => values[zero + 1..zero + 5][0],
        2 => (case as usize / zero) as f32,
        3 => *values.get(zero + 2).unwrap(),
        4 => *values.get(zero + 2).expect("a third value"),
        5 => panic!("{first} {second:?} {first:.3} {small} {:#x} {}", zero + 255, zero == 0),
        6 => {
            assert_eq!(first, second);
            0.0
        }
        7 => {
            assert_ne!(small, -2, "in words");
            0.0
        }
        8 => unreachable!(
            "{:?} and {}",
            if zero == 0 { "this" } else { "that" },
            'é'.max(zero as u8 as char)
        ),
        9 => shared![f32; 4].get(zero + 4),
        10 => values.get(zero + 2).copied().ok_or(Unprintable).unwrap(),
        11 => {
            assert!(first < second);
            0.0
        }
        _ => first,
    };
    out.set(0, result);
}

#[kernel]
pub fn checked_saxpy(a: f32, x: &[f32], y: &mut Out<f32>) {
    for (index, y) in y.iter_mut() {
        let x = x[index];
        assert!(x.is_finite(), "x[{index}] is {x}");
        assert_ne!(x, a);
        *y += a * x;
    }
}
