//! The order in which threads and blocks run.

use crate::{Kernels, fault_of, planted::Case, seeded, simulator};
use checker_kernels::ordinary;
use warpsmith::{
    Device, Grid, Result,
    sim::{FaultKind, Settings},
};

pub fn a_seed_replays_and_seeds_differ(_: &Device) -> Result<()> {
    let run = |seed| -> Result<_> {
        let device = seeded(seed)?;
        let (mut counter, mut tickets) = (device.zeros(1)?, device.alloc(2048)?);
        device.load(Kernels)?.launch(2048, ordinary::draw_tickets(&mut counter, &mut tickets))?;
        let fault = fault_of(Case::named("blocks_write_one_place").run(&device, true));
        Ok((device.download(&tickets)?, fault))
    };
    assert!(run(1)? == run(1)?);
    assert!(run(1)?.0 != run(2)?.0);
    Ok(())
}

fn meet(device: &Device, blocks: usize) -> Result<()> {
    let (grid, mut counter) = (Grid::blocks(blocks).block(1), device.zeros(1)?);
    device.load(Kernels)?.launch(grid, ordinary::wait_for_whole_grid(&mut counter))
}

pub fn blocks_may_wait_for_later_ones(checked: &Device) -> Result<()> {
    meet(checked, 64).and(meet(&Device::cpu()?, 64))
}

pub fn a_grid_too_large_to_meet_is_a_deadlock(_: &Device) -> Result<()> {
    let device = simulator(Settings { patience: 1000, ..Settings::checked() })?;
    assert_eq!(fault_of(meet(&device, 513)).kind, FaultKind::Deadlock);
    Ok(())
}

pub fn a_spin_on_shared_memory_gives_way(checked: &Device) -> Result<()> {
    let spin =
        |device: &Device| device.load(Kernels)?.launch(64, ordinary::spin_on_shared_memory());
    assert_eq!(fault_of(spin(checked)).kind, FaultKind::Race);
    spin(&Device::cpu()?)
}
