//! Hands launches to the CPU simulator.

use crate::{Arch, Call, Error, Instance, KernelPanic, Result, context::Context, grid::Shape};
use warpsmith_sim::{Fault, FaultKind, Launch, Settings};

/// One device's simulator.
pub(crate) struct Simulator {
    _settings: Settings,
}

impl Simulator {
    pub fn new(settings: Settings) -> Self {
        Self { _settings: settings }
    }

    /// Notes new memory of the simulator, which holds nothing that a kernel should read.
    ///
    /// # Safety
    /// The bytes are writable host memory that nothing else uses now.
    pub unsafe fn note_fresh(&self, _start: *mut u8, _bytes: usize) {}

    /// Notes that the host wrote this memory, or is about to free it.
    pub fn note_written(&self, _start: *const u8, _bytes: usize) {}

    /// Notes a copy by the host. Either side may be host memory.
    pub fn note_copied(&self, _source: *const u8, _target: *const u8, _bytes: usize) {}

    /// # Safety
    /// `shape` is within the kernel's bounds, and the call's memory belongs to `context`.
    pub unsafe fn run<K: Instance>(
        &self,
        context: &Context,
        shape: &Shape,
        call: &Call<'_, K>,
    ) -> Result<()> {
        let Shape { grid, block, shared_bytes } = *shape;
        let arch = context.forced_arch.unwrap_or(Arch::Sm90a);
        let launch = Launch { grid, block, cluster: K::BOUNDS.cluster, shared_bytes, arch };
        let slots = call.slots();
        let first_slot = slots.as_ptr().expose_provenance();
        // SAFETY: passed on to the caller. Threads only read the slots, which outlive the run.
        let outcome =
            launch.run(&|| unsafe { K::run(std::ptr::with_exposed_provenance(first_slot)) });
        outcome.map_err(|fault| match fault {
            Fault { block, thread, kind: FaultKind::Panic { message, location } } => {
                Error::Panic(Box::new(KernelPanic {
                    kernel: K::NAME.to_owned(),
                    message,
                    location,
                    block,
                    thread,
                }))
            }
            other => Error::Simulated { kernel: K::NAME, fault: Box::new(other) },
        })
    }
}
