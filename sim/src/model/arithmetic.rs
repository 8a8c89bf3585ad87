//! The arithmetic of an H100 tensor core, after Khattak and Mikaitis's model.
//!
//! Sixteen exact products and the accumulator are aligned to the largest exponent among them,
//! chopped and added. The total is rounded towards zero.

use std::array;

/// The length along k of one step.
pub(super) const DEPTH: usize = 16;
/// Bits kept below the largest term's leading bit: an `f32`'s 23 and two more.
const KEPT_BITS: i16 = 25;
/// The exponent of a zero, which takes no part in the alignment.
const ABSENT: i16 = -400;
/// The NaN that a GPU makes.
const NAN: f32 = f32::from_bits(0x7fff_ffff);

/// A 16-bit float type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// IEEE half precision.
    F16,
    /// bfloat16.
    Bf16,
}

/// A row of A or a column of B, split as its encoding is: a subnormal is not normalised.
pub(super) struct Factors {
    significands: [f32; DEPTH],
    exponents: [i16; DEPTH],
    is_finite: bool,
}

impl Factors {
    pub fn decode(format: Format, bits: [u16; DEPTH]) -> Self {
        let (fraction_bits, bias) = if format == Format::F16 { (10, 15) } else { (7, 127) };
        let parts = bits.map(|bits| split(u32::from(bits), 15, fraction_bits, bias));
        let significands = parts.map(|(significand, _)| significand);
        let is_finite = significands.iter().all(|significand| significand.is_finite());
        Self { significands, exponents: parts.map(|(_, exponent)| exponent), is_finite }
    }
}

#[inline]
fn split(bits: u32, sign_bit: u32, fraction_bits: u32, bias: i16) -> (f32, i16) {
    let (magnitude, one) = (bits & !(1 << sign_bit), 1 << fraction_bits);
    let (field, fraction) = ((magnitude >> fraction_bits) as i16, magnitude % one);
    let significand = match field {
        0 => fraction as f32 / one as f32,
        _ if field <= 2 * bias => (one + fraction) as f32 / one as f32,
        _ if fraction == 0 => f32::INFINITY,
        _ => NAN,
    };
    let exponent = if magnitude == 0 { ABSENT } else { field.max(1) - bias };
    (f32::from_bits(significand.to_bits() | bits >> sign_bit << 31), exponent)
}

/// `significand * 2^exponent`, chopped to an integer, in units of the last bit kept of `largest`.
#[inline]
fn aligned(significand: f32, exponent: i16, largest: i16) -> i32 {
    let shift = exponent.wrapping_sub(largest).wrapping_add(KEPT_BITS).clamp(-64, KEPT_BITS);
    let scaled = significand * f32::from_bits((shift.wrapping_add(127) as u32) << 23);
    // SAFETY: callers pass finite significands under 4, so this is under 2^27.
    unsafe { scaled.to_int_unchecked() }
}

/// `sum + a . b`. No integer here can overflow; they wrap so that debug builds vectorise too.
#[inline]
pub(super) fn dot_add(sum: f32, a: &Factors, b: &Factors) -> f32 {
    let products: [f32; DEPTH] = array::from_fn(|k| a.significands[k] * b.significands[k]);
    let (significand, exponent) = split(sum.to_bits(), 31, 23, 127);
    if !(a.is_finite && b.is_finite && sum.is_finite()) {
        let total = products.iter().sum::<f32>() + significand;
        return if total.is_nan() { NAN } else { total };
    }
    let exponents: [i16; DEPTH] = array::from_fn(|k| a.exponents[k].wrapping_add(b.exponents[k]));
    let largest = exponents.into_iter().fold(exponent, i16::max);
    let terms = (0..DEPTH).map(|k| aligned(products[k], exponents[k], largest));
    let total = f64::from(terms.fold(0, i32::wrapping_add))
        + f64::from(aligned(significand, exponent, largest));
    let total = total * f64::from_bits(((1023 + largest - KEPT_BITS) as u64) << 52);
    let nearest = total as f32;
    let rounded_up = nearest.is_finite() && f64::from(nearest).abs() > total.abs();
    f32::from_bits(nearest.to_bits() - u32::from(rounded_up))
}
