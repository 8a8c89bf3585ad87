//! The vector operations and the scheduling of work, against references computed on the host.

mod axis;
mod benchmarks;
mod data;
mod fill;
mod graphs;
mod large;
mod reduce;
mod scan;
mod special;
mod streams;

use std::process::ExitCode;
use warpsmith::{Arch, bf16, f16};
use warpsmith_testkit::{Suite, named};

macro_rules! for_types {
    ($suite:expr, $tests:tt for $($type:ty),*) => {
        $suite$(.everywhere(&for_types!(@named $type, $tests)))*
    };
    (@named $type:ty, [$($module:ident::$test:ident),*]) => {
        named![$($module::$test::<$type>),*]
    };
}

fn main() -> ExitCode {
    let suite = for_types!(
        Suite::default(),
        [fill::writes_its_view, reduce::whole_arrays, axis::both_axes, scan::running_sums, special::ties]
        for f16, bf16, f32, f64, i32, u32, i64, u64
    );
    let suite = for_types!(
        suite,
        [reduce::norms, special::nans_and_infinities, special::norms_at_the_range_ends]
        for f16, bf16, f32, f64
    );
    suite
        .everywhere(&named![
            axis::rows_past_a_whole_wave,
            fill::integers_stay_in_range,
            fill::floats_do_not_drift,
            reduce::sums_are_accurate,
            reduce::both_forms_round_alike::<f32>,
            reduce::both_forms_round_alike::<f64>,
            reduce::bad_shapes_are_errors,
            scan::repeats_across_many_tiles,
            special::integers_widen_and_wrap,
        ])
        .on_simulator(Some(Arch::Sm75), &named![special::nans_and_infinities::<f32>])
        .on_simulator(
            None,
            &named![benchmarks::cases_run_and_report, benchmarks::a_wrong_output_fails],
        )
        .on_simulator(None, &streams::TESTS)
        .on_simulator(None, &graphs::TESTS)
        .on_gpus(&[Arch::Sm75, Arch::Sm90a], &streams::TESTS)
        .on_gpus(&[Arch::Sm75, Arch::Sm90a], &graphs::TESTS)
        .on_gpus(
            &[Arch::Sm90a],
            &named![large::past_32_bit_indices, large::two_waves_take_each_element_once],
        )
        .run()
}
