//! Reductions of whole arrays.

use crate::data::{Exact, Input, Tested, Value, check, first_best, lengths, offsets, output};
use proptest::prelude::*;
use rand::prelude::*;
use warpsmith::{Axis, Device, Error, Float, Result};

/// 16-bit floats round three times in a pack; then products and the result round once each.
pub const ROUNDINGS: f64 = 5.0;

fn log_limit(device: &Device) -> u32 {
    if device.is_simulator() { 15 } else { 18 }
}

pub fn whole_arrays<T: Tested>(device: &Device) -> Result<()> {
    let inputs = (lengths(log_limit(device)), offsets(), offsets(), any::<u64>());
    check(device, inputs, |(len, x_offset, y_offset, seed)| {
        let x = Input::<T>::random(device, len, x_offset, seed)?;
        let y = Input::<T>::random(device, len, y_offset, !seed)?;
        let (sum, dot) = (device.sum(x.view())?.get(), device.dot(x.view(), y.view())?.get());
        Exact::of(x.values.clone()).assert_near::<T::Sum>(sum, ROUNDINGS);
        let products = x.values.iter().zip(&y.values).map(|(x, y)| x * y);
        Exact::of(products).assert_near::<T::Sum>(dot, ROUNDINGS);
        assert_eq!(output(device, 1, 1, |out| device.sum_into(x.view(), out))?, [sum]);
        assert_eq!(output(device, 1, 0, |out| device.dot_into(x.view(), y.view(), out))?, [dot]);
        if len > 0 {
            assert_extremes(device, &x)?;
            let place = output(device, 1, 3, |out| device.argmin_into(x.view(), out))?;
            assert_eq!(place, [first_best(&x.values, -1.0) as f64]);
        }
        Ok(())
    });
    Ok(())
}

pub fn assert_extremes<T: Tested>(device: &Device, x: &Input<T>) -> Result<()> {
    let places = [first_best(&x.values, -1.0), first_best(&x.values, 1.0)];
    assert_eq!([device.argmin(x.view())?, device.argmax(x.view())?], places);
    for (found, place) in [device.min(x.view())?, device.max(x.view())?].into_iter().zip(places) {
        let (found, expected) = (found.get(), x.values[place]);
        assert!(found == expected || found.is_nan() && expected.is_nan(), "{found} {expected}");
    }
    Ok(())
}

pub fn assert_norm<T: Tested>(values: &[f64], found: f64) {
    let expected = Exact::of(values.iter().map(|value| value * value)).value().sqrt();
    Exact::of([expected]).assert_near::<T::Sum>(found, ROUNDINGS);
}

pub fn norms<T: Tested + Float>(device: &Device) -> Result<()> {
    check(device, (lengths(log_limit(device)), offsets(), any::<u64>()), |(len, offset, seed)| {
        let x = Input::<T>::random(device, len, offset, seed)?;
        assert_norm::<T>(&x.values, device.norm(x.view())?.get());
        Ok(())
    });
    for (rows, columns) in [(37, 129), (2, 9000), (3000, 4)] {
        let x = Input::<T>::random(device, rows * columns, 0, 1)?;
        for axis in [Axis::Down, Axis::Across] {
            let (lines, matrix) =
                (crate::axis::lines(&x, rows, columns, axis), x.view().matrix(rows, columns)?);
            let found = output(device, lines.len(), 0, |out| device.norm_axis(matrix, axis, out))?;
            lines.iter().zip(found).for_each(|(line, found)| assert_norm::<T>(line, found));
        }
    }
    Ok(())
}

/// Pairwise summation in the element's own type loses every one of the small terms here.
pub fn sums_are_accurate(device: &Device) -> Result<()> {
    let len = if device.is_simulator() { 60_000 } else { 6_000_000 };
    let terms =
        |large: f64| (0..len).map(|index| [large, 1.0, -large][index % 3]).collect::<Vec<_>>();
    assert_eq!(device.sum(Input::<f32>::new(device, &terms(1e9), 1)?.view())?, len as f32 / 3.0);
    assert_eq!(device.sum(Input::<f64>::new(device, &terms(1e17), 1)?.view())?, len as f64 / 3.0);
    let x = Input::<f32>::random(device, len, 0, 2)?;
    let nearest = Exact::of(x.values.clone()).value() as f32;
    for _ in 0..if device.is_simulator() { 2 } else { 200 } {
        assert_eq!(device.sum(x.view())?, nearest);
    }
    Ok(())
}

/// The terms cancel, so each sum is only rounding errors, which any change of order would alter.
pub fn both_forms_round_alike<T: Tested + Float>(device: &Device) -> Result<()> {
    const TILE_BYTES: usize = 16 << 10;
    let counts: &[usize] =
        if device.is_simulator() { &[3, 6, 13, 29] } else { &[3, 6, 37, 129, 255] };
    let mut random = SmallRng::seed_from_u64(3);
    for tiles in counts {
        let mut term = |_| random.random::<f64>() * 2_f64.powi(random.random_range(-50..50));
        let mut terms: Vec<_> = (0..tiles * TILE_BYTES / size_of::<T>() / 2)
            .map(&mut term)
            .flat_map(|x| [x, -x])
            .collect();
        terms.shuffle(&mut random);
        let input = Input::<T>::new(device, &terms, 0)?;
        let x = input.view();
        let on_host =
            [device.sum(x)?, device.dot(x, x)?, device.norm(x)?].map(|result| vec![result.get()]);
        let on_device = [
            output(device, 1, 0, |out| device.sum_into(x, out))?,
            output(device, 1, 0, |out| device.dot_into(x, x, out))?,
            output(device, 1, 0, |out| device.norm_into(x, out))?,
        ];
        assert_eq!(on_host, on_device, "{tiles} tiles");
    }
    Ok(())
}

pub fn bad_shapes_are_errors(device: &Device) -> Result<()> {
    let (x, mut out) = (device.zeros::<f32>(6)?, device.zeros::<f32>(2)?);
    let empty = x.slice(..0);
    assert_eq!(
        (device.sum(empty)?, device.dot(empty, empty)?, device.norm(empty)?),
        (0.0, 0.0, 0.0)
    );
    assert!(matches!(device.min(empty), Err(Error::Empty { operation: "minimum" })));
    assert!(matches!(device.argmax(empty), Err(Error::Empty { operation: "argmax" })));
    let no_rows = device.max_axis(empty.matrix(0, 2)?, Axis::Down, &mut out);
    assert!(matches!(no_rows, Err(Error::Empty { .. })));
    assert!(matches!(device.dot(&x, &out), Err(Error::LengthMismatch { left: 6, right: 2, .. })));
    assert!(matches!(device.scan(&x, &mut out), Err(Error::LengthMismatch { .. })));
    assert!(matches!(device.sum_into(&x, &mut out), Err(Error::Shape(_))));
    let message = device.sum_axis(x.matrix(2, 3)?, Axis::Down, &mut out).unwrap_err().to_string();
    assert!(message.contains("2x3") && message.contains("3 results"), "{message}");
    Ok(())
}
