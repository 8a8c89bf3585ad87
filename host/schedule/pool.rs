//! A device's memory pool, which allocates and frees in stream order.

use super::Queue;
use crate::{
    Error, Result, Stream,
    context::Context,
    driver::{
        self, Checked,
        scheduling::{self, PoolProperties},
        symbols::{self, Handle},
    },
};
use cust::device::Device;
use std::{ptr, sync::Arc};

/// The share of a GPU's memory that stays in the pool, free, after the host has waited.
const KEPT_SHARE: usize = 4;

pub(crate) struct Pool {
    /// `None` on the simulator, and on a GPU without pools, which uses the plain allocator.
    handle: Option<Handle>,
    pub context: Arc<Context>,
}

// SAFETY: the driver's pools may be used from any thread.
unsafe impl Send for Pool {}
// SAFETY: and from several at once.
unsafe impl Sync for Pool {}

impl Stream {
    /// Waits for this stream, and returns the pool's free memory to the system.
    ///
    /// Otherwise up to a quarter of a GPU's memory is kept for later buffers.
    pub fn release_memory(&self) -> Result<()> {
        self.synchronize()?;
        self.0.queue.pool.trim()
    }
}

impl Pool {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        const MEMORY_POOLS_SUPPORTED: u32 = 115;
        const RELEASE_THRESHOLD: u32 = 4;
        let mut pool = Self { handle: None, context };
        let Some(number) = pool.context.info.number else { return Ok(pool) };
        pool.context.enter()?;
        let device = Device::get_device(number).checked()?.as_raw();
        let (mut supported, mut handle) = (0, ptr::null_mut());
        let mut kept = (pool.context.info.memory_bytes.unwrap_or(0) / KEPT_SHARE) as u64;
        // The ones are CU_MEM_ALLOCATION_TYPE_PINNED and CU_MEM_LOCATION_TYPE_DEVICE.
        let properties = PoolProperties {
            allocation_type: 1,
            handle_types: 0,
            location_type: 1,
            device,
            defaults: [0; 9],
        };
        // SAFETY: each pointer is to a value of the type that its call takes.
        unsafe {
            symbols::cuDeviceGetAttribute(&raw mut supported, MEMORY_POOLS_SUPPORTED, device)
                .checked()?;
            if supported != 0 {
                scheduling::cuMemPoolCreate(&raw mut handle, &properties).checked()?;
                pool.handle = Some(handle);
                scheduling::cuMemPoolSetAttribute(
                    handle,
                    RELEASE_THRESHOLD,
                    (&raw mut kept).cast(),
                )
                .checked()?;
            }
        }
        Ok(pool)
    }

    /// GPU memory that is valid from `queue`'s current end on, or `None` if there is no room.
    pub fn allocate(&self, queue: &Queue, bytes: usize) -> Result<Option<usize>> {
        let attempt = || {
            let mut address = 0;
            // SAFETY: the driver writes one address, and the handles are live.
            let outcome = unsafe {
                match self.handle {
                    Some(pool) => scheduling::cuMemAllocFromPoolAsync(
                        &raw mut address,
                        bytes,
                        pool,
                        queue.handle(),
                    ),
                    None => symbols::cuMemAlloc_v2(&raw mut address, bytes),
                }
            };
            match outcome.checked() {
                Err(Error::Driver { code: driver::OUT_OF_MEMORY, .. }) => Ok(None),
                outcome => outcome.map(|()| Some(address as usize)),
            }
        };
        if self.context.info.memory_bytes.is_some_and(|total| bytes > total) {
            return Ok(None);
        }
        if let Some(address) = attempt()? {
            return Ok(Some(address));
        }
        // Other streams may hold frees that have not happened yet.
        super::synchronize_context()?;
        self.trim()?;
        attempt()
    }

    /// # Safety
    /// `address` came from `allocate`, and only work that `queue` holds or waits for still uses it.
    pub unsafe fn free(&self, queue: &Queue, address: usize) -> Result<()> {
        self.context.enter()?;
        // SAFETY: passed on to the caller.
        unsafe {
            if self.handle.is_some() {
                return scheduling::cuMemFreeAsync(address as u64, queue.handle()).checked();
            }
            queue.synchronize()?;
            symbols::cuMemFree_v2(address as u64).checked()
        }
    }

    fn trim(&self) -> Result<()> {
        // SAFETY: the pool is live, and keeps all that is in use.
        self.handle.map_or(Ok(()), |pool| unsafe { scheduling::cuMemPoolTrimTo(pool, 0) }.checked())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Some(handle) = self.handle
            && self.context.enter().is_ok()
        {
            // SAFETY: every allocation is freed, and the driver waits for frees that are queued.
            unsafe { scheduling::cuMemPoolDestroy(handle) };
        }
    }
}
