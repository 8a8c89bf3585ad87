//! The built-in activation functions.

use super::Real;
use core::f64;
use warpsmith_std::prelude::*;

/// A function that a matmul applies to each element after the bias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Activation {
    /// Leaves it as it is.
    #[default]
    None,
    /// `max(x, 0)`, keeping NaN.
    Relu,
    /// `x * P(X <= x)` for a standard normal `X`: the exact form, not the tanh approximation.
    Gelu,
}

#[inline(always)]
pub fn relu<S: Real>(x: S) -> S {
    if x < S::NOTHING { S::NOTHING } else { x }
}

/// Within about one rounding error of `max(|x|, 1)`. It has no branch, table or division, so it
/// can be unrolled over a whole tile of registers.
#[inline(always)]
pub fn gelu<S: Real>(x: S) -> S {
    let single = size_of::<S>() == 4;
    let size = if x < S::NOTHING { -x } else { x };
    let logarithm =
        if single { polynomial(size, LOG_TAIL_SINGLE) } else { polynomial(size, LOG_TAIL_DOUBLE) };
    let rounded = logarithm + S::ROUNDER;
    let fraction = logarithm - (rounded - S::ROUNDER);
    let power =
        if single { polynomial(fraction, EXP2_SINGLE) } else { polynomial(fraction, EXP2_DOUBLE) };
    let reach = S::of(if single { 6.0 } else { 9.0 });
    if size < reach { GpuFloat::mul_add(-size, power.scale(rounded), relu(x)) } else { relu(x) }
}

#[inline(always)]
fn polynomial<S: Real, const N: usize>(x: S, coefficients: [f64; N]) -> S {
    let mut value = S::of(coefficients[N - 1]);
    unroll!(for index in 1..N {
        value = GpuFloat::mul_add(value, x, S::of(coefficients[N - 1 - index]));
    });
    value
}

// Least-squares fits at Chebyshev points, lowest power first. The first two are of
// log2 P(X > t) up to the reach, weighted by their effect on the result. The others are of 2^t
// for |t| <= 1/2.
const LOG_TAIL_SINGLE: [f64; 8] = [
    -0.99999982,
    -1.15111601,
    -0.459112853,
    -0.0528032817,
    0.00752927782,
    -5.06326149e-4,
    -2.94215861e-5,
    5.81508493e-6,
];
const LOG_TAIL_DOUBLE: [f64; 23] = [
    -1.0000000000000002,
    -1.1511040990721133,
    -0.4592240942654764,
    -0.05242119329031864,
    0.006899128552578993,
    5.335394643660461e-05,
    -0.0003058960942906484,
    7.527121556229622e-05,
    -2.372190632957237e-06,
    -4.054812551002576e-06,
    1.274932282176698e-06,
    -5.009604631228052e-08,
    -1.0581523281570282e-07,
    5.188979058205344e-08,
    -1.5031350603403263e-08,
    3.155575795064183e-09,
    -5.050615190213911e-10,
    6.217205040898085e-11,
    -5.811465802568319e-12,
    3.995549364843801e-13,
    -1.904878773699211e-14,
    5.618171986189809e-16,
    -7.706852088050847e-18,
];
const EXP2_SINGLE: [f64; 7] =
    [1.0, f64::consts::LN_2, 0.24022646, 0.05550329, 0.00961852, 0.001339986, 0.00015337577];
const EXP2_DOUBLE: [f64; 12] = [
    1.0,
    f64::consts::LN_2,
    0.24022650695910155,
    0.055504108664819855,
    0.009618129107588424,
    0.0013333558146805672,
    0.0001540353046241424,
    1.5252733475459238e-05,
    1.3215433135594994e-06,
    1.0178203873796574e-07,
    7.074098251730484e-09,
    4.4344267758808197e-10,
];
