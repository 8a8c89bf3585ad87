//! Streams, threads, events, the pool and transfers.

use std::{mem, sync::Mutex, thread};
use warpsmith::{Device, Error, Result};
use warpsmith_testkit::{Test, named};

pub const TESTS: [(&str, Test); 7] = named![
    buffers_order_their_streams,
    threads_share_streams_and_buffers,
    dropped_buffers_outlive_their_work,
    events_order_and_time_work,
    pinned_copies_are_waited_for,
    large_transfers_round_trip,
    impossible_sizes_are_errors,
];

/// Long enough on a GPU for the host to run ahead.
pub fn long(device: &Device) -> usize {
    if device.is_simulator() { 10_000 } else { 1 << 24 }
}

fn buffers_order_their_streams(device: &Device) -> Result<()> {
    let (len, streams) = (long(device), [device.new_stream()?, device.new_stream()?]);
    let (mut x, mut sums) = (device.alloc::<u32>(len)?, device.zeros::<u64>(6)?);
    for round in 0..6 {
        streams[round % 2].fill_with(&mut x, round as u32)?;
        device.sum_into(&x, sums.slice_mut(round..=round))?;
    }
    assert_eq!(streams[0].download(&sums)?, [0, 1, 2, 3, 4, 5].map(|value| value * len as u64));
    Ok(())
}

fn threads_share_streams_and_buffers(device: &Device) -> Result<()> {
    let (len, mut ones) = (20_000, device.alloc::<i64>(20_000)?);
    device.fill_with(&mut ones, 1)?;
    let work = |number: i64| {
        let stream = if number % 2 == 0 { (**device).clone() } else { device.new_stream()? };
        let (mut own, mut sums) = (stream.alloc(len)?, stream.alloc(len)?);
        for round in 0..if device.is_simulator() { 2 } else { 200 } {
            stream.fill_with(&mut own, number + round)?;
            stream.scan(&own, &mut sums)?;
            assert_eq!(stream.dot(&own, &ones)?, (number + round) * len as i64);
            assert_eq!(stream.max(&sums)?, (number + round) * len as i64);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|number| scope.spawn(move || work(number)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread failed"))
    })
}

fn dropped_buffers_outlive_their_work(device: &Device) -> Result<()> {
    let (len, other) = (long(device), device.new_stream()?);
    let mut totals = device.zeros::<u64>(4)?;
    for round in 0..4 {
        let mut x = device.alloc::<u32>(len)?;
        device.fill_with(&mut x, 1)?;
        other.sum_into(&x, totals.slice_mut(round..=round))?;
        if round == 3 {
            mem::forget(x)
        } else {
            thread::spawn(|| drop(x)).join().unwrap()
        }
        // The pool hands the same memory out again, and this would overwrite it.
        let mut canary = device.alloc::<u32>(len)?;
        device.fill_with(&mut canary, 9)?;
    }
    drop(other);
    assert_eq!(device.download(&totals)?, [len as u64; 4]);
    device.release_memory()
}

fn events_order_and_time_work(device: &Device) -> Result<()> {
    let (other, mut x) = (device.new_stream()?, device.alloc::<f32>(long(device))?);
    let start = device.record()?;
    (0..8).try_for_each(|_| device.fill(&mut x, 0.0, 1.0))?;
    let end = device.record()?;
    other.wait(&end)?;
    other.synchronize()?;
    assert!(end.is_done()?);
    assert!(!end.since(&start)?.is_zero() && start.since(&end)?.is_zero());
    assert!(matches!(Device::cpu()?.wait(&end), Err(Error::WrongDevice)));
    Ok(())
}

fn pinned_copies_are_waited_for(device: &Device) -> Result<()> {
    let (len, copier) = (long(device), device.new_stream()?);
    let (mut up, mut down) = (device.pinned::<u32>(len)?, device.pinned::<u32>(len)?);
    let mut x = device.alloc(len)?;
    assert!(down.read()?.iter().all(|&value| value == 0));
    for round in 1..4 {
        up.write()?.fill(round);
        copier.copy(&up, &mut x)?;
        up.write()?[len - 1] = 0;
        device.copy(&x, &mut down)?;
        assert!(down.read()?.iter().rev().all(|&value| value == round));
    }
    assert_eq!(device.sum(&down)?, 3 * len as u64);
    Ok(())
}

fn large_transfers_round_trip(device: &Device) -> Result<()> {
    let data: Vec<u32> = (0..5_000_003).collect();
    let mut buffer = device.upload(&data)?;
    assert!(device.download(buffer.slice(1..))? == data[1..]);

    let bytes: Vec<u8> = data.iter().flat_map(|value| (!value).to_ne_bytes()).collect();
    device.upload_chunks(&mut buffer, |offset, chunk| {
        chunk.copy_from_slice(&bytes[offset..][..chunk.len()]);
        Result::<()>::Ok(())
    })?;
    assert_eq!(device.download(buffer.slice(5_000_001..))?, [!5_000_001, !5_000_002]);
    let received = Mutex::new(vec![0; bytes.len()]);
    device.download_chunks(&buffer, |offset, chunk| {
        received.lock().unwrap()[offset..][..chunk.len()].copy_from_slice(chunk);
        Result::<()>::Ok(())
    })?;
    assert!(received.into_inner().unwrap() == bytes);

    let broken = |offset, _: &mut [u8]| if offset > 0 { Err(Error::NoGpu) } else { Ok(()) };
    assert!(matches!(device.upload_chunks(&mut buffer, broken), Err(Error::NoGpu)));
    Ok(())
}

fn impossible_sizes_are_errors(device: &Device) -> Result<()> {
    for len in [1 << 55, usize::MAX] {
        assert!(matches!(device.alloc::<f32>(len), Err(Error::OutOfMemory { .. })));
    }
    assert_eq!(device.download(&device.zeros::<f32>(2)?)?, [0.0; 2]);
    Ok(())
}
