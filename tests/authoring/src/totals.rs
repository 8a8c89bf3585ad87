//! Reductions in users' kernels, which share their scratch memory with the built-in ones.

use crate::Kernels;
use authoring_kernels::totals::*;
use rand::prelude::*;
use warpsmith::{Buffer, Device, Error, Result};

fn draw(device: &Device, random: &mut StdRng, len: usize) -> Result<(Vec<u32>, Buffer<u32>)> {
    let values: Vec<u32> = random.random_iter().take(len).collect();
    device.upload(&values).map(|buffer| (values, buffer))
}

fn sum_of(values: &[u32]) -> u64 {
    values.iter().copied().map(u64::from).sum()
}

pub fn states_of_any_size_share_a_stream(device: &Device) -> Result<()> {
    let (kernels, mut random) = (device.load(Kernels)?, StdRng::seed_from_u64(5));
    let longest = if device.is_simulator() { 20_001 } else { 3_000_001 };
    for len in [longest, 0, 100, 9000, longest] {
        let (values, x) = draw(device, &mut random, len)?;
        let counts = std::array::from_fn(|k| values.iter().filter(|&x| x % 16 == k as u32).count());
        assert_eq!(kernels.reduce(len, |total| tally(&x, total))?, counts.map(|n| n as u32));
        let bytes = values.iter().fold(0, |all, x| all ^ x).to_le_bytes();
        assert_eq!(kernels.reduce(len, |total| parity(&x, total))?, bytes[..3]);
        assert_eq!(device.sum(&x)?, sum_of(&values));
    }
    Ok(())
}

/// Blocks of one thread reach a second wave on a short array.
pub fn two_waves_take_each_element_once(device: &Device) -> Result<()> {
    let (kernels, mut random) = (device.load(Kernels)?, StdRng::seed_from_u64(7));
    let len = 5000 * device.info().multiprocessors as usize;
    let (values, x) = draw(device, &mut random, len)?;
    for range in [0..len, 1..len - 1, 3..len - 2] {
        let bytes = values[range.clone()].iter().fold(0, |all, x| all ^ x).to_le_bytes();
        let view = x.slice(range);
        assert_eq!(kernels.reduce(view.len(), |total| parity(view, total))?, bytes[..3]);
    }
    Ok(())
}

pub fn a_broken_reduction_spoils_no_later_one(device: &Device) -> Result<()> {
    let (kernels, mut random) = (device.load(Kernels)?, StdRng::seed_from_u64(6));
    let len = if device.is_simulator() { 20_000 } else { 3_000_000 };
    let (_, x) = draw(device, &mut random, len)?;
    let (values, y) = draw(device, &mut random, len)?;
    let outcome = kernels.reduce(len, |total| deserted_sum(2, 64, &x, total));
    assert!(matches!(outcome, Err(Error::NoResult { .. })), "{outcome:?}");
    assert_eq!(device.sum(&y)?, sum_of(&values));

    let mut out = device.zeros(1)?;
    kernels.reduce_into(len, &mut out, |total| deserted_sum(2, 64, &x, total))?;
    assert_eq!(device.sum(&y)?, sum_of(&values));
    Ok(())
}
