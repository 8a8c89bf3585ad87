//! Every math function, on a list of arguments.

use warpsmith_std::{math::fast, prelude::*};

/// Calls a macro with each function of one and of two arguments, and its bound in ulps.
#[macro_export]
macro_rules! with_functions {
    ($macro:ident) => {
        $macro! {
            [sqrt 0.5, floor 0, ceil 0, round 0, round_ties_even 0, trunc 0, fract 0, cbrt 1, exp 1,
             exp2 1, exp_m1 1, ln 1, ln_1p 1, log2 1, log10 2, sin 1, cos 1, tan 1, asin 1, acos 1,
             atan 1, sinh 3, cosh 2, tanh 3, asinh 2, acosh 3, atanh 2, erf 2]
            [powf 1, hypot 2, atan2 2, log 4, rem_euclid 0.5]
        }
    };
}

pub const FUNCTIONS: usize = 33;

macro_rules! all_of {
    ([$($unary:ident $_a:literal),*] [$($binary:ident $_b:literal),*]) => {
        pub fn all_of<T: GpuFloat>([x, y]: [T; 2]) -> [T; FUNCTIONS] {
            [$(x.$unary(),)* $(x.$binary(y),)*]
        }
    };
}
with_functions!(all_of);

#[kernel(instances(f32, f64))]
pub fn evaluate<T: GpuFloat + DeviceCopy>(arguments: &[[T; 2]], out: &mut Out<[T; FUNCTIONS]>) {
    out.iter_mut().for_each(|(index, out)| *out = all_of(arguments[index]));
}

#[kernel]
pub fn approximate(arguments: &[f32], out: &mut Out<[f32; 9]>) {
    for (index, out) in out.iter_mut() {
        let (x, size) = (arguments[index], arguments[index].abs());
        *out = [
            fast::sqrt(size),
            fast::rsqrt(size),
            fast::recip(x),
            fast::exp2(x),
            fast::exp(x),
            fast::log2(size),
            fast::ln(size),
            fast::sin(x),
            fast::cos(x),
        ];
    }
}
