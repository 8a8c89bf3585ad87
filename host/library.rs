//! Embedded kernels on one device: loads each on first use, checks launches and starts them.

use crate::{
    Arch, Call, Embedded, Error, Grid, Instance, Result,
    allocation::Allocation,
    context::Context,
    driver::{Checked, symbols},
    grid::Shape,
    panic::Mailbox,
    schedule::{Queue, synchronize_context},
};
use cust::{
    context::{CurrentContext, ResourceLimit},
    function::{Function, FunctionAttribute},
};
use parking_lot::Mutex;
use std::{
    marker::PhantomData,
    sync::{Arc, OnceLock},
};
use warpsmith_abi::panic::LINK_SYMBOL;

const MAX_PARAMETER_BYTES: usize = 4096;
/// Enough for `core::fmt`, whose floats need more than the driver's default of 1 KiB.
const INDIRECT_CALL_STACK_BYTES: usize = 8192;

pub(crate) struct Library<E> {
    pub arch: Arch,
    /// By entry. They borrow from `modules`, and so are declared and dropped first.
    functions: Box<[OnceLock<Function<'static>>]>,
    /// By unit.
    modules: Box<[OnceLock<cust::module::Module>]>,
    /// Made when the first module that can panic is loaded.
    mailbox: Mutex<Option<Mailbox>>,
    pub context: Arc<Context>,
    kernels: PhantomData<fn() -> E>,
}

impl<E: Embedded> Library<E> {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        Ok(Self {
            arch: context.choose_arch(E::IMAGE.archs)?,
            functions: E::IMAGE.entries.iter().map(|_| OnceLock::new()).collect(),
            modules: E::IMAGE.units.iter().map(|_| OnceLock::new()).collect(),
            mailbox: Mutex::default(),
            context,
            kernels: PhantomData,
        })
    }

    /// The shape in which `queue` can launch `call`, or `None` if the grid is empty.
    ///
    /// Inlined, most of it folds away, since a caller's grid is mostly constants.
    #[inline(always)]
    pub fn check<K: Instance>(
        &self,
        queue: &Queue,
        grid: &Grid,
        call: &Call<'_, K>,
    ) -> Result<Option<Shape>> {
        let kernel = K::NAME;
        self.context.check_same(&queue.context)?;
        if !self.arch.includes(K::BOUNDS.arch) {
            return Err(Error::KernelNeedsArch { kernel, needed: K::BOUNDS.arch, arch: self.arch });
        }
        let refuse = |reason| Error::BadLaunch { kernel, reason };
        if call.parameter_bytes() > MAX_PARAMETER_BYTES {
            let bytes = call.parameter_bytes();
            return Err(refuse(format!(
                "its {bytes} bytes of arguments exceed {MAX_PARAMETER_BYTES}"
            )));
        }
        grid.resolve(&K::BOUNDS, self.context.info.shared_bytes).map_err(refuse)
    }

    /// # Safety
    /// [`Self::check`] gave `shape` for this call, on a queue of the same device.
    pub unsafe fn launch<K: Instance>(
        &self,
        queue: &Arc<Queue>,
        shape: &Shape,
        call: &Call<'_, K>,
    ) -> Result<()> {
        let index = const { E::IMAGE.index_of::<K>() };
        for used in call.uses() {
            Allocation::of_use(used)?.claim(queue, used.writes)?;
        }
        // SAFETY: the call holds what this kernel unpacks, its borrows are now ordered on this
        // stream, the shape is within the kernel's bounds, and `index` is the kernel's entry.
        call.with_slots(|slots| unsafe {
            match queue.enter()? {
                Some(stream) => self.launch_on_gpu(stream, index, shape, slots),
                None => self.context.simulator.run(&self.context, shape, call, slots),
            }
        })
    }

    /// # Safety
    /// `slots` and `shape` suit the kernel of entry `index`.
    unsafe fn launch_on_gpu(
        &self,
        stream: &cust::stream::Stream,
        index: usize,
        shape: &Shape,
        slots: &[*const u8],
    ) -> Result<()> {
        let function = self.function(index)?;
        let [grid, block] = [shape.grid, shape.block].map(|size| (size.x, size.y, size.z));
        let shared_bytes = shape.shared_bytes as u32;
        let first_slot = slots.as_ptr().cast::<*mut std::ffi::c_void>();
        if !(shape.overlaps && self.arch.includes(Arch::Sm90)) {
            // SAFETY: passed on to the caller. The driver copies the slots and does not write them.
            return unsafe {
                stream.launch(
                    function,
                    grid,
                    block,
                    shared_bytes,
                    std::slice::from_raw_parts(first_slot, slots.len()),
                )
            }
            .checked();
        }
        const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
        let attribute = symbols::LaunchAttribute {
            id: PROGRAMMATIC_STREAM_SERIALIZATION,
            value: [1, 0, 0, 0, 0, 0, 0, 0],
        };
        let config = symbols::LaunchConfig {
            grid: grid.into(),
            block: block.into(),
            shared_bytes,
            stream: stream.as_inner().cast(),
            attributes: &raw const attribute,
            attribute_count: 1,
        };
        // SAFETY: as above.
        unsafe {
            symbols::cuLaunchKernelEx(
                &config,
                function.to_raw().cast(),
                first_slot.cast_mut(),
                std::ptr::null_mut(),
            )
        }
        .checked()
    }

    /// How many blocks of `threads` threads fit on a multiprocessor. `None` on the simulator.
    pub fn resident_blocks<K: Instance>(&self, queue: &Queue, threads: u32) -> Result<Option<u32>> {
        self.context.check_same(&queue.context)?;
        let query = |_| {
            let function = self.function(const { E::IMAGE.index_of::<K>() })?;
            function.max_active_blocks_per_multiprocessor(threads.into(), 0).checked()
        };
        queue.enter()?.map(query).transpose()
    }

    /// The device's context must be current.
    #[inline(always)]
    fn function(&self, index: usize) -> Result<&Function<'static>> {
        self.functions[index].get().map_or_else(|| self.load(index), Ok)
    }

    #[cold]
    fn load(&self, index: usize) -> Result<&Function<'static>> {
        const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
        let (entry, arch) = (&E::IMAGE.entries[index], self.arch);
        let (kernel, slot) = (entry.name, &self.modules[entry.unit]);
        let builds = E::IMAGE.units[entry.unit];
        let needed = builds.first().map_or(Arch::Sm90a, |&(oldest, _)| oldest);
        let (_, ptx) = builds
            .iter()
            .find(|(built, _)| *built == arch)
            .ok_or(Error::KernelNeedsArch { kernel, needed, arch })?;
        let module = match slot.get() {
            Some(module) => module,
            None => {
                let module =
                    cust::module::Module::from_ptx(ptx, &[]).checked().map_err(|cause| {
                        Error::PtxRefused {
                            kernel,
                            arch,
                            cause: Box::new(cause),
                            log: symbols::JIT_LOG.take(),
                        }
                    })?;
                if ptx.contains(LINK_SYMBOL) {
                    let mut mailbox = self.mailbox.lock();
                    let mailbox = match &mut *mailbox {
                        Some(mailbox) => mailbox,
                        none => none.insert(Mailbox::new(&self.context, E::IMAGE)?),
                    };
                    mailbox.link(&module, entry.unit)?;
                }
                slot.get_or_init(|| module)
            }
        };
        let function = module.get_function(kernel).checked()?;
        // The driver sizes the stack itself, unless it cannot follow the calls.
        if ptx.contains(".callprototype") {
            let frame = function.get_attribute(FunctionAttribute::LocalSizeBytes).checked()?;
            reserve_stack(frame as usize + INDIRECT_CALL_STACK_BYTES)?;
        }
        let static_bytes =
            function.get_attribute(FunctionAttribute::SharedMemorySizeBytes).checked()?;
        let dynamic_limit = self.context.info.shared_bytes as i32 - static_bytes;
        // SAFETY: the function is live, and stays so: its module is never replaced, and outlives it.
        let function = unsafe {
            symbols::cuFuncSetAttribute(
                function.to_raw().cast(),
                MAX_DYNAMIC_SHARED_SIZE_BYTES,
                dynamic_limit,
            )
            .checked()?;
            std::mem::transmute::<Function<'_>, Function<'static>>(function)
        };
        Ok(self.functions[index].get_or_init(|| function))
    }
}

/// Gives every thread of the current context at least this much stack.
fn reserve_stack(bytes: usize) -> Result<()> {
    static RAISING: Mutex<()> = Mutex::new(());
    let _raising = RAISING.lock();
    if CurrentContext::get_resource_limit(ResourceLimit::StackSize).checked()? < bytes {
        CurrentContext::set_resource_limit(ResourceLimit::StackSize, bytes).checked()?;
    }
    Ok(())
}

impl<E> Drop for Library<E> {
    fn drop(&mut self) {
        // Kernels may still be running from the modules that are about to be unloaded.
        if self.modules.iter().any(|module| module.get().is_some()) && self.context.enter().is_ok()
        {
            synchronize_context().ok();
        }
    }
}
