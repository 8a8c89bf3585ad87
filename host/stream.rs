//! Streams: queues of work that runs in order.

use crate::{
    Arch, Call, Embedded, Grid, Info, Instance, Module, Result,
    allocation::Allocation,
    context::Context,
    driver::Checked,
    library::Library,
    ops::{BuiltIn, Workspace},
    total::Scratch,
};
use cust::{
    event::{Event, EventFlags},
    stream::{StreamFlags, StreamWaitEventFlags},
};
use parking_lot::Mutex;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// A queue of work on a device. Work is asynchronous, and a method waits only if it returns data.
///
/// Streams may be shared between threads. When a buffer moves from one stream to another, the
/// second waits for the first by itself. Clones refer to the same stream.
#[derive(Clone)]
pub struct Stream(pub(crate) Arc<State>);

pub(crate) struct State {
    pub queue: Arc<Queue>,
    pub built_in: Arc<Library<BuiltIn>>,
    pub scratch: Mutex<Vec<Scratch>>,
    pub workspace: Mutex<Workspace>,
}

impl Stream {
    pub(crate) fn first(context: Arc<Context>) -> Result<Self> {
        Self::with(Arc::new(Library::new(context)?))
    }

    pub(crate) fn sibling(&self) -> Result<Self> {
        Self::with(self.0.built_in.clone())
    }

    fn with(built_in: Arc<Library<BuiltIn>>) -> Result<Self> {
        let queue = Arc::new(Queue::new(built_in.context.clone())?);
        Ok(Self(Arc::new(State {
            queue,
            built_in,
            scratch: Mutex::default(),
            workspace: Mutex::default(),
        })))
    }

    /// The device that the stream belongs to.
    pub fn info(&self) -> &Info {
        &self.context().info
    }

    /// Whether that device is the CPU simulator.
    pub fn is_simulator(&self) -> bool {
        self.context().gpu.is_none()
    }

    /// The PTX variant that the built-in operations use.
    pub fn arch(&self) -> Arch {
        self.0.built_in.arch
    }

    /// Queues a call of one of `module`'s kernels.
    pub fn launch<E: Embedded, K: Instance>(
        &self,
        module: &Module<E>,
        grid: impl Into<Grid>,
        call: Call<'_, K>,
    ) -> Result<()> {
        module.library.launch(&self.0.queue, &grid.into(), &call)
    }

    /// Waits until all queued work is done, and reports a kernel that failed.
    pub fn synchronize(&self) -> Result<()> {
        self.0.queue.synchronize()
    }

    /// How long the device takes for the work that `enqueue` puts on this stream.
    pub fn time(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.time_released(enqueue, || ())
    }

    /// [`Self::time`], which calls `release` once the work and both events are queued.
    pub(crate) fn time_released(
        &self,
        enqueue: impl FnOnce() -> Result<()>,
        release: impl FnOnce(),
    ) -> Result<Duration> {
        let Some(stream) = self.0.queue.enter()? else {
            let start = Instant::now();
            return enqueue().map(|()| start.elapsed());
        };
        let (start, end) = (
            Event::new(EventFlags::DEFAULT).checked()?,
            Event::new(EventFlags::DEFAULT).checked()?,
        );
        start.record(stream).checked()?;
        let queued = enqueue();
        self.0.queue.enter()?;
        queued?;
        end.record(stream).checked()?;
        release();
        end.synchronize().and_then(|()| end.elapsed(&start)).checked()
    }

    /// The driver's `CUstream`, or null on the simulator. It lives as long as the stream.
    pub fn as_raw(&self) -> *mut std::ffi::c_void {
        self.0.queue.stream.as_ref().map_or(std::ptr::null_mut(), |stream| stream.as_inner().cast())
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.queue.context
    }

    /// Orders this stream after other streams' conflicting uses of `allocation`.
    pub(crate) fn claim(&self, allocation: &Allocation, writes: bool) -> Result<()> {
        allocation.claim(&self.0.queue, writes)
    }
}

/// The driver's side of a stream. Allocations remember the queues that have used them.
pub(crate) struct Queue {
    /// `None` on the simulator, where all work is done before its call returns.
    stream: Option<cust::stream::Stream>,
    pub context: Arc<Context>,
}

impl Queue {
    fn new(context: Arc<Context>) -> Result<Self> {
        let create = || cust::stream::Stream::new(StreamFlags::DEFAULT, None).checked();
        Ok(Self { stream: context.enter()?.then(create).transpose()?, context })
    }

    /// Readies this thread for driver calls, and returns the stream if there is a GPU.
    pub fn enter(&self) -> Result<Option<&cust::stream::Stream>> {
        self.context.enter().map(|_| self.stream.as_ref())
    }

    pub fn synchronize(&self) -> Result<()> {
        self.enter()?.map_or(Ok(()), |stream| stream.synchronize().checked())
    }

    /// Makes later work here wait for all that `other` holds now.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        let (Some(stream), Some(other)) = (self.enter()?, &other.stream) else { return Ok(()) };
        let event = Event::new(EventFlags::DISABLE_TIMING).checked()?;
        event.record(other).checked()?;
        stream.wait_event(event, StreamWaitEventFlags::DEFAULT).checked()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // For cust's own drop, which follows.
        self.context.enter().ok();
    }
}
