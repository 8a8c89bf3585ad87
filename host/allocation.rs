//! Untyped memory that a device can reach, and the record of which streams use it.

use crate::{
    Error, Result,
    context::Context,
    driver::{self, Checked},
    schedule::{Queue, Recorder},
};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use std::{
    alloc::{self, Layout},
    ptr,
    sync::{
        Arc, Weak,
        atomic::{
            AtomicUsize,
            Ordering::{Acquire, Release},
        },
    },
};
use warpsmith_std::call::Use;

/// What the driver guarantees, and so what the simulator gives too.
const ALIGN: usize = 256;

pub(crate) struct Allocation {
    address: usize,
    bytes: usize,
    kind: Kind,
    users: Mutex<Users>,
    /// The latest claim, which can be repeated without the lock: the address of one of `users`, plus
    /// 1 if it was to write. It is zero when there is none.
    latest_claim: AtomicUsize,
    /// Lets a graph keep what it was only lent.
    this: Weak<Self>,
    pub context: Arc<Context>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Device,
    Pinned,
    /// Owned by another library.
    Foreign,
}

/// The streams that may still have work on an allocation. Device memory always has one.
#[derive(Default)]
struct Users {
    queues: SmallVec<[Arc<Queue>; 2]>,
    /// Whether the first of them writes. The others only read, and have waited for it.
    first_writes: bool,
}

impl Allocation {
    /// Device memory for `len` elements, whose contents are arbitrary but initialised.
    pub fn new<T>(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        let context = &queue.context;
        let mut new = Self::obtain::<T>(context, Kind::Device, len, |bytes| {
            queue.pool.allocate(queue, bytes)
        })?;
        *new.users.get_mut() =
            Users { queues: [queue.clone()].into_iter().collect(), first_writes: true };
        if context.gpu.is_none() {
            // SAFETY: just allocated with this size.
            unsafe { context.simulator.note_fresh(new.start(), new.bytes) };
        }
        Ok(new)
    }

    /// Zeroed, page-locked host memory for `len` elements.
    ///
    /// Under unified addressing, which every supported GPU has, the device sees it at the same address.
    pub fn pinned<T>(context: &Arc<Context>, len: usize) -> Result<Self> {
        Self::obtain::<T>(context, Kind::Pinned, len, |bytes| {
            // SAFETY: the memory is zeroed before anyone reads it.
            unsafe {
                let start = match cust::memory::cuda_malloc_locked::<u8>(bytes).checked() {
                    Err(Error::Driver { code: driver::OUT_OF_MEMORY, .. }) => return Ok(None),
                    start => start?,
                };
                start.write_bytes(0, bytes);
                Ok(Some(start.expose_provenance()))
            }
        })
    }

    /// Memory that another library owns. Dropping it waits for its users, and frees nothing.
    ///
    /// # Safety
    /// The device can use `bytes` bytes at `address` until then.
    pub unsafe fn foreign(context: &Arc<Context>, address: usize, bytes: usize) -> Self {
        Self::of(context, Kind::Foreign, address, bytes)
    }

    fn of(context: &Arc<Context>, kind: Kind, address: usize, bytes: usize) -> Self {
        let (users, this, context) = (Mutex::default(), Weak::new(), context.clone());
        Self { address, bytes, kind, users, latest_claim: 0.into(), this, context }
    }

    /// `on_gpu` gives the address of so many bytes, or `None` if they do not fit.
    fn obtain<T>(
        context: &Arc<Context>,
        kind: Kind,
        len: usize,
        on_gpu: impl FnOnce(usize) -> Result<Option<usize>>,
    ) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALIGN, "device memory aligns to at most 256 bytes") };
        let out_of_memory = || Error::OutOfMemory {
            device: if kind == Kind::Pinned { "the host" } else { &context.info.name }.to_owned(),
            len,
            element_bytes: size_of::<T>(),
        };
        let layout = Layout::array::<T>(len)
            .and_then(|array| array.align_to(ALIGN))
            .map_err(|_| out_of_memory())?;
        let address = if layout.size() == 0 {
            Some(ALIGN)
        } else if context.enter()? {
            on_gpu(layout.size())?
        } else {
            // SAFETY: the size is not zero.
            Some(unsafe { alloc::alloc_zeroed(layout) }.expose_provenance()).filter(|&at| at != 0)
        };
        Ok(Self::of(context, kind, address.ok_or_else(out_of_memory)?, layout.size()))
    }

    /// Gives the allocation its final place.
    pub fn share(mut self) -> Arc<Self> {
        Arc::new_cyclic(|this| {
            self.this = this.clone();
            self
        })
    }

    /// The allocation behind a kernel's argument.
    #[inline]
    pub fn of_use<'a>(used: &Use<'a>) -> Result<&'a Self> {
        let Some(allocation) = used.allocation.downcast_ref() else {
            return Err(Error::WrongDevice);
        };
        Ok(allocation)
    }

    pub fn start<T>(&self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// Makes `queue` wait for the other streams whose use conflicts with its own.
    #[inline]
    pub fn claim(&self, queue: &Arc<Queue>, writes: bool) -> Result<()> {
        // A claim to write covers reading too.
        let latest = self.latest_claim.load(Acquire) | usize::from(!writes);
        if latest == Arc::as_ptr(queue).addr() + 1 {
            Ok(())
        } else {
            self.claim_anew(queue, writes)
        }
    }

    fn claim_anew(&self, queue: &Arc<Queue>, writes: bool) -> Result<()> {
        self.context.check_same(&queue.context)?;
        if let Some(recorder) = &queue.recorder {
            // A replay holds no borrow, so it must not touch what the host or another library can.
            let kept = self.this.upgrade().filter(|_| self.kind == Kind::Device);
            let kept = kept.ok_or_else(|| Recorder::refusal("use pinned or foreign memory"))?;
            return recorder.note_use(kept, writes);
        }
        let mut users = self.lock_users();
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
            // Streams that come and go must not pile up on a buffer that is only read.
            let first = Arc::as_ptr(users.queues.first().unwrap_or(queue));
            users.queues.retain(|user| Arc::as_ptr(user) == first || !user.is_finished());
            users.queues.push(queue.clone());
        }
        self.latest_claim.store(Arc::as_ptr(queue).addr() + usize::from(writes), Release);
        Ok(())
    }

    /// The users, to be changed.
    fn lock_users(&self) -> MutexGuard<'_, Users> {
        let users = self.users.lock();
        self.latest_claim.store(0, Release);
        users
    }

    /// Blocks until the host may read the memory, or also write it.
    pub fn wait_on_host(&self, writes: bool) -> Result<()> {
        let mut users = self.lock_users();
        let conflicts = if writes { users.queues.len() } else { users.first_writes.into() };
        users.queues[..conflicts].iter().try_for_each(|queue| queue.synchronize())?;
        // After a wait to read, any of them may still be reading too.
        if writes {
            users.queues.clear();
        }
        users.first_writes = false;
        Ok(())
    }

    /// # Safety
    /// The memory is not used again.
    unsafe fn release(&mut self) -> Result<()> {
        let is_gpu = self.context.enter()?;
        if self.kind == Kind::Device && is_gpu {
            let queues = &self.users.get_mut().queues;
            queues[1..].iter().try_for_each(|other| queues[0].wait_for(other))?;
            // SAFETY: the first queue is now behind every use.
            return unsafe { queues[0].pool.free(&queues[0], self.address) };
        }
        self.wait_on_host(true)?;
        if self.kind == Kind::Foreign {
            return Ok(());
        }
        // SAFETY: allocated in the matching way, and no queued work uses it now.
        unsafe {
            if is_gpu {
                return cust::memory::cuda_free_locked(self.start::<u8>()).checked();
            }
            self.context.simulator.note_written(self.start(), self.bytes);
            alloc::dealloc(self.start(), Layout::from_size_align_unchecked(self.bytes, ALIGN));
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: this is the end of it. A failure means a lost context, which runs no more.
            unsafe { self.release() }.ok();
        }
    }
}
