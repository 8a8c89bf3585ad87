//! The simulator's checks against planted bugs, and its models against the GPU.
//!
//! `checker plant NAME..` runs planted bugs on the test device instead, for other tools to look at,
//! and `checker repair NAME..` their twins. `checker plant` lists them. See `sanitize.py`.

mod conformance;
mod identity;
mod models;
mod mutants;
mod oracle;
mod planted;
mod reports;
mod resources;
mod schedules;

use std::{env, process::ExitCode};
use warpsmith::{
    Arch, Choice, Device, Error, Options, Plan, Result,
    sim::{Fault, Settings},
};
use warpsmith_testkit::{Suite, named};

warpsmith::embed_kernels!(Kernels);

fn simulator(simulator: Settings) -> Result<Device> {
    Device::open(Options { device: Choice::Cpu, simulator, ..Options::default() })
}

fn seeded(seed: u64) -> Result<Device> {
    simulator(Settings { seed, ..Settings::checked() })
}

/// The first matmul plan that keeps K whole and whose description has all of `words`.
fn plan_with(plans: Vec<Plan>, words: &[&str]) -> Plan {
    let suits = |text: String| !text.contains("splits") && words.iter().all(|it| text.contains(it));
    let plan = plans.into_iter().find(|plan| suits(plan.to_string()));
    plan.unwrap_or_else(|| panic!("no plan has {words:?}"))
}

#[track_caller]
fn fault_of(outcome: Result<()>) -> Fault {
    match outcome {
        Err(Error::Simulated { fault, .. }) => *fault,
        other => panic!("expected a fault, but got {other:?}"),
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["plant"] => planted::CASES.iter().for_each(|case| println!("{}", case.name)),
        ["plant", ref names @ ..] => planted::run_alone(names, true)?,
        ["repair", ref names @ ..] => planted::run_alone(names, false)?,
        ["child", task, size] => resources::run_as_child(task, size)?,
        _ => return Ok(suite().run()),
    }
    Ok(ExitCode::SUCCESS)
}

fn suite() -> Suite {
    let modelled = named![
        models::mma_is_close_to_f64,
        models::mma_f64_is_a_chain_of_fmas,
        models::wgmma_is_close_to_f64,
        models::tiles_land_where_documented,
        models::short_copies_are_zero_filled,
        models::boxes_are_swizzled_and_clipped,
    ];
    let conforming = named![
        conformance::mma_f16,
        conformance::mma_bf16,
        conformance::mma_f64,
        conformance::wgmma,
        conformance::tiles_and_copies,
        conformance::tensor_copies,
    ];
    let identical = named![identity::user_kernels, identity::built_in_operations, identity::matmul];
    let on_own_simulators = named![
        oracle::random_programs_race_exactly_when_plain_clocks_say,
        reports::a_race_shows_both_lines_both_threads_and_the_element,
        reports::global_memory_is_named_by_parameter_and_index,
        reports::impossible_launches_are_refused,
        reports::unwritten_memory_stays_so_through_copies,
        reports::raw_writes_constants_and_locals_raise_no_alarm,
        reports::an_overlapping_launch_must_wait,
        reports::advice_names_the_slow_lines,
        resources::a_stack_overflow_ends_the_process,
        resources::memory_does_not_follow_the_grid,
        schedules::a_seed_replays_and_seeds_differ,
        schedules::blocks_may_wait_for_later_ones,
        schedules::a_grid_too_large_to_meet_is_a_deadlock,
        schedules::a_spin_on_shared_memory_gives_way,
    ];
    let planted =
        planted::CASES.iter().map(|case| (format!("planted::{}", case.name), || case.verify()));
    let mutants = [
        ("whole_reductions", mutants::whole_reductions as fn() -> _),
        ("axis_reductions_and_scans", mutants::axis_reductions_and_scans),
        ("portable_matmul", mutants::portable_matmul),
        ("ampere_matmul", mutants::ampere_matmul),
        ("hopper_matmul", mutants::hopper_matmul),
    ];
    Suite::default()
        .on_simulator(Some(Arch::Sm90a), &modelled)
        .on_gpus(&[Arch::Sm90a], &modelled)
        .on_gpus(&[Arch::Sm90a], &conforming)
        .on_gpus(&[Arch::Sm75, Arch::Sm90a], &identical)
        .on_gpus(&[Arch::Sm90a], &named![planted::repaired_twins_run])
        .on_simulator(None, &on_own_simulators)
        .fallible(planted)
        .fallible(mutants.map(|(name, test)| (format!("mutants::{name}"), test)))
}
