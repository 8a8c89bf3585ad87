//! Resources that are dropped early, late or elsewhere.

use std::{mem, thread};
use warpsmith::{Choice, Device, Options, Result};

pub fn a_dropped_buffer_is_not_reused_under_its_kernel(device: &Device) -> Result<()> {
    let len = if device.is_simulator() { 1 << 10 } else { 1 << 24 };
    for round in 0..4 {
        let busy = device.new_stream()?;
        let mut victim = busy.alloc::<u32>(len)?;
        for _ in 0..50 {
            busy.fill(&mut victim, 7, 0)?;
        }
        // Forgetting the stream skips whatever its drop would wait for.
        if round == 0 {
            mem::forget(busy.clone());
        }
        drop(victim);
        let canary = device.zeros::<u32>(len)?;
        busy.synchronize()?;
        assert_eq!(device.max(&canary)?, 0);
    }
    Ok(())
}

pub fn resources_outlive_their_device_on_other_threads(device: &Device) -> Result<()> {
    fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    }
    let choice = device.info().number.map_or(Choice::Cpu, Choice::Gpu);
    let device = elsewhere(|| Device::open(Options { device: choice, ..Options::default() }))?;
    let stream = elsewhere(|| device.new_stream())?;
    let mut buffer = elsewhere(|| device.alloc::<i64>(1000))?;
    elsewhere(|| device.fill(&mut buffer, 1, 1))?;
    elsewhere(move || drop(device));
    assert_eq!(elsewhere(|| stream.sum(&buffer))?, 500_500);
    elsewhere(move || drop(stream));
    elsewhere(move || drop(buffer));
    Ok(())
}
