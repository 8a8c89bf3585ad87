//! The math functions against the platform's `f64` ones, and against the simulator's bits.

use crate::Kernels;
use authoring_kernels::{math::*, with_functions};
use rand::prelude::*;
use warpsmith::{Device, Result};

/// A function's name, its bound in ulps, and the reference.
type Function = (&'static str, f64, fn(f64, f64) -> f64);

macro_rules! table {
    ([$($unary:ident $a:literal),*] [$($binary:ident $b:literal),*]) => {
        const TABLE: [Function; FUNCTIONS] = [
            $((stringify!($unary), $a as f64, |x, _| reference::$unary(x)),)*
            $((stringify!($binary), $b as f64, |x, y| x.$binary(y)),)*
        ];
    };
}
with_functions!(table);

/// `std`'s functions, or the C library's where `std` uses a formula that loses digits.
mod reference {
    macro_rules! from_std {
        ($($name:ident)*) => {$(pub fn $name(x: f64) -> f64 { x.$name() })*};
    }
    from_std!(sqrt floor ceil round round_ties_even trunc fract cbrt exp exp2 exp_m1 ln ln_1p log2
        log10 sin cos tan asin acos atan sinh cosh tanh);

    unsafe extern "C" {
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
        pub safe fn erf(x: f64) -> f64;
    }
}

/// Special values, and random ones of either sign from 2^-`range` to 2^`range`, most of them near 1.
fn arguments(range: f64) -> Vec<[f64; 2]> {
    let special = [0.0, -0.0, 0.5, -0.5, 1.0, 2.5, -3.5, 1e-40, f64::INFINITY, f64::NAN];
    let mut random = StdRng::seed_from_u64(5);
    let mut draw = move || {
        let spread = [2.0, 7.0, range][random.random_range(0..3)];
        random.random_range(-spread..spread).exp2() * if random.random() { 1.0 } else { -1.0 }
    };
    let pairs = special.into_iter().flat_map(|x| special.map(|y| [x, y]));
    pairs.chain((0..20_000).map(|_| [draw(), draw()])).collect()
}

macro_rules! within_bounds {
    ($test:ident, $float:ident, $range:literal, $reference_ulps:literal) => {
        pub fn $test(device: &Device) -> Result<()> {
            let inputs: Vec<_> =
                arguments($range).iter().map(|pair| pair.map(|x| x as $float)).collect();
            let (buffer, mut out) = (device.upload(&inputs)?, device.zeros(inputs.len())?);
            device.load(Kernels)?.launch(inputs.len(), evaluate::<$float>(&buffer, &mut out))?;
            for (results, [x, y]) in device.download(&out)?.into_iter().zip(inputs) {
                for ((got, native), (name, bound, exact)) in
                    results.into_iter().zip(all_of([x, y])).zip(TABLE)
                {
                    let same = |other: $float| {
                        got.to_bits() == other.to_bits() || got.is_nan() && other.is_nan()
                    };
                    assert!(
                        same(native),
                        "{name}({x:e}, {y:e}) is {got:e}, and {native:e} on the host"
                    );
                    let exact = exact(x.into(), y.into());
                    let size = (exact as $float).abs();
                    let ulps = (f64::from(got) - exact).abs() / f64::from(size.next_up() - size);
                    assert!(
                        same(exact as $float) || ulps <= bound + $reference_ulps,
                        "{name}({x:e}, {y:e}) is {got:e}, {ulps} ulps from {exact:e}"
                    );
                }
            }
            Ok(())
        }
    };
}

within_bounds!(f32_is_within_its_bounds, f32, 127.0, 1e-6);
// There is no wider float, so the reference's own error is allowed for.
within_bounds!(f64_is_within_its_bounds, f64, 1023.0, 1.0);

pub fn approximations_are_within_their_bounds(device: &Device) -> Result<()> {
    let in_range = |x: &f32| x.is_normal() && x.abs() < 80.0;
    let inputs: Vec<_> = arguments(100.0).iter().map(|[x, _]| *x as f32).filter(in_range).collect();
    let (buffer, mut out) = (device.upload(&inputs)?, device.zeros(inputs.len())?);
    device.load(Kernels)?.launch(inputs.len(), approximate(&buffer, &mut out))?;
    let unit = 0.5_f64.powi(23);
    for (results, x) in device.download(&out)?.into_iter().zip(inputs) {
        let (x, size) = (f64::from(x), f64::from(x.abs()));
        let relative = |exact: f64, units: f64| (exact, exact.abs() * units * unit);
        let logarithm = |exact: f64| (exact, exact.abs().max(1.0) * 4.0 * unit);
        let wave = |exact| (exact, if size <= std::f64::consts::PI { 8.0 * unit } else { 1e-4 });
        let expected = [
            relative(size.sqrt(), 2.0),
            relative(size.sqrt().recip(), 2.0),
            relative(x.recip(), 2.0),
            relative(x.exp2(), 4.0),
            relative(x.exp(), 4.0 + size),
            logarithm(size.log2()),
            logarithm(size.ln()),
            wave(x.sin()),
            wave(x.cos()),
        ];
        for (number, (got, (exact, bound))) in results.into_iter().zip(expected).enumerate() {
            assert!(
                (f64::from(got) - exact).abs() <= bound,
                "function {number} of {x}: {got} for {exact}"
            );
        }
    }
    Ok(())
}
