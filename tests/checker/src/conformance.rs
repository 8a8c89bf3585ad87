//! Each model gives the very bits that the GPU gives.

use crate::models::{self, ARRAY_LEN, POSITIONS, random};
use checker_kernels::instructions::OPERAND_WORDS;
use rand::prelude::*;
use std::fmt::LowerHex;
use warpsmith::{Choice, Device, Options, Result, sim::Settings};

const MULTIPLIES: usize = 256;

/// Runs `work` on the GPU and on the simulator, and describes how their results differ, if they do.
pub fn compare<T: PartialEq + LowerHex>(
    gpu: &Device,
    label: &str,
    work: impl Fn(&Device) -> Result<Vec<T>>,
) -> Result<Option<String>> {
    let twin =
        Options { device: Choice::Cpu, arch: Some(gpu.arch()), simulator: Settings::checked() };
    let (real, simulated) = (work(gpu)?, work(&Device::open(twin)?)?);
    assert_eq!(real.len(), simulated.len());
    let wrong: Vec<_> = (0..real.len()).filter(|&index| real[index] != simulated[index]).collect();
    let show =
        |&index: &usize| format!("[{index}] is {:#x}, not {:#x}", simulated[index], real[index]);
    let first: Vec<_> = wrong.iter().take(4).map(show).collect();
    Ok((!wrong.is_empty())
        .then(|| format!("{label}: {} of {} differ: {first:?}", wrong.len(), real.len())))
}

pub fn require_none(differences: impl IntoIterator<Item = Result<Option<String>>>) -> Result<()> {
    let found =
        differences.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
    assert!(found.is_empty(), "{}", found.join("\n"));
    Ok(())
}

pub fn bits(values: Vec<f32>) -> Vec<u32> {
    values.into_iter().map(f32::to_bits).collect()
}

/// Ways to draw floats that between them reach every branch of the arithmetic.
#[derive(Clone, Copy, Debug)]
enum Mix {
    Close,
    Positive,
    Spread,
    Sparse,
    Tiny,
    Huge,
    Special,
}

const MIXES: [Mix; 7] =
    [Mix::Close, Mix::Positive, Mix::Spread, Mix::Sparse, Mix::Tiny, Mix::Huge, Mix::Special];

impl Mix {
    /// The bits of a float of this width. `is_sum` says that it is added to products of such.
    fn draw(self, random: &mut StdRng, [width, fraction_bits]: [u32; 2], is_sum: bool) -> u64 {
        let top = (1 << (width - 1 - fraction_bits)) - 1_u64;
        let (bias, spread) = (top / 2, 14.min(top / 2));
        // Products of two such factors land at the edge of the sums' range.
        let edge = if is_sum || top == 31 { bias - 1 } else { bias / 2 + 1 };
        let exponent = match self {
            Self::Close | Self::Positive | Self::Special => random.random_range(bias - 2..=bias),
            Self::Spread | Self::Sparse => random.random_range(bias - spread..=bias + spread),
            Self::Tiny if random.random_ratio(1, 8) => 0,
            Self::Tiny => (bias - edge).saturating_sub(random.random_range(0..6)),
            Self::Huge => bias + edge + 1 - random.random_range(0..5),
        };
        let fraction = random.random::<u64>() >> (64 - fraction_bits);
        let sign = u64::from(!matches!(self, Self::Positive) && random.random()) << (width - 1);
        sign | match self {
            Self::Sparse if random.random_ratio(3, 4) => 0,
            Self::Special if random.random_ratio(1, 16) => {
                [0, fraction, top << fraction_bits, top << fraction_bits | fraction >> 6]
                    [random.random_range(0..4)]
            }
            _ => exponent << fraction_bits | fraction,
        }
    }

    fn halves(self, seed: u64, len: usize, is_bf16: bool) -> Vec<u16> {
        random(seed, len, |it| self.draw(it, [16, if is_bf16 { 7 } else { 10 }], false) as u16)
    }

    fn sums(self, len: usize) -> Vec<f32> {
        random(0, len, |it| f32::from_bits(self.draw(it, [32, 23], true) as u32))
    }
}

fn mma(gpu: &Device, is_bf16: bool) -> Result<()> {
    require_none(MIXES.map(|mix| {
        let [a, b] = [256, 128].map(|len| mix.halves(len as u64, len * MULTIPLIES, is_bf16));
        let c = mix.sums(128 * MULTIPLIES);
        compare(gpu, &format!("{mix:?}"), |device| {
            models::mma(device, is_bf16, &a, &b, &c).map(bits)
        })
    }))
}

pub fn mma_f16(gpu: &Device) -> Result<()> {
    mma(gpu, false)
}

pub fn mma_bf16(gpu: &Device) -> Result<()> {
    mma(gpu, true)
}

/// NaNs count as one value, since a CPU and a GPU pass on different payloads.
pub fn mma_f64(gpu: &Device) -> Result<()> {
    require_none(MIXES.map(|mix| {
        let [a, b, c] = [(1, 128), (2, 64), (3, 128)].map(|(seed, len)| {
            random(seed, len * MULTIPLIES, |it| f64::from_bits(mix.draw(it, [64, 52], seed == 3)))
        });
        let bits = |sum: f64| if sum.is_nan() { u64::MAX } else { sum.to_bits() };
        compare(gpu, &format!("{mix:?}"), |device| {
            Ok(models::mma_f64(device, &a, &b, &c)?.into_iter().map(bits).collect())
        })
    }))
}

pub fn wgmma(gpu: &Device) -> Result<()> {
    let cases = MIXES.into_iter().flat_map(|mix| (0..8).map(move |variant| (mix, variant)));
    require_none(cases.map(|(mix, variant)| {
        let (k_major, accumulate) = ([variant & 1 == 0, variant & 2 == 0], variant & 4 == 0);
        let (operands, c) =
            (mix.halves(variant, 2 * OPERAND_WORDS, k_major[0]), mix.sums(64 * 128));
        compare(gpu, &format!("{mix:?}, variant {variant}"), |device| {
            models::wgmma(device, k_major, &operands, &c, accumulate).map(bits)
        })
    }))
}

pub fn tiles_and_copies(gpu: &Device) -> Result<()> {
    let words = random(1, 384, |random| random.random::<u32>());
    require_none([
        compare(gpu, "tiles", |device| Ok(models::move_tiles(device, &words)?.concat())),
        compare(gpu, "copies", |device| models::copy_async(device, &words)),
    ])
}

pub fn tensor_copies(gpu: &Device) -> Result<()> {
    let array = random(1, ARRAY_LEN, |random| random.random::<u16>());
    require_none(POSITIONS.map(|positions| {
        compare(gpu, &format!("{positions:?}"), |device| {
            let (loaded, stored) = models::tensor_copy(device, &array, positions)?;
            Ok([loaded, models::pack(&stored)].concat())
        })
    }))
}
