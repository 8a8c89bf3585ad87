//! Hands launches to the CPU simulator.

use crate::{Arch, Call, Error, Instance, KernelPanic, Result, context::Context, grid::Shape};
use std::ops::Deref;
use warpsmith_sim::{Buffer, Fault, FaultKind, Launch, Settings};
use warpsmith_std::call::Use;

/// One device's simulator.
pub(crate) struct Simulator(warpsmith_sim::Simulator);

impl Simulator {
    pub fn new(settings: Settings) -> Self {
        Self(warpsmith_sim::Simulator::new(settings))
    }

    /// # Safety
    /// `shape` is within the kernel's bounds, `slots` are the call's, and its memory is `context`'s.
    pub unsafe fn run<K: Instance>(
        &self,
        context: &Context,
        shape: &Shape,
        call: &Call<'_, K>,
        slots: &[*const u8],
    ) -> Result<()> {
        let Shape { grid, block, shared_bytes, overlaps } = *shape;
        let arch = context.forced_arch.unwrap_or(Arch::Sm90a);
        let (cluster, overlaps) = (K::BOUNDS.cluster, overlaps && arch.includes(Arch::Sm90));
        let launch = Launch { grid, block, cluster, shared_bytes, arch, overlaps };
        let start = slots.first().map_or(0, |slot| slot.expose_provenance());
        let addresses = start..start + call.parameter_bytes();
        let arguments =
            Buffer { name: Buffer::ARGUMENTS, addresses, element_bytes: 1, writable: false };
        let buffers = call.uses().iter().map(buffer).chain([arguments]).collect();
        let first_slot = slots.as_ptr().expose_provenance();
        let run = entry_point::<K>();
        // SAFETY: passed on to the caller. Threads only read the slots, which outlive the run.
        let outcome = unsafe {
            self.0.run(launch, buffers, &|| run(std::ptr::with_exposed_provenance(first_slot)))
        };
        outcome.map_err(|fault| error(K::NAME, fault))
    }
}

/// The kernel, in the build that suits this CPU. Both builds give the same bits.
///
/// On baseline x86-64 every `mul_add` is a library call. Debug builds gain little and
/// tensor-core kernels have few, so those are spared the time that a second build takes.
fn entry_point<K: Instance>() -> unsafe fn(*const *const u8) {
    #[cfg(target_arch = "x86_64")]
    if const {
        !cfg!(any(target_feature = "fma", debug_assertions)) && matches!(K::BOUNDS.arch, Arch::Sm75)
    } && is_x86_feature_detected!("fma")
    {
        #[target_feature(enable = "fma")]
        unsafe fn with_fma<K: Instance>(slots: *const *const u8) {
            // SAFETY: passed on to the caller.
            unsafe { K::run(slots) }
        }
        return with_fma::<K>;
    }
    K::run
}

fn buffer(used: &Use<'_>) -> Buffer {
    Buffer {
        name: used.parameter,
        addresses: used.start..used.start + used.len * used.element_bytes,
        element_bytes: used.element_bytes,
        writable: used.writes,
    }
}

fn error(kernel: &'static str, fault: Box<Fault>) -> Error {
    match fault.sites.first() {
        Some(site) if fault.kind == FaultKind::Panic => Error::Panic(Box::new(KernelPanic {
            kernel: kernel.to_owned(),
            message: fault.message.clone(),
            location: site.line.to_string(),
            block: site.block,
            thread: site.thread,
        })),
        _ => Error::Simulated { kernel, fault },
    }
}

impl Deref for Simulator {
    type Target = warpsmith_sim::Simulator;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Advice that was asked for and never collected is printed.
impl Drop for Simulator {
    fn drop(&mut self) {
        self.take_advice().iter().for_each(|advice| eprintln!("{advice}\n"));
    }
}
