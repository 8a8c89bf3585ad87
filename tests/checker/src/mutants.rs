//! Leaving any one barrier, wait or ordering out of a built-in kernel is noticed.

use crate::simulator;
use warpsmith::{
    Device, Result,
    sim::{Mutation, Settings, Step, StepKind::*},
    testing,
};

fn mutated(mutation: Mutation) -> Result<Device> {
    simulator(Settings { mutation: Some(mutation), patience: 10_000, ..Settings::checked() })
}

fn steps_of(work: impl Fn(&Device) -> Result<()>) -> Result<Vec<(Step, u32)>> {
    let device = mutated(Mutation::survey())?;
    work(&device).map(|()| testing::surveyed_steps(&device))
}

fn is_noticed(step: Step, turn: Option<u32>, work: impl Fn(&Device) -> Result<()>) -> Result<bool> {
    // SAFETY: the built-in kernels make every access that a step orders through the hooks.
    Ok(work(&mutated(unsafe { Mutation::omit(step, turn) })?).is_err())
}

/// A reduction's steps all report the kernel's one line, so each turn is left out by itself.
pub fn every_step_of_a_reduction_is_needed(_: &Device) -> Result<()> {
    let work = |device: &Device| device.sum(&device.upload(&vec![1.0_f32; 100_000])?).map(drop);
    let mut unnoticed = Vec::new();
    for (step, turns) in steps_of(work)? {
        for turn in 0..turns {
            if !is_noticed(step, Some(turn), work)? {
                unnoticed.push((step.kind, turn, turns));
            }
        }
    }
    // Each of the two block reductions ends with a barrier that only a further call would need.
    assert_eq!(unnoticed, [(BlockBarrier, 1, 5), (BlockBarrier, 4, 5)]);
    Ok(())
}
