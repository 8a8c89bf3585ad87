//! Running sums.

use crate::data::{Exact, Input, Tested, Value, check, lengths, offsets, output};
use proptest::prelude::*;
use warpsmith::{Device, Result};

/// Far fewer than the depth of the tree allows, which random data does not come near.
const ROUNDINGS: f64 = 8.0;

fn assert_running_sums<S: Value>(terms: &[f64], found: &[f64], is_exclusive: bool) {
    let mut before = Exact::default();
    for (&term, &found) in terms.iter().zip(found) {
        let through = before.plus(term);
        if is_exclusive { before } else { through }.assert_near::<S>(found, ROUNDINGS);
        before = through;
    }
}

pub fn running_sums<T: Tested>(device: &Device) -> Result<()> {
    let log_limit = if device.is_simulator() { 14 } else { 19 };
    let inputs = (lengths(log_limit), offsets(), offsets(), any::<u64>());
    check(device, inputs, |(len, x_offset, out_offset, seed)| {
        let x = Input::<T>::random(device, len, x_offset, seed)?;
        let found = output(device, len, out_offset, |out| device.scan(x.view(), out))?;
        assert_running_sums::<T::Sum>(&x.values, &found, false);
        let found = output(device, len, out_offset, |out| device.exclusive_scan(x.view(), out))?;
        assert_running_sums::<T::Sum>(&x.values, &found, true);
        Ok(())
    });
    Ok(())
}

/// Two levels of the tree on the simulator, and three on a GPU.
pub fn repeats_across_many_tiles(device: &Device) -> Result<()> {
    let (len, repeats) = if device.is_simulator() { (700_001, 1) } else { (9_000_001, 8) };
    let x = Input::<f64>::random(device, len, 0, 5)?;
    let first = output(device, len, 0, |out| device.scan(x.view(), out))?;
    assert_running_sums::<f64>(&x.values, &first, false);
    let mut again = device.alloc(len)?;
    for _ in 0..repeats {
        device.set_bytes(&mut again, 0xff)?;
        device.scan(x.view(), &mut again)?;
        assert!(device.download(&again)? == first, "a scan did not repeat");
    }
    Ok(())
}
