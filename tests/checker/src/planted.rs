//! Each planted bug is caught at its marked lines, and its repaired twin is clean.

use crate::{Kernels, simulator};
use checker_kernels::planted::{LEN, barriers, copies, memory, multiplies, races};
use std::{collections::BTreeSet, fs, path::Path};
use warpsmith::{
    Buffer, Device, Error, Grid, Module, Result, TensorMap,
    sim::{
        FaultKind::{self, *},
        Settings,
    },
};

const SEEDS: u64 = 8;

pub struct Case {
    pub name: &'static str,
    file: &'static str,
    kind: FaultKind,
    launch: fn(&Module<Kernels>, &mut Buffers, bool) -> Result<()>,
}

struct Buffers {
    x: Buffer<f32>,
    y: Buffer<f32>,
    flags: Buffer<u32>,
    /// Never written.
    fresh: Buffer<f32>,
    /// Written in its first half.
    half: Buffer<f32>,
    shared_bytes: usize,
}

fn load_map(buffer: &Buffer<f32>) -> Result<TensorMap<'_, f32>> {
    TensorMap::new(buffer, [32, 4, 1], [32, LEN], 4)
}

fn store_map(buffer: &mut Buffer<f32>) -> Result<TensorMap<'_, f32>> {
    TensorMap::new_mut(buffer, [32, 4, 1], [32, LEN], 4)
}

/// Each entry is a kernel with its arguments after `bug`, its blocks, and the fault that it has.
macro_rules! cases {
    ($it:ident: $($file:ident::$name:ident($($argument:expr),*) x $blocks:literal => $kind:ident,)*) => {
        #[allow(unused_unsafe, unused_variables)]
        pub const CASES: &[Case] = &[$(Case {
            name: stringify!($name),
            file: stringify!($file),
            kind: $kind,
            launch: |module, $it, bug| {
                // SAFETY: without its bug, each suits these buffers. With it, the checks stop it.
                let call = unsafe { $file::$name(bug, $($argument),*) };
                module.launch(Grid::blocks($blocks), call)
            },
        },)* TOO_MUCH_SHARED_MEMORY];
    };
}

cases! { it:
    races::read_before_barrier(&mut it.y) x 1 => Race,
    races::tile_reused_early(&mut it.y) x 1 => Race,
    races::two_writers() x 1 => Race,
    races::warp_without_sync(&mut it.y) x 1 => Race,
    races::warp_sync_across_warps(&mut it.y) x 1 => Race,
    races::writer_waits_for_some_readers(&mut it.y) x 1 => Race,
    races::global_within_block(&mut it.y) x 1 => Race,
    races::blocks_write_one_place(&mut it.y) x 2 => Race,
    races::plain_read_of_counter(&mut it.flags, &mut it.y) x 2 => Race,
    races::relaxed_flag(&mut it.flags, &mut it.y) x 2 => Race,
    races::fence_too_narrow(&mut it.flags, &mut it.y) x 2 => Race,
    races::atomic_too_narrow(&mut it.flags) x 2 => Race,
    races::lock_not_released(&mut it.flags, &mut it.y) x 4 => Race,
    memory::shared_half_filled(&mut it.y) x 1 => Uninitialised,
    memory::global_never_written(&mut it.fresh, &mut it.y) x 1 => Uninitialised,
    memory::output_never_cleared(&mut it.fresh) x 1 => Uninitialised,
    memory::slice_never_written(&it.half, &mut it.y) x 1 => Uninitialised,
    memory::counter_never_cleared(&mut it.fresh) x 1 => Uninitialised,
    memory::index_past_slice(&it.x, &mut it.y) x 1 => Panic,
    memory::store_past_buffer(&mut it.y) x 1 => OutOfRange,
    memory::load_past_view(it.x.slice(..64), &mut it.y) x 1 => OutOfRange,
    memory::store_past_shared_array(&mut it.y) x 1 => OutOfRange,
    memory::store_to_input(&it.x, &mut it.y) x 1 => OutOfRange,
    memory::misaligned_global_pack(&mut it.y) x 1 => Misaligned,
    memory::misaligned_shared_pack(&mut it.y) x 1 => Misaligned,
    barriers::return_before_barrier(&mut it.y) x 1 => Divergence,
    barriers::barrier_in_each_branch(&mut it.y) x 1 => Divergence,
    barriers::barrier_in_uneven_loop(&mut it.y) x 1 => Divergence,
    barriers::lane_outside_own_mask(&mut it.y) x 1 => WrongMask,
    barriers::source_outside_mask(&mut it.y) x 1 => WrongMask,
    barriers::shuffle_after_return(&mut it.y) x 1 => WrongMask,
    barriers::mask_names_absent_lanes(&mut it.y) x 1 => WrongMask,
    barriers::group_counts_differ() x 1 => BarrierMisuse,
    barriers::groups_wait_for_each_other() x 1 => Deadlock,
    barriers::flag_never_set(&mut it.flags) x 2 => Deadlock,
    copies::copy_not_awaited(&it.x, &mut it.y) x 1 => MissingWait,
    copies::barrier_before_copy_wait(&it.x, &mut it.y) x 1 => MissingWait,
    copies::wrong_parity(load_map(&it.x)?, &mut it.y) x 1 => MissingWait,
    copies::too_many_bytes_expected(load_map(&it.x)?) x 1 => Deadlock,
    copies::barrier_not_published(load_map(&it.x)?) x 1 => MissingFence,
    copies::stage_refilled_early(load_map(&it.x)?, &mut it.y) x 1 => Race,
    copies::store_without_fence(store_map(&mut it.y)?) x 1 => MissingFence,
    copies::store_source_overwritten(store_map(&mut it.y)?) x 1 => MissingWait,
    copies::block_leaves_cluster_early() x 2 => MissingWait,
    copies::multicast_over_peers_reads(load_map(&it.x)?, &mut it.y) x 2 => Race,
    multiplies::multiply_by_half_a_warp(&mut it.y) x 1 => Divergence,
    multiplies::accumulator_read_early(&mut it.y) x 1 => MissingWait,
    multiplies::operand_overwritten(&mut it.y) x 1 => MissingWait,
    multiplies::accumulators_not_fenced(&mut it.y) x 1 => MissingFence,
}

const TOO_MUCH_SHARED_MEMORY: Case = Case {
    name: "too_much_shared_memory",
    file: "memory",
    kind: Refused,
    launch: |module, it, bug| {
        let grid = Grid::blocks(1).shared::<u8>(it.shared_bytes - if bug { 0 } else { 4096 });
        module.launch(grid, memory::too_much_shared_memory(&mut it.y))
    },
};

impl Case {
    pub fn named(name: &str) -> &'static Self {
        CASES.iter().find(|case| case.name == name).expect("no planted bug has that name")
    }

    pub fn run(&self, device: &Device, bug: bool) -> Result<()> {
        let mut buffers = Buffers {
            x: device.upload(&[1.0; LEN])?,
            y: device.upload(&[0.0; LEN])?,
            flags: device.upload(&[0; LEN])?,
            fresh: device.alloc(LEN)?,
            half: device.alloc(LEN)?,
            shared_bytes: device.info().shared_bytes,
        };
        device.upload_to(&[1.0; LEN / 2], buffers.half.slice_mut(..LEN / 2))?;
        (self.launch)(&device.load(Kernels)?, &mut buffers, bug)?;
        device.synchronize()
    }

    /// The lines of the kernel that are marked as the ones to blame.
    fn marked_lines(&self) -> BTreeSet<String> {
        let file = format!("kernels/src/planted/{}.rs", self.file);
        let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file)).unwrap();
        let head = format!("fn {}(", self.name);
        let kernel = source.lines().zip(1..).skip_while(|(text, _)| !text.contains(&head));
        let kernel = kernel.take_while(|(text, _)| *text != "}");
        let marked = kernel.filter(|(text, _)| text.ends_with("// blamed"));
        marked.map(|(_, number)| format!("tests/checker/{file}:{number}")).collect()
    }

    pub fn verify(&self) -> Result<()> {
        for seed in 0..SEEDS {
            let device = simulator(Settings { seed, patience: 10_000, ..Settings::checked() })?;
            self.run(&device, false)?;
            let error = self.run(&device, true).expect_err("the bug was missed");
            let (kind, places) = match &error {
                Error::Panic(panic) => (Panic, vec![panic.location.clone()]),
                Error::Simulated { fault, .. } => {
                    (fault.kind, fault.sites.iter().map(|site| site.line.to_string()).collect())
                }
                _ => return Err(error),
            };
            let lines = places.iter().map(|place| place.rsplit_once(':').unwrap().0.to_owned());
            assert_eq!((kind, lines.collect()), (self.kind, self.marked_lines()), "{error}");
        }
        Ok(())
    }
}

pub fn run_alone(names: &[&str], bug: bool) -> Result<()> {
    let device = warpsmith::testing::device()?;
    names.iter().try_for_each(|name| {
        println!("## {name}");
        Case::named(name).run(&device, bug)
    })
}

pub fn repaired_twins_run(device: &Device) -> Result<()> {
    CASES.iter().try_for_each(|case| case.run(device, false))
}
