//! Faults that can be provoked on a working device. `tests/faults_driver` has the driver's own.

mod lifetimes;
mod refusals;
mod soak;

use std::process::ExitCode;
use warpsmith::Arch;
use warpsmith_testkit::{Suite, named};

fn main() -> ExitCode {
    let anywhere = named![
        lifetimes::a_dropped_buffer_is_not_reused_under_its_kernel,
        lifetimes::resources_outlive_their_device_on_other_threads,
        refusals::running_out_of_memory_is_survived,
        refusals::another_devices_buffer_is_refused,
        refusals::impossible_launches_are_refused,
        soak::mixed_operations_from_eight_threads,
    ];
    let with_a_driver = named![
        refusals::a_bad_gpu_number_is_named,
        refusals::refused_ptx_comes_with_the_drivers_log
    ];
    (Suite::default().everywhere(&anywhere)).on_gpus(&[Arch::Sm75], &with_a_driver).run()
}
