//! The vector operations against references computed on the host.

use rand::prelude::*;
use std::process::ExitCode;
use warpsmith::{Device, Result};
use warpsmith_testkit::{Suite, named};

const LENGTHS: [usize; 7] = [0, 1, 5, 511, 8193, 40_001, 300_000];

fn fill_writes_its_view_and_nothing_else(device: &Device) -> Result<()> {
    for len in LENGTHS {
        let mut buffer = device.upload(&vec![-1_i32; len + 4])?;
        device.fill(buffer.slice_mut(1..=len), 7, 3)?;
        let filled = (0..len as i32).map(|index| 7 + 3 * index);
        let expected: Vec<_> = [-1].into_iter().chain(filled).chain([-1; 3]).collect();
        assert_eq!(device.download(&buffer)?, expected);
    }
    Ok(())
}

fn reductions_match_f64(device: &Device) -> Result<()> {
    let mut random = StdRng::seed_from_u64(1);
    for (len, offset) in LENGTHS.into_iter().zip([0, 1, 2, 3].into_iter().cycle()) {
        let data: Vec<f32> = (0..len + 3).map(|_| random.random()).collect();
        let buffer = device.upload(&data)?;
        let (x, y) = (&data[offset..][..len], &data[..len]);
        let view = buffer.slice(offset..offset + len);
        let dot = |x: &[f32], y: &[f32]| {
            x.iter().zip(y).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum::<f64>()
        };
        assert_eq!(device.sum(view)?, dot(x, &vec![1.0; len]) as f32);
        assert_eq!(device.dot(view, buffer.slice(..len))?, dot(x, y) as f32);
        assert_eq!(device.norm(view)?, dot(x, x).sqrt() as f32);
        assert_eq!(device.min(view).ok(), x.iter().copied().reduce(f32::min));
        assert_eq!(device.max(view).ok(), x.iter().copied().reduce(f32::max));
    }
    Ok(())
}

fn main() -> ExitCode {
    Suite::default()
        .everywhere(&named![fill_writes_its_view_and_nothing_else, reductions_match_f64])
        .run()
}
