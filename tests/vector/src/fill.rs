//! Constant and sequential fill.

use crate::data::{Tested, check, lengths, offsets, output};
use warpsmith::{Device, Error, Result};

pub fn writes_its_view<T: Tested>(device: &Device) -> Result<()> {
    check(device, (lengths(15), offsets(), 0..100_i8, 0..3_i8), |(len, offset, start, step)| {
        let found =
            output::<T>(device, len, offset, |out| device.fill(out, start.into(), step.into()))?;
        let element = |index| T::of(f64::from(start) + index as f64 * f64::from(step)).get();
        assert_eq!(found, (0..len).map(element).collect::<Vec<_>>());
        let found = output(device, len, offset, |out| device.fill_with(out, T::of(start.into())))?;
        assert_eq!(found, vec![f64::from(start); len]);
        Ok(())
    });
    Ok(())
}

pub fn integers_stay_in_range(device: &Device) -> Result<()> {
    let (mut narrow, mut wide) = (device.zeros::<i32>(3)?, device.zeros::<u64>(3)?);
    device.fill(&mut narrow, i32::MIN.into(), i32::MAX.into())?;
    assert_eq!(device.download(&narrow)?, [i32::MIN, -1, i32::MAX - 1]);
    device.fill(&mut wide, u64::MAX.into(), -1)?;
    assert_eq!(device.download(&wide)?, [u64::MAX, u64::MAX - 1, u64::MAX - 2]);
    let refused = [
        device.fill(&mut narrow, i128::from(i32::MAX) - 1, 1),
        device.fill(&mut wide, 1, -1),
        device.fill(&mut wide, 0, i128::MAX),
    ];
    assert!(refused.iter().all(|outcome| matches!(outcome, Err(Error::FillOverflow { .. }))));
    Ok(())
}

pub fn floats_do_not_drift(device: &Device) -> Result<()> {
    let found = output::<f32>(device, 100_001, 1, |out| device.fill(out, -5000.0, 0.1))?;
    let element = |index| f64::from(f64::from(index).mul_add(0.1, -5000.0) as f32);
    assert!(found.into_iter().eq((0..100_001).map(element)));
    Ok(())
}
