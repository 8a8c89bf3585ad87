//! Capturing and replaying graphs.

use crate::streams::long;
use std::thread;
use warpsmith::{BuiltIn, Device, Error, Result, Stream};
use warpsmith_kernels::vector::reduce::squared_distance;
use warpsmith_testkit::{Test, named};

pub const TESTS: [(&str, Test); 5] = named![
    replays_see_new_data,
    graphs_keep_their_buffers,
    fused_kernels_are_recorded_and_kept,
    replays_are_ordered_with_other_threads,
    graphs_refuse_the_host,
];

fn replays_see_new_data(device: &Device) -> Result<()> {
    let (len, other) = (20_001, device.new_stream()?);
    let (mut x, mut total) = (device.zeros::<i32>(len)?, device.upload(&[-1_i64])?);
    let graph = device.capture(|stream| {
        let (mut sums, mut copy) = (stream.alloc(len)?, stream.zeros(len + 5)?);
        stream.scan(&x, &mut sums)?;
        stream.copy(&sums, copy.slice_mut(..len))?;
        stream.sum_into(&copy, &mut total)
    })?;
    assert_eq!(device.download(&total)?, [-1], "capturing runs nothing");
    for value in 1..4 {
        device.fill_with(&mut x, value)?;
        other.replay(&graph)?;
        assert_eq!(device.download(&total)?, [i64::from(value) * (len * (len + 1) / 2) as i64]);
    }
    Ok(())
}

fn graphs_keep_their_buffers(device: &Device) -> Result<()> {
    let len = long(device);
    let (mut x, mut total) = (device.alloc::<u32>(len)?, device.zeros::<u64>(1)?);
    let one = device.zeros(1)?;
    let graph = device.new_stream()?.capture(|stream| {
        stream.fill_with(&mut x, 2)?;
        // Dropping a module waits for the whole GPU, which must not spoil the capture.
        let module = device.load(BuiltIn)?;
        module.reduce(1, |total| squared_distance(&one, &one, total))?;
        drop(module);
        stream.sum_into(&x, &mut total)
    })?;
    drop(x);
    let canary = device.zeros::<u32>(len)?;
    device.replay(&graph)?;
    drop(graph);
    assert_eq!((device.download(&total)?[0], device.max(&canary)?), (2 * len as u64, 0));
    Ok(())
}

fn fused_kernels_are_recorded_and_kept(device: &Device) -> Result<()> {
    let (len, module) = (50_001, device.load(BuiltIn)?);
    let (mut x, y, mut out) = (device.zeros(len)?, device.zeros(len + 1)?, device.zeros(1)?);
    let y = y.slice(1..);
    let graph = device.capture(|stream| {
        module.on(stream).reduce_into(len, &mut out, |total| squared_distance(&x, y, total))
    })?;
    device.fill_with(&mut x, 3.0)?;
    assert_eq!(module.reduce(len, |total| squared_distance(&x, y, total))?, 9.0 * len as f32);
    drop(module);
    for value in [2.0, -4.0] {
        device.fill_with(&mut x, value)?;
        device.replay(&graph)?;
        assert_eq!(device.download(&out)?, [value * value * len as f32]);
    }
    Ok(())
}

/// A reader sees the buffer before or after a whole replay, although the graph has not borrowed it.
fn replays_are_ordered_with_other_threads(device: &Device) -> Result<()> {
    let (mut x, other) = (device.zeros::<u32>(20_000)?, device.new_stream()?);
    let graph = device.capture(|stream| {
        stream.fill_with(&mut x, 1)?;
        stream.fill_with(&mut x, 0)
    })?;
    let mut rounds = 0..if device.is_simulator() { 10 } else { 1000 };
    thread::scope(|scope| {
        let mut replays = rounds.clone();
        let replayer = scope.spawn(move || replays.try_for_each(|_| other.replay(&graph)));
        rounds.try_for_each(|_| device.sum(&x).map(|sum| assert_eq!(sum, 0)))?;
        replayer.join().expect("the replaying thread failed")
    })
}

fn graphs_refuse_the_host(device: &Device) -> Result<()> {
    let (mut x, pinned) = (device.upload(&[1.0_f32])?, device.pinned::<f32>(1)?);
    let mut escaped = None;
    let refused = [
        device.capture(|stream| stream.sum(&x).map(drop)),
        device.capture(|stream| stream.download(&x).map(drop)),
        device.capture(|stream| stream.upload_to(&[2.0], &mut x)),
        device.capture(|stream| stream.copy(&pinned, &mut x)),
        device.capture(|stream| stream.record().map(drop)),
        device.capture(Stream::synchronize),
    ];
    assert!(refused.iter().all(|outcome| matches!(outcome, Err(Error::Unsupported(_)))));
    let empty = device.capture(|stream| {
        escaped = Some(stream.clone());
        Ok(())
    })?;
    assert!(matches!(escaped.unwrap().fill_with(&mut x, 3.0), Err(Error::Unsupported(_))));
    device.replay(&empty)?;
    assert!(matches!(Device::cpu()?.replay(&empty), Err(Error::WrongDevice)));
    assert_eq!(device.sum(&x)?, 1.0);
    Ok(())
}
