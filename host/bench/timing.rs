//! Timing that counts no gap between launches for either side.

use super::{Clock, Contest, Rig, case::Step};
use crate::driver::{Checked, scheduling};
use anyhow::Result;
use std::{
    ffi::c_void,
    sync::mpsc::{self, Receiver, Sender},
    time::{Duration, Instant},
};

/// A sample times enough calls to last this long, so that the events' own cost is small.
const SAMPLE_TIME: Duration = Duration::from_micros(500);
/// More calls than this could fill the driver's queue while the stream is held.
const MAX_CALLS: u32 = 32;
const MIN_SAMPLES: usize = 3;

/// The time of one call, over all samples.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub median_us: f64,
    /// The interquartile range as a share of the median.
    pub spread: f64,
}

impl Timing {
    fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let quartile = |which: usize| samples[which * samples.len() / 4];
        Self { median_us: quartile(2), spread: (quartile(3) - quartile(1)) / quartile(2) }
    }
}

/// Samples our side and the peer in turn, swapping who goes first.
pub fn interleave(
    rig: &Rig,
    clock: Clock,
    contest: &mut Contest<'_>,
    budget: Duration,
) -> Result<(Timing, Option<Timing>)> {
    let mut sides: Vec<_> = [Some(&mut contest.ours), contest.peer.as_mut()]
        .into_iter()
        .flatten()
        .map(|step| (step, Vec::new()))
        .collect();
    let mut quickest = Duration::MAX;
    for (step, _) in &mut sides {
        // The first call loads kernels, which may wait for the device.
        rig.time(Clock::Host, step, 1)?;
        quickest = quickest.min(rig.time(clock, step, 1)?);
    }
    let calls = (SAMPLE_TIME.div_duration_f64(quickest).ceil() as u32).clamp(1, MAX_CALLS);
    let (start, count) = (Instant::now(), sides.len());
    for round in (0..).take_while(|&round| round < MIN_SAMPLES || start.elapsed() < budget) {
        for turn in 0..count {
            let (step, samples) = &mut sides[(round + turn) % count];
            samples.push(rig.time(clock, step, calls.into())?.as_secs_f64() * 1e6 / calls as f64);
        }
    }
    let timings: Vec<_> = sides.into_iter().map(|(_, samples)| Timing::of(samples)).collect();
    Ok((timings[0], timings.get(1).copied()))
}

impl Rig {
    /// How long `calls` runs of `step` take in all.
    pub fn time(&self, clock: Clock, step: &mut Step<'_>, calls: u64) -> Result<Duration> {
        if clock == Clock::Host || self.device.is_simulator() {
            self.device.synchronize()?;
            let start = Instant::now();
            (0..calls).try_for_each(|_| step())?;
            self.device.synchronize()?;
            return Ok(start.elapsed());
        }
        let mut total = Duration::ZERO;
        for done in (0..calls).step_by(MAX_CALLS as usize) {
            let (hold, start) = (self.hold_stream()?, self.device.record()?);
            (done..calls.min(done + u64::from(MAX_CALLS))).try_for_each(|_| step())?;
            let end = self.device.record()?;
            drop(hold);
            total += end.since(&start)?;
        }
        Ok(total)
    }

    /// Keeps the stream from starting later work until the sender is dropped.
    fn hold_stream(&self) -> Result<Sender<()>> {
        /// Ends the hold if a call waits for the stream after all.
        const LIMIT: Duration = Duration::from_millis(50);

        unsafe extern "C" fn wait(receiver: *mut c_void) {
            // SAFETY: the box below, which the driver hands over once.
            unsafe { Box::from_raw(receiver.cast::<Receiver<()>>()) }.recv_timeout(LIMIT).ok();
        }
        let (sender, receiver) = mpsc::channel::<()>();
        let receiver = Box::into_raw(Box::new(receiver)).cast();
        self.device.context().enter()?;
        // SAFETY: `wait` takes this argument, and makes no driver call.
        unsafe { scheduling::cuLaunchHostFunc(self.device.as_raw(), wait, receiver) }.checked()?;
        Ok(sender)
    }
}
