//! Arrays of a gigabyte and more.

use warpsmith::{Axis, Device, Result, f16};

/// Needs about 25 GiB of GPU memory.
pub fn past_32_bit_indices(device: &Device) -> Result<()> {
    const SIDE: usize = (1 << 16) + 1;
    const LEN: usize = SIDE * SIDE;
    let mut x = device.alloc::<f16>(LEN)?;
    device.fill_with(&mut x, f16::ZERO)?;
    device.upload_to(&[f16::ONE], x.slice_mut(5..6))?;
    device.upload_to(&[7.0, -4.0].map(f16::from_f32), x.slice_mut(LEN - 2..))?;
    assert_eq!((device.sum(&x)?, device.dot(&x, &x)?), (4.0, 66.0));
    assert_eq!(device.dot(x.slice(1..), x.slice(..LEN - 1))?, -28.0);
    assert_eq!((device.argmax(&x)?, device.argmin(&x)?), (LEN - 2, LEN - 1));

    let mut lines = device.alloc::<f32>(SIDE)?;
    for (axis, last) in [(Axis::Across, [0.0, 3.0]), (Axis::Down, [7.0, -4.0])] {
        device.sum_axis(x.matrix(SIDE, SIDE)?, axis, &mut lines)?;
        assert_eq!(device.download(lines.slice(SIDE - 2..))?, last);
    }

    let mut sums = device.alloc::<f32>(LEN)?;
    device.scan(&x, &mut sums)?;
    assert_eq!(device.download(sums.slice(LEN - 3..))?, [1.0, 8.0, 4.0]);
    assert_eq!(device.min(sums.slice(5..))?, 1.0);
    device.fill(&mut sums, -(LEN as f64), 1.0)?;
    assert_eq!(device.download(sums.slice(LEN - 2..))?, [-2.0, -1.0]);
    Ok(())
}

pub fn two_waves_take_each_element_once(device: &Device) -> Result<()> {
    const LEN: usize = (1 << 28) + 12_345;
    let (mut x, mut ones) = (device.alloc::<u32>(LEN)?, device.alloc::<u32>(LEN)?);
    device.fill(&mut x, 1, 1)?;
    device.fill_with(&mut ones, 1)?;
    for (start, end) in [(0, LEN), (1, LEN - 2), (3, LEN - 1000)] {
        let (view, sum) = (x.slice(start..end), ((start + 1 + end) * (end - start) / 2) as u64);
        assert_eq!((device.sum(view)?, device.dot(view, ones.slice(..end - start))?), (sum, sum));
        assert_eq!((device.argmin(view)?, device.argmax(view)?), (0, end - start - 1));
    }
    Ok(())
}
