//! Untyped device memory, and the record of which streams use it.

use crate::{
    Error, Result,
    context::Context,
    driver::{self, Checked},
    stream::Queue,
};
use cust::memory::DevicePointer;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::{
    alloc::{self, Layout},
    ptr,
    sync::Arc,
};

/// What the driver guarantees, and so what the simulator gives too.
const ALIGN: usize = 256;

pub(crate) struct Allocation {
    address: usize,
    layout: Layout,
    users: Mutex<Users>,
    pub context: Arc<Context>,
}

/// The streams that may still have work on an allocation.
#[derive(Default)]
struct Users {
    queues: SmallVec<[Arc<Queue>; 2]>,
    /// Whether the first of them writes. The others only read, and have waited for it.
    first_writes: bool,
}

impl Allocation {
    /// Room for `len` elements, whose contents are arbitrary but initialised.
    pub fn new<T>(context: &Arc<Context>, len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALIGN, "device memory aligns to at most 256 bytes") };
        let out_of_memory = || Error::OutOfMemory {
            device: context.info.name.clone(),
            len,
            element_bytes: size_of::<T>(),
        };
        let layout = Layout::array::<T>(len)
            .and_then(|array| array.align_to(ALIGN))
            .map_err(|_| out_of_memory())?;
        let address = if layout.size() == 0 {
            ALIGN
        } else if context.enter()? {
            // SAFETY: the memory is only read through types for which any bytes are a value.
            match unsafe { cust::memory::cuda_malloc::<u8>(layout.size()) }.checked() {
                Err(Error::Driver { code: driver::OUT_OF_MEMORY, .. }) => 0,
                pointer => pointer?.as_raw() as usize,
            }
        } else {
            // SAFETY: the size is not zero.
            unsafe { alloc::alloc_zeroed(layout) }.expose_provenance()
        };
        if address == 0 {
            return Err(out_of_memory());
        }
        Ok(Self { address, layout, users: Mutex::default(), context: context.clone() })
    }

    pub fn start<T>(&self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// Makes `queue` wait for the other streams whose use conflicts with its own.
    pub fn claim(&self, queue: &Arc<Queue>, writes: bool) -> Result<()> {
        self.context.check_same(&queue.context)?;
        let mut users = self.users.lock();
        let is_known = users.queues.iter().any(|user| Arc::ptr_eq(user, queue));
        if writes {
            if !is_known || users.queues.len() > 1 {
                let mut others = users.queues.iter().filter(|user| !Arc::ptr_eq(user, queue));
                others.try_for_each(|other| queue.wait_for(other))?;
                users.queues = SmallVec::from_iter([queue.clone()]);
            }
            users.first_writes = true;
        } else if !is_known {
            if users.first_writes {
                queue.wait_for(&users.queues[0])?;
            }
            users.queues.push(queue.clone());
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // A stream that fails to finish has lost its context, and runs nothing more.
        for queue in &self.users.get_mut().queues {
            queue.synchronize().ok();
        }
        if self.layout.size() == 0 {
            return;
        }
        // SAFETY: allocated in `new` in the matching way, and no queued work uses it now.
        unsafe {
            match self.context.enter() {
                Ok(false) => alloc::dealloc(self.start(), self.layout),
                _ => {
                    _ = cust::memory::cuda_free(DevicePointer::<u8>::from_raw(self.address as u64))
                }
            }
        }
    }
}
