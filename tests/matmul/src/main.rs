//! Matmul against references computed on the host.

mod accuracy;
mod product;
mod shapes;

use accuracy::*;
use shapes::*;
use std::process::ExitCode;
use warpsmith::Arch::{self, Sm75, Sm80, Sm90a};
use warpsmith_testkit::{Suite, named};

fn main() -> ExitCode {
    let per_generation = named![
        every_kernel::<0>,
        every_kernel::<1>,
        every_kernel::<2>,
        every_kernel::<3>,
        many_tiles_with_fused_stores::<0>,
        many_tiles_with_fused_stores::<1>,
        many_tiles_with_fused_stores::<2>,
        random_products,
    ];
    let of_f32 = named![
        default_is_no_worse_than_a_plain_loop,
        permutations_are_exact,
        extreme_values_come_out_as_in_plain_f32
    ];
    let of_hopper = named![fast_matches_a_plain_loop_or_gives_way];
    let of_repacking = named![panels_keep_bias_and_position];
    let suite = Arch::DEFAULT
        .into_iter()
        .fold(Suite::default(), |suite, arch| suite.on_simulator(Some(arch), &per_generation));
    suite
        .on_gpus(&Arch::DEFAULT, &per_generation)
        .everywhere(&named![
            matrix_times_vector,
            results_repeat_bit_for_bit,
            bad_shapes_are_named,
            blocks_address_their_own_elements,
            gelu_is_accurate_everywhere,
        ])
        .on_simulator(Some(Sm90a), &of_f32)
        .on_gpus(&[Sm75, Sm90a], &of_f32)
        .on_simulator(Some(Sm90a), &of_hopper)
        .on_gpus(&[Sm90a], &of_hopper)
        .on_simulator(Some(Sm80), &of_repacking)
        .on_gpus(&[Sm90a], &named![a_small_workspace_gives_panels_or_plain_kernels])
        .run()
}
