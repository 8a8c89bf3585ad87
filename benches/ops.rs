//! The cases of `warpsmith bench` under criterion, each beside its peer.

use criterion::{Criterion, SamplingMode, Throughput};
use std::{cell::RefCell, time::Duration};
use warpsmith::{
    Device,
    bench::{self, Case, Plan, Rig, Work},
};

fn main() -> anyhow::Result<()> {
    let device = Device::new()?;
    eprintln!("timing {}", device.info());
    // A fixed seed keeps the cases' names, so that criterion can compare runs.
    let plan = Plan { simulated: device.is_simulator(), full: false, seed: 0 };
    let cases = bench::cases(&plan);
    let rig = Rig::new(device, &cases, plan.seed)?;
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(250))
        .nresamples(10_000)
        .configure_from_args();
    for case in &cases {
        measure(&mut criterion, &rig, case)?;
    }
    criterion.final_summary();
    Ok(())
}

fn measure(criterion: &mut Criterion, rig: &Rig, case: &Case) -> anyhow::Result<()> {
    let mut group = criterion.benchmark_group(case.name());
    group.sampling_mode(SamplingMode::Flat).throughput(match case.work {
        Work::Bytes(bytes) | Work::Transfer(bytes) => Throughput::BytesDecimal(bytes as u64),
        Work::Flops(flops) => Throughput::Elements(flops as u64),
    });
    // Prepared on first use, so that cases which the filter leaves out cost nothing.
    let prepared = RefCell::new(None);
    let mut side = |name: &str, is_peer: bool| {
        group.bench_function(name, |bencher| {
            let mut prepared = prepared.borrow_mut();
            let contest = prepared.get_or_insert_with(|| {
                let mut contest = case.prepare(rig).expect("the case's set-up failed");
                contest.verify(rig).expect("the case failed");
                contest
            });
            let step = contest.peer.as_mut().filter(|_| is_peer).unwrap_or(&mut contest.ours);
            bencher
                .iter_custom(|calls| rig.time(case.clock, step, calls).expect("the case failed"));
        });
    };
    side(if rig.device.is_simulator() { "simulator" } else { "warpsmith" }, false);
    let has_peer = prepared.borrow().as_ref().map(|contest| contest.peer.is_some());
    match has_peer {
        Some(true) => side(case.peer, true),
        Some(false) => eprintln!("{}: the peer, {}, is missing", case.name(), case.peer),
        None => {}
    }
    prepared.into_inner().map_or(Ok(()), |mut contest| (contest.check)())
}
