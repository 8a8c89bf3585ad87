//! Ties, NaNs, infinities and the ends of each type's range.

use crate::{
    axis,
    data::{Exact, Input, Tested, Value, check, offsets, output},
    reduce::{self, ROUNDINGS},
};
use proptest::{collection::vec, prelude::*, sample::select};
use warpsmith::{Device, Float, Result};

/// A matrix of `base` with a few `specials` at random places, and its width.
fn sprinkled(base: &[f64], specials: &[f64]) -> impl Strategy<Value = (Vec<f64>, usize)> + use<> {
    let changes = vec((any::<usize>(), select(specials.to_vec())), 0..5);
    (1..100_usize, 1..200_usize, select(base.to_vec()), changes).prop_map(
        |(rows, columns, base, changes)| {
            let mut values = vec![base; rows * columns];
            changes.into_iter().for_each(|(place, value)| values[place % (rows * columns)] = value);
            (values, columns)
        },
    )
}

fn assert_all_extremes<T: Tested>(device: &Device, x: &Input<T>, columns: usize) -> Result<()> {
    reduce::assert_extremes(device, x)?;
    axis::assert_extremes(device, x, x.values.len() / columns, columns)
}

pub fn ties<T: Tested>(device: &Device) -> Result<()> {
    let ends = [T::LOWEST.get(), T::HIGHEST.get(), 0.0, -0.0, 7.0];
    check(device, (sprinkled(&ends, &ends), offsets()), |((values, columns), offset)| {
        assert_all_extremes(device, &Input::<T>::new(device, &values, offset)?, columns)
    });
    Ok(())
}

pub fn nans_and_infinities<T: Tested + Float>(device: &Device) -> Result<()> {
    let specials = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let same = |a: f64, b: f64| a == b || a.is_nan() && b.is_nan();
    check(
        device,
        (sprinkled(&[1.0, -2.0], &specials), offsets()),
        |((values, columns), offset)| {
            let x = Input::<T>::new(device, &values, offset)?;
            assert_all_extremes(device, &x, columns)?;
            // Small integers add exactly, so the order does not matter.
            let squares = values.iter().map(|value| value * value).sum::<f64>();
            assert!(same(device.sum(x.view())?.get(), values.iter().sum()));
            assert!(same(device.dot(x.view(), x.view())?.get(), squares));
            assert!(same(device.norm(x.view())?.get(), T::Sum::of(squares.sqrt()).get()));
            let mut running = 0.0;
            for (value, found) in values
                .iter()
                .zip(output(device, values.len(), 0, |out| device.scan(x.view(), out))?)
            {
                running += value;
                assert!(same(found, running), "{found} {running}");
            }
            Ok(())
        },
    );
    Ok(())
}

pub fn norms_at_the_range_ends<T: Tested + Float>(device: &Device) -> Result<()> {
    let powers = (-1074..1024)
        .map(|exponent| 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2));
    let scales: Vec<_> = powers
        .filter(|&scale| T::of(scale).get() == scale && T::of(13.0 * scale).get().is_finite())
        .collect();
    for &scale in scales.iter().step_by(scales.len() / 24).chain(scales.last()) {
        let x = Input::<T>::new(device, &[3.0, -4.0, 0.0, 12.0].map(|side| side * scale), 1)?;
        Exact::of([13.0 * scale]).assert_near::<T::Sum>(device.norm(x.view())?.get(), ROUNDINGS);
    }
    let (tiniest, largest) = (scales[0], scales[scales.len() - 1]);
    let mixed = Input::<T>::new(device, &[tiniest, largest, tiniest], 0)?;
    assert_eq!(device.norm(mixed.view())?.get(), largest);
    Ok(())
}

pub fn integers_widen_and_wrap(device: &Device) -> Result<()> {
    let (signed, unsigned) = (device.upload(&[i32::MIN; 5])?, device.upload(&[u32::MAX; 5])?);
    assert_eq!(device.sum(&signed)?, 5 * i64::from(i32::MIN));
    assert_eq!(device.dot(signed.slice(..1), signed.slice(4..))?, 1 << 62);
    assert_eq!(device.sum(&unsigned)?, 5 * u64::from(u32::MAX));
    let sums = output(device, 5, 0, |out| device.scan(&unsigned, out))?;
    assert_eq!(sums[4], 5.0 * f64::from(u32::MAX));
    let wide = device.upload(&[i64::MAX, i64::MAX - 1, 3])?;
    assert_eq!((device.sum(&wide)?, device.max(&wide)?), (0, i64::MAX));
    assert_eq!(device.argmin(wide.slice(..2))?, 1);
    Ok(())
}
