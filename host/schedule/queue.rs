//! The driver's side of a stream.

use super::{Event, Pool, Recorder};
use crate::{
    Result,
    context::Context,
    driver::{
        Checked, scheduling,
        symbols::{self, Handle},
    },
};
use std::{
    mem, ptr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Acquire},
    },
};

/// Allocations remember the queues that have used them, so a queue can outlive its `Stream`.
pub(crate) struct Queue {
    /// `None` on the simulator, where all work is done before its call returns.
    stream: Option<cust::stream::Stream>,
    is_foreign: bool,
    /// Set when its `Stream` is gone.
    pub is_closed: AtomicBool,
    /// Present if work is recorded for a graph instead of being run.
    pub recorder: Option<Recorder>,
    pub pool: Arc<Pool>,
    pub context: Arc<Context>,
}

impl Queue {
    pub fn new(pool: &Arc<Pool>, recorder: Option<Recorder>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // A stream that is being captured must not be tied to the legacy default stream.
        let non_blocking = u32::from(recorder.is_some());
        // SAFETY: the driver writes one handle, which the queue then owns. cust drops the flag.
        let mut queue = unsafe {
            if pool.context.enter()? {
                symbols::cuStreamCreateWithPriority(&raw mut handle, non_blocking, 0).checked()?;
            }
            Self::foreign(pool, handle)
        };
        (queue.is_foreign, queue.recorder) = (false, recorder);
        Ok(queue)
    }

    /// # Safety
    /// On a GPU, `handle` is a stream of the pool's context that outlives the queue.
    pub unsafe fn foreign(pool: &Arc<Pool>, handle: Handle) -> Self {
        let context = pool.context.clone();
        // SAFETY: cust's stream is its handle, and nothing else.
        let wrap = |_| unsafe { mem::transmute::<Handle, cust::stream::Stream>(handle) };
        let stream = context.gpu.as_ref().map(wrap);
        Self {
            stream,
            is_foreign: true,
            is_closed: false.into(),
            recorder: None,
            pool: pool.clone(),
            context,
        }
    }

    /// Readies this thread for driver calls, and returns the stream if there is a GPU.
    #[inline]
    pub fn enter(&self) -> Result<Option<&cust::stream::Stream>> {
        self.context.enter().map(|_| self.stream.as_ref())
    }

    pub fn handle(&self) -> Handle {
        self.stream.as_ref().map_or(ptr::null_mut(), |stream| stream.as_inner().cast())
    }

    pub fn synchronize(&self) -> Result<()> {
        self.refuse_in_graph("wait for the device")?;
        self.enter()?.map_or(Ok(()), |stream| stream.synchronize().checked())
    }

    /// Whether all of its work is done, and it can get no more.
    pub fn is_finished(&self) -> bool {
        // SAFETY: the handle is live.
        let is_idle = |_| unsafe { scheduling::cuStreamQuery(self.handle()) } == 0;
        self.is_closed.load(Acquire) && self.enter().is_ok_and(|stream| stream.is_none_or(is_idle))
    }

    /// Makes later work here wait for all that `other` holds now.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        Event::ordering(other)?.hold_back(self)
    }

    /// Fails if this queue records a graph, which cannot do `action`.
    pub fn refuse_in_graph(&self, action: &str) -> Result<()> {
        self.recorder.as_ref().map_or(Ok(()), |_| Err(Recorder::refusal(action)))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.is_foreign {
            mem::forget(self.stream.take());
        }
        // For cust's own drop, which follows.
        self.context.enter().ok();
    }
}
