//! Carries out a plan: split or repack, multiply, and combine.

use super::{
    Activation, Gemm, Plan,
    plan::{Decision, Planner},
    problem::Problem,
    workspace::{COPY_BYTES, MAX_RECORDS, copy_pitch, partial_pitch},
};
use crate::{
    Call, DeviceCopy, Embedded, Error, Grid, Instance, Matrix, MatrixMut, Result, Stream, bf16,
    f16, library::Library, tensor_map,
};
use std::{ptr, sync::Arc};
use warpsmith_abi::TensorLayout;
use warpsmith_kernels::matmul::{
    Family, Input, Job, Operand, Output, Tiling, Unit, Visitor, matmul_repack, matmul_split,
    planes::Survey,
    repack::Transfer,
    tuning::{COPY_THREADS, Combine, SPLIT_THREADS},
};
use warpsmith_std::{
    call::{Arg, Arguments, Uses},
    hopper::tma::{ROW_BYTES, RawTensorMap},
    memory::PACK_BYTES,
    param::Param,
};

const OUTPUT_BOX_ROWS: u32 = 16;

/// Runs the kernels of family `F`, which `library` holds, on one set of buffers.
pub struct Executor<'a, E, F: Family> {
    stream: &'a Stream,
    library: &'a Arc<Library<E>>,
    function: F::Function,
    planner: Planner,
    uses: Uses<'a>,
}

/// A kernel argument made of raw pointers, with the allocations that they point into.
struct Tracked<'a, 'uses, R>(R, &'uses Uses<'a>);

// SAFETY: only the executor makes these, from pointers into the listed allocations.
unsafe impl<'a, P: Param<Raw = P> + Copy> Arg<'a, P> for Tracked<'a, '_, P> {
    fn bind(self, uses: &mut Uses<'a>) -> P {
        uses.extend(self.1.iter().copied());
        self.0
    }
}

impl<'a, E: Embedded, F: Family> Executor<'a, E, F> {
    pub fn new(
        stream: &'a Stream,
        library: &'a Arc<Library<E>>,
        function: F::Function,
        a: &Matrix<'a, F::Input>,
        b: &Matrix<'a, F::Input>,
        c: &'a MatrixMut<'_, impl DeviceCopy>,
        options: &Gemm<'a, <F::Input as Input>::Sum>,
    ) -> Self {
        let mut uses = Uses::new();
        a.data.bind_span(false, &mut uses);
        b.data.bind_span(false, &mut uses);
        c.data.view().bind_span(true, &mut uses);
        if let Some(bias) = options.bias {
            bias.bind_span(false, &mut uses);
        }
        Self {
            stream,
            library,
            function,
            planner: Planner::new::<F>(stream, library.arch, options),
            uses,
        }
    }

    pub fn run(&mut self, problem: &Problem) -> Result<()> {
        if problem.is_empty() {
            return Ok(());
        }
        let plan = match self.planner.decide(problem)? {
            Decision::Run(plan) => plan,
            Decision::Halve(halves) => return halves.iter().try_for_each(|half| self.run(half)),
        };
        let oriented = if plan.transposed { &problem.transposed() } else { problem };
        if plan.workspace_bytes() == 0 {
            return self.follow(oriented, &plan, ptr::null_mut(), &self.uses);
        }
        // Held until all launches are queued, so that another thread's cannot come between them.
        let mut workspace = self.stream.0.workspace.lock();
        match workspace.reserve(self.stream, plan.workspace_bytes()) {
            Err(Error::OutOfMemory { .. }) => {
                self.planner.workspace_limit = plan.workspace_bytes() / 2
            }
            memory => {
                let mut uses = Uses::from_iter(self.uses.iter().copied());
                let start = memory?.bind_span(true, &mut uses).start;
                return self.follow(oriented, &plan, start, &uses);
            }
        }
        drop(workspace);
        self.run(problem)
    }

    fn follow(
        &self,
        problem: &Problem,
        plan: &Plan,
        workspace: *mut u8,
        uses: &Uses<'_>,
    ) -> Result<()> {
        let (tiling, regions) = (plan.tiling, plan.regions);

        let transfers = [(problem.a, 0), (problem.b, 1)].map(|(source, index)| Transfer {
            source,
            target: workspace.wrapping_add(regions.records + index * regions.copies[0]),
            pitch: copy_pitch(source.axes([source.lines, problem.depth])[0]),
            depth: problem.depth,
            matrices: if regions.copies[index] == 0 { 0 } else { problem.matrices(&source) },
        });
        let partials = workspace.wrapping_add(regions.bytes() - regions.partials);
        let mut job = Job {
            maps: [RawTensorMap([0; 16]); 3],
            a: problem.a,
            b: problem.b,
            output: if plan.splits > 1 {
                partial_output(&problem.output, partials)
            } else {
                problem.output
            },
            survey: Survey { records: workspace.cast(), count: 0, after_fast: false },
            depth: problem.depth,
            split_depth: plan.split_depth,
            splits: plan.splits,
            batches: problem.batches,
        };
        if tiling.unit == Unit::Wgmma && (plan.splits > 1 || problem.is_output_aligned()) {
            let Output { start, strides, size: [rows, columns], narrow, .. } = job.output;
            let bytes = if narrow { problem.input_bytes } else { problem.sum_bytes };
            let extent = [columns, rows, job.batches * job.splits];
            job.maps[2] =
                self.map(start, bytes, extent, [strides[1], strides[0]], OUTPUT_BOX_ROWS)?;
            job.output.mapped = true;
        }

        if regions.copies != [0, 0] {
            job.survey.count = self.split_blocks(&transfers);
            self.copy(tiling.planes, &transfers, job.survey, uses)?;
        }
        self.multiply(tiling, &mut job, &transfers, uses)?;
        if tiling.planes == 2 {
            // These two end at once unless the device found that two planes were not enough.
            job.survey.after_fast = true;
            self.copy(3, &transfers, job.survey, uses)?;
            self.multiply(self.planner.fallback_for(tiling), &mut job, &transfers, uses)?;
        }
        if plan.splits > 1 {
            let [batch_stride, pitch, _] = job.output.strides;
            job.a = Operand {
                start: partials,
                lines: problem.a.lines,
                k_major: 1,
                pitch,
                batch_stride,
            };
            job.output = problem.output;
            let runs = batch_stride / Combine::WIDTH * problem.batches as usize;
            self.launch(
                |tiling| tiling.unit == Unit::Combine,
                Grid::threads(runs),
                true,
                &job,
                uses,
            )?;
        }
        Ok(())
    }

    /// Threads that split or repack `runs`: one for each, or as many as the device holds.
    fn copy_threads(&self, runs: usize) -> usize {
        runs.min((self.stream.info().multiprocessors * COPY_THREADS) as usize)
    }

    fn split_blocks(&self, [a, b]: &[Transfer; 2]) -> u32 {
        let threads = self.copy_threads(a.runs().max(b.runs())) as u32;
        threads.div_ceil(SPLIT_THREADS).min(MAX_RECORDS)
    }

    /// Splits the operands into `planes`, or repacks them if that is 1.
    fn copy(
        &self,
        planes: u32,
        &[a, b]: &[Transfer; 2],
        survey: Survey,
        uses: &Uses<'_>,
    ) -> Result<()> {
        let grid = match planes {
            1 => Grid::threads(self.copy_threads(a.runs() + b.runs())),
            _ => Grid::blocks(survey.count as usize),
        };
        let (stream, listed) = (self.stream, &Uses::new());
        let (a, b, survey) = (Tracked(a, uses), Tracked(b, listed), Tracked(survey, listed));
        // SAFETY: the plan's regions have room for the copies and the records, and these kernels
        // wait for the previous one.
        unsafe {
            let grid = grid.overlapping();
            match planes {
                3 => stream.launch_built_in(grid, matmul_split::<bf16, 3>(a, b, survey)),
                2 => stream.launch_built_in(grid, matmul_split::<f16, 2>(a, b, survey)),
                _ => stream.launch_built_in(grid, matmul_repack(a, b)),
            }
        }
    }

    /// Points the job at the operands' copies, where there are any, and launches the main kernel.
    fn multiply(
        &self,
        tiling: &Tiling,
        job: &mut Job,
        transfers: &[Transfer; 2],
        uses: &Uses<'_>,
    ) -> Result<()> {
        for (index, transfer) in transfers.iter().enumerate() {
            let ([inner, outer], mut read) = (transfer.extent(), transfer.source);
            let matrices = if read.batch_stride == 0 { 1 } else { job.batches };
            let mut matrix_pitch = read.batch_stride;
            if transfer.matrices > 0 {
                matrix_pitch = outer as usize * transfer.pitch;
                let batch_stride = if read.batch_stride == 0 { 0 } else { matrix_pitch };
                read =
                    Operand { start: transfer.target, pitch: transfer.pitch, batch_stride, ..read };
            }
            if tiling.unit == Unit::Wgmma {
                let extent = [inner, outer, matrices * tiling.planes];
                job.maps[index] = self.map(
                    read.start,
                    COPY_BYTES,
                    extent,
                    [read.pitch, matrix_pitch],
                    read.box_rows(),
                )?;
            }
            // With planes the job keeps the operands themselves, for the plain loop to fall back on.
            if tiling.planes == 1 {
                *(if index == 0 { &mut job.a } else { &mut job.b }) = read;
            }
        }
        let mut clusters = job.tile_count(tiling);
        if tiling.unit == Unit::Wgmma {
            // No more blocks than the last wave needs, which leaves the rest more L2 bandwidth.
            clusters = clusters.div_ceil(
                clusters
                    .div_ceil(self.stream.info().multiprocessors * tiling.blocks / tiling.cluster),
            );
        }
        let (blocks, multiprocessors) =
            (clusters * tiling.cluster, self.stream.info().multiprocessors);
        // Blocks that start early crowd onto whichever multiprocessors are free just then. That
        // matters if several fit on one, and the launch needs them all but does not fill them.
        let may_crowd = tiling.blocks > 1
            && tiling.rows > 1
            && (multiprocessors / 2..multiprocessors * tiling.blocks).contains(&blocks);
        self.launch(|own| own == tiling, Grid::blocks(blocks as usize), !may_crowd, job, uses)
    }

    /// A tensor map. `pitch` counts elements, and means nothing along an axis of length 1.
    fn map(
        &self,
        start: *const u8,
        bytes: usize,
        extent: [u32; 3],
        pitch: [usize; 2],
        box_rows: u32,
    ) -> Result<RawTensorMap> {
        let row_pitch = if extent[1] > 1 {
            pitch[0] * bytes
        } else {
            (extent[0] as usize * bytes).next_multiple_of(PACK_BYTES)
        };
        let matrix_pitch = if extent[2] > 1 { pitch[1] * bytes } else { row_pitch };
        let layout = TensorLayout {
            address: start.expose_provenance() as u64,
            element_bytes: bytes as u32,
            extent: extent.map(u64::from),
            pitch: [row_pitch as u64, matrix_pitch as u64],
            box_extent: [ROW_BYTES / bytes as u32, box_rows],
        };
        tensor_map::encode(self.stream.context(), &layout)
    }

    /// Launches the family's kernel whose tiling is `wanted`.
    fn launch(
        &self,
        wanted: impl Fn(&Tiling) -> bool,
        grid: Grid,
        overlaps: bool,
        job: &Job,
        uses: &Uses<'_>,
    ) -> Result<()> {
        let mut arguments = Arguments::default();
        arguments.push::<Job>("job", Tracked(*job, uses));
        arguments.push_value(self.function);
        // SAFETY: every matmul kernel waits for the previous one.
        let grid = if overlaps { unsafe { grid.overlapping() } } else { grid };
        let mut launch = Launch {
            stream: self.stream,
            library: self.library,
            wanted: &wanted,
            grid,
            arguments: Some(arguments),
            outcome: None,
        };
        F::for_each(&mut launch);
        launch.outcome.expect("plans use only the family's tilings")
    }
}

/// The output of a split K: plain sums, in a matrix for each split of each batch.
fn partial_output(output: &Output, start: *mut u8) -> Output {
    let pitch = partial_pitch(output.size[1]);
    Output {
        start,
        strides: [output.size[0] as usize * pitch, pitch, 1],
        bias: ptr::null(),
        alpha: 1.0,
        beta: 0.0,
        activation: Activation::None,
        narrow: false,
        partial: true,
        ..*output
    }
}

struct Launch<'a, 'uses, E> {
    stream: &'a Stream,
    library: &'a Arc<Library<E>>,
    wanted: &'a dyn Fn(&Tiling) -> bool,
    grid: Grid,
    arguments: Option<Arguments<'uses>>,
    outcome: Option<Result<()>>,
}

impl<E: Embedded> Visitor for Launch<'_, '_, E> {
    fn visit<K: Instance>(&mut self, tiling: &'static Tiling) {
        if let Some(arguments) = self.arguments.take_if(|_| (self.wanted)(tiling)) {
            // SAFETY: a family's kernels take a job and its function, and the plan suits this one.
            let call = unsafe { Call::<K>::new(arguments) };
            self.outcome = Some(self.stream.submit(self.library, self.grid, call));
        }
    }
}
