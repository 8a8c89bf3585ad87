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
