//! Splits `f32` operands into 16-bit planes for tensor cores, and decides whether that was safe.
//!
//! Three `bf16` planes hold an `f32` exactly. Two `f16` planes hold 22 bits of it, after scaling.
//! Each block that splits records the range of exponents it met. Later kernels read those records
//! and all reach the same verdict, so the host never waits.

use super::{
    Input,
    repack::{RUN, Transfer},
};
use warpsmith_std::{NarrowFloat, WARP_SIZE, memory, prelude::*};

const BIAS: i32 = 127;
/// The exponent that scaling gives an operand's largest sampled element, leaving 2^9 of headroom.
const SAMPLE_EXPONENT: i32 = 6;
/// The second `f16` plane is raised by this power of two, to keep it clear of subnormals.
const RESIDUAL_SHIFT: i32 = 11;

/// Biased exponents of one operand, kept so that every field merges by its maximum.
#[derive(Clone, Copy, Default, DeviceCopy)]
#[repr(C, align(4))]
pub struct Range {
    largest: u8,
    /// 255 minus that of the smallest element that is not zero.
    smallest_flipped: u8,
    /// That of the largest sampled element.
    sampled: u8,
    unused: u8,
}

impl Range {
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            largest: self.largest.max(other.largest),
            smallest_flipped: self.smallest_flipped.max(other.smallest_flipped),
            sampled: self.sampled.max(other.sampled),
            unused: 0,
        }
    }

    /// The unbiased exponents of the smallest non-zero element and the largest.
    #[inline(always)]
    fn exponents(self) -> [i32; 2] {
        [!self.smallest_flipped, self.largest].map(|biased| i32::from(biased) - BIAS)
    }

    /// The power of two that the `f16` planes were divided by.
    #[inline(always)]
    fn shift(self) -> i32 {
        if self.sampled == 0 {
            0
        } else {
            (i32::from(self.sampled) - BIAS - SAMPLE_EXPONENT).max(1 - BIAS)
        }
    }
}

/// Where a split's records are.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Survey {
    /// The ranges of A and B, for each block that split them.
    pub records: *mut [Range; 2],
    /// The number of those blocks.
    pub count: u32,
    /// Whether `f16` planes were tried first, so that `bf16` ones are needed only if those failed.
    pub after_fast: bool,
}

super::raw_param!(Survey);

/// Which planes can stand for a pair of operands.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// No element is Inf, NaN or too near the ends of the range, neither is any sum of products,
    /// and planes are as accurate as a plain loop.
    pub bf16_is_safe: bool,
    /// Moreover, no scaled element overflows `f16` or vanishes.
    pub f16_is_safe: bool,
    /// What undoes the scaling of the `f16` planes.
    pub factor: f32,
}

impl Survey {
    /// # Safety
    /// The whole warp calls this, after the split has ended.
    #[inline(always)]
    pub(super) unsafe fn verdict(&self, depth: u32) -> Verdict {
        let merge = |left: [Range; 2], right: [Range; 2]| {
            [left[0].merge(right[0]), left[1].merge(right[1])]
        };
        let mut own = [Range::default(); 2];
        for first in (0..self.count).step_by(12 * WARP_SIZE as usize) {
            // A repeated record changes nothing, so clamping keeps all loads in flight at once.
            let index = |step: usize| {
                (first + step as u32 * WARP_SIZE + warp::lane_id()).min(self.count - 1)
            };
            // SAFETY: the split wrote `count` records.
            let records: [_; 12] = memory::array(|step| unsafe {
                memory::load::<Range, 2>(self.records.add(index(step) as usize).cast())
            });
            unroll!(for step in 0..12 {
                own = merge(own, records[step]);
            });
        }
        let [a, b] = warp::reduce(own, merge);
        let ([a_least, a_most], [b_least, b_most]) = (a.exponents(), b.exponents());
        // Below 2^-110 the last plane is inexact, and from 2^127 the first can round to infinity.
        // Over a range too wide for K, so few terms matter that a plain loop hardly rounds at all.
        let bf16_is_safe = a_least.min(b_least) >= -110
            && a_most.max(b_most) < 127
            && a_least + b_least >= -100
            && a_most + b_most + 2 + depth.max(1).ilog2() as i32 <= 125
            && (a_most - a_least).max(24) * (b_most - b_least).max(24) / 16 <= depth.cast_signed();
        let fits = |range: Range| {
            range.exponents()[1] - range.shift() < 15 && range.exponents()[0] - range.shift() >= -35
        };
        let shift = a.shift() + b.shift();
        Verdict {
            bf16_is_safe,
            f16_is_safe: bf16_is_safe && fits(a) && fits(b) && shift.abs() < BIAS,
            factor: power_of_two(shift),
        }
    }
}

#[inline(always)]
const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + BIAS) as u32) << 23)
}

/// What the products of a high and a low `f16` plane must be multiplied by.
pub(super) const RESIDUAL_FACTOR: f32 = power_of_two(-RESIDUAL_SHIFT);

/// Splits two `f32` operands into `PLANES` planes each, largest first, and records their ranges.
///
/// # Safety
/// The sources are live, the targets are aligned to 16 bytes and have room for their planes, and
/// the survey has a record for each block.
#[inline(always)]
pub unsafe fn split<P: NarrowFloat + Input<Sum = f32>, const PLANES: usize>(
    a: &Transfer,
    b: &Transfer,
    survey: &Survey,
) {
    super::join_stream();
    // SAFETY: passed on to the caller.
    unsafe {
        if survey.after_fast && survey.verdict(a.depth).f16_is_safe {
            return;
        }
        let [b, a] = [split_operand::<P, PLANES>(b), split_operand::<P, PLANES>(a)];
        let ranges = block::reduce_to_first([a, b], |left, right| {
            [left[0].merge(right[0]), left[1].merge(right[1])]
        });
        if thread::rank() == 0 && !survey.after_fast {
            memory::store(survey.records.add(thread::block_rank()), [ranges]);
        }
    }
}

#[inline(always)]
unsafe fn split_operand<P: NarrowFloat + Input<Sum = f32>, const PLANES: usize>(
    transfer: &Transfer,
) -> Range {
    let magnitude = |value: f32| value.to_bits() & !(1 << 31);
    let mut range = Range::default();
    if !P::IS_BF16 {
        // Every block takes the same sample, spread by a stride that no pitch is likely to share.
        let index = (thread::rank() as usize * 0x9e37_79b1) % transfer.runs().max(1);
        // SAFETY: the index is in range.
        let (sample, _) = unsafe { transfer.load(index, PLANES, 0.0) };
        let largest = sample.map(magnitude).into_iter().fold(0, u32::max);
        range.sampled = (block::reduce(largest, u32::max) >> 23) as u8;
    }
    let (scale, plane_stride) =
        (power_of_two(-range.shift()), transfer.extent()[1] as usize * transfer.pitch);
    let (mut largest, mut below_smallest) = (0, u32::MAX);
    let split_run = |mut run: [f32; RUN], offset: usize| {
        unroll!(for index in 0..RUN {
            largest = largest.max(magnitude(run[index]));
            // Zero wraps to the top, and so does not count.
            below_smallest = below_smallest.min(magnitude(run[index]).wrapping_sub(1));
            if !P::IS_BF16 {
                run[index] *= scale;
            }
        });
        unroll!(for plane in 0..PLANES {
            let rounded = P::from_sums(run);
            // SAFETY: each run has its own aligned place in each plane, inside the padded pitch.
            unsafe {
                memory::store(
                    transfer.target.cast::<P>().add(offset + plane * plane_stride),
                    rounded,
                )
            };
            run = memory::array(|index| {
                let rest = run[index] - rounded[index].widen();
                if P::IS_BF16 { rest } else { rest * power_of_two(RESIDUAL_SHIFT) }
            });
        });
    };
    // SAFETY: passed on to the caller.
    unsafe { transfer.for_each_run(thread::global_rank(), PLANES, 0.0, split_run) };
    Range {
        largest: (largest >> 23) as u8,
        smallest_flipped: !((below_smallest >> 23).min(255) as u8),
        ..range
    }
}
