//! What the reports say.

use crate::{Kernels, fault_of, planted::Case, simulator};
use checker_kernels::{ordinary, planted::memory};
use warpsmith::{
    Device, Error, Grid, Result,
    sim::{AdviceKind, FaultKind, Settings},
    testing,
};

pub fn a_race_shows_both_lines_both_threads_and_the_element(_: &Device) -> Result<()> {
    let fault = fault_of(Case::named("read_before_barrier").run(&crate::seeded(5)?, true));
    let (first, second, text) = (&fault.sites[0], &fault.sites[1], fault.to_string());
    let [writer, reader] =
        if second.action == "reads it" { [first, second] } else { [second, first] };
    assert_eq!(writer.thread.x + reader.thread.x, 63);
    for part in [
        format!("data race: nothing orders two accesses to element {} of", writer.thread.x),
        format!("--> {}", first.line),
        "tile.set(rank(), 1.0);".to_owned(),
        "tile.get(63 - rank())".to_owned(),
        format!("thread {} of block (0, 0, 0) writes it", writer.thread),
        format!("thread {} of block (0, 0, 0) reads it", reader.thread),
        "WARPSMITH_SEED=5".to_owned(),
    ] {
        assert!(text.contains(&part), "{part:?} is not in\n{text}");
    }
    Ok(())
}

pub fn global_memory_is_named_by_parameter_and_index(device: &Device) -> Result<()> {
    for (case, message) in [
        ("global_never_written", "nothing has written `fresh[7]`"),
        ("store_past_buffer", "`y[128]` is outside its 128 elements"),
        ("load_past_view", "`x[64]` is outside its 64 elements"),
        ("slice_never_written", "a result comes from a part of `x` that was never written"),
    ] {
        assert_eq!(fault_of(Case::named(case).run(device, true)).message, message);
    }
    Ok(())
}

pub fn impossible_launches_are_refused(device: &Device) -> Result<()> {
    let (module, mut counter) = (device.load(Kernels)?, device.zeros(1)?);
    for (grid, value) in [
        (Grid::blocks(1).block(1025), "1025"),
        (Grid::blocks(1).block((1, 1, 65)), "65"),
        (Grid::blocks((1, 65_536)), "65536"),
        (Grid::blocks(1).shared::<u8>(228 << 10), "233472"),
    ] {
        let error = module.launch(grid, ordinary::wait_for_whole_grid(&mut counter)).unwrap_err();
        assert!(
            matches!(&error, Error::BadLaunch { reason, .. } if reason.contains(value)),
            "{error}"
        );
    }
    Ok(())
}

pub fn unwritten_memory_stays_so_through_copies(device: &Device) -> Result<()> {
    let (module, mut source) = (device.load(Kernels)?, device.alloc::<f32>(128)?);
    let (mut copy, mut y) = (device.zeros(128)?, device.zeros(128)?);
    device.fill(source.slice_mut(..64), 0.0, 1.0)?;
    device.copy(&source, &mut copy)?;
    assert_eq!(device.sum(copy.slice(..64))?, 2016.0);
    let fault = fault_of(device.sum(copy.slice(..65)).map(drop));
    assert_eq!(
        (fault.kind, &*fault.message),
        (FaultKind::Uninitialised, "nothing has written `x[64]`")
    );
    device.set_bytes(copy.slice_mut(64..), 0)?;
    module.launch(64, memory::slice_never_written(true, &copy, &mut y))
}

pub fn advice_names_the_slow_lines(_: &Device) -> Result<()> {
    let device = simulator(Settings { advice: true, ..Settings::default() })?;
    let (module, x, mut y) = (device.load(Kernels)?, device.zeros(1024)?, device.zeros(1024)?);
    for (pitch, expected) in [
        (0, vec![(AdviceKind::Uncoalesced, 32, 32 * 32, 32 * 4, true)]),
        (32, vec![(AdviceKind::BankConflict, 32, 32 * 32, 32, true)]),
        (33, vec![]),
    ] {
        module.launch(Grid::blocks(1), ordinary::transpose(pitch, &x, &mut y))?;
        let mark = if pitch == 0 { "// uncoalesced" } else { "// conflicts" };
        let advice = testing::take_advice(&device).into_iter();
        let facts = advice.map(|it| {
            (it.kind, it.requests, it.cost, it.least_cost, it.to_string().contains(mark))
        });
        assert_eq!(facts.collect::<Vec<_>>(), expected);
    }
    Ok(())
}

pub fn raw_writes_constants_and_locals_raise_no_alarm(device: &Device) -> Result<()> {
    let (mut fresh, mut y) = (device.alloc(32)?, device.alloc(32)?);
    // SAFETY: both buffers have an element for each thread.
    let call = unsafe { ordinary::off_the_record(&mut fresh, [10, 20, 30, 40], &mut y) };
    device.load(Kernels)?.launch(32, call)?;
    assert_eq!(device.download(&y)?, [20, 30, 40, 50].repeat(8));
    Ok(())
}

pub fn an_overlapping_launch_must_wait(device: &Device) -> Result<()> {
    let (mut counter, mut tickets) = (device.zeros(1)?, device.alloc(256)?);
    // SAFETY: the kernel does not wait, but simulated launches never really overlap.
    let grid = unsafe { Grid::threads(256).overlapping() };
    let call = ordinary::draw_tickets(&mut counter, &mut tickets);
    let fault = fault_of(device.load(Kernels)?.launch(grid, call));
    assert_eq!(fault.message, "the previous kernel may still be using `counter[0]`");
    Ok(())
}
