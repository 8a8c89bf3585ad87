//! Host memory in which a GPU thread reports its panic. It stays readable after the context ends.

use super::{KernelPanic, message};
use crate::{
    Result,
    context::Context,
    driver::{Checked, current_context, symbols},
    image::Image,
};
use parking_lot::Mutex;
use std::{
    ffi::CString,
    ptr,
    sync::{
        Arc, Weak,
        atomic::{AtomicU32, Ordering::Acquire},
    },
};
use warpsmith_abi::panic::{LINK_SYMBOL, Link, Report};

/// Every mailbox, and the panics of those that were dropped while their device lives on.
static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

struct Known {
    /// The driver's context, which all `Device`s of one GPU share.
    handle: usize,
    context: Weak<Context>,
    /// The report's address, or zero once it is freed.
    address: usize,
    image: &'static Image,
    panic: Option<KernelPanic>,
}

/// The one report that the modules of a library share.
pub(crate) struct Mailbox {
    address: usize,
    context: Arc<Context>,
}

impl Mailbox {
    /// `context` is current on this thread.
    pub fn new(context: &Arc<Context>, image: &'static Image) -> Result<Self> {
        let handle = current_context();
        // SAFETY: zeros are an empty report. Pinned memory has the same address on the device.
        let address = unsafe {
            let report = cust::memory::cuda_malloc_locked::<u8>(size_of::<Report>()).checked()?;
            report.write_bytes(0, size_of::<Report>());
            report.expose_provenance()
        };
        let known = Known { handle, context: Arc::downgrade(context), address, image, panic: None };
        KNOWN.lock().push(known);
        Ok(Self { address, context: context.clone() })
    }

    /// Points a module that has not run yet at this mailbox.
    pub fn link(&self, module: &cust::module::Module, unit: usize) -> Result<()> {
        const NON_BLOCKING: u32 = 1;
        let link = Link { report: self.address as u64, unit: unit as u32, claimed: 0 };
        let name = CString::new(LINK_SYMBOL).expect("the name has no NUL");
        let global = module.get_global::<[u8; size_of::<Link>()]>(&name).checked()?;
        let mut stream = ptr::null_mut();
        // SAFETY: a `Symbol` is only its address, and `link` outlives the wait. The copy has its own
        // stream, so that it neither waits for other work nor joins a graph that is being recorded.
        unsafe {
            let target = std::mem::transmute::<cust::module::Symbol<'_, _>, u64>(global);
            symbols::cuStreamCreateWithPriority(&raw mut stream, NON_BLOCKING, 0).checked()?;
            let source = (&raw const link).expose_provenance() as u64;
            let copied = symbols::cuMemcpyAsync(target, source, size_of::<Link>(), stream)
                .checked()
                .and_then(|()| symbols::cuStreamSynchronize(stream).checked());
            copied.and(symbols::cuStreamDestroy_v2(stream).checked())
        }
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        KNOWN.lock().retain_mut(|known| {
            if known.address == self.address {
                known.read();
                known.address = 0;
            }
            known.address != 0 || known.panic.is_some() && known.context.strong_count() > 0
        });
        if self.context.enter().is_ok() {
            let report = ptr::with_exposed_provenance_mut::<u8>(self.address);
            // SAFETY: allocated in `new`, and the library has waited for its kernels.
            unsafe { cust::memory::cuda_free_locked(report) }.ok();
        }
    }
}

impl Known {
    fn read(&mut self) -> Option<&KernelPanic> {
        let report = ptr::with_exposed_provenance_mut::<Report>(self.address);
        // SAFETY: the mailbox clears `address` before it frees the report, and once the report is
        // complete no thread writes it.
        unsafe {
            if !report.is_null()
                && AtomicU32::from_ptr(&raw mut (*report).complete).load(Acquire) != 0
            {
                self.panic = Some(decode(&*report, self.image));
            }
        }
        self.panic.as_ref()
    }
}

/// The panic that ended this thread's current context, if one did.
pub fn fired() -> Option<KernelPanic> {
    let handle = current_context();
    let mut all = KNOWN.lock();
    let mut own =
        all.iter_mut().filter(|known| known.handle == handle && known.context.strong_count() > 0);
    own.find_map(|known| known.read().cloned())
}

fn decode(report: &Report, image: &Image) -> KernelPanic {
    let in_unit = image.entries.iter().filter(|entry| entry.unit == report.unit as usize);
    let names: Vec<_> = in_unit.map(|entry| entry.name).collect();
    KernelPanic {
        kernel: names
            .get(report.entry as usize)
            .map_or_else(|| names.join("` or `"), |&name| name.into()),
        message: message::of(report),
        location: format!("{}:{}:{}", message::text(&report.file), report.line, report.column),
        block: report.block,
        thread: report.thread,
    }
}
