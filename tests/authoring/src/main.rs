//! What users' own kernels can do, against the same Rust run on the host.

mod arguments;
mod code;
mod collectives;
mod math;
mod messages;
mod outputs;
mod totals;

use std::process::ExitCode;
use warpsmith::Arch;
use warpsmith_testkit::{Suite, named};

warpsmith::embed_kernels!(Kernels);

fn main() -> ExitCode {
    if let Some(outcome) = messages::run_as_child() {
        return outcome;
    }
    let tests = named![
        arguments::mixed_arguments_arrive_intact,
        arguments::enums_and_single_elements_arrive_intact,
        arguments::glam_gives_the_hosts_bits,
        arguments::ordinary_rust_gives_the_hosts_answers,
        collectives::scans_and_reductions_keep_their_order,
        collectives::shared_atomics_count_every_byte,
        collectives::shared_arrays_stay_apart,
        collectives::core_atomics_make_a_lock,
        math::f32_is_within_its_bounds,
        math::f64_is_within_its_bounds,
        math::approximations_are_within_their_bounds,
        messages::panics_reach_the_host,
        messages::a_panic_ends_a_reduction,
        messages::a_reduction_needs_every_thread,
        messages::println_reaches_standard_output,
        outputs::every_element_has_one_owner_in_any_launch,
        outputs::rows_must_be_whole,
        totals::states_of_any_size_share_a_stream,
        totals::a_broken_reduction_spoils_no_later_one,
    ];
    Suite::default()
        .on_simulator(None, &tests)
        .on_gpus(&[Arch::Sm75], &tests)
        .everywhere(&named![totals::two_waves_take_each_element_once])
        .plain(code::TESTS)
        .run()
}
