//! Streams: queues of work that runs in order.

pub(crate) use crate::schedule::Queue;
use crate::{
    Arch, Call, Embedded, Grid, Info, Instance, Module, Result,
    allocation::Allocation,
    context::Context,
    library::Library,
    ops::{BuiltIn, Workspace},
    schedule::{Pool, Stage},
    total::Scratch,
};
use parking_lot::{Mutex, RecursiveRwLock, RecursiveRwLockReadGuard};
use std::{
    ffi::c_void,
    sync::{Arc, atomic::Ordering::Release},
};

/// A queue of work on a device. Work is asynchronous, and a method waits only if it returns data.
///
/// Streams may be shared between threads. When a buffer moves from one stream to another, the
/// second waits for the first by itself. Clones refer to the same stream.
#[derive(Clone)]
pub struct Stream(pub(crate) Arc<State>);

pub(crate) struct State {
    pub queue: Arc<Queue>,
    pub scratch: Mutex<Vec<Scratch>>,
    pub workspace: Mutex<Workspace>,
    pub built_in: Arc<Library<BuiltIn>>,
    pub common: Arc<Common>,
}

impl Drop for State {
    fn drop(&mut self) {
        self.queue.is_closed.store(true, Release);
    }
}

/// What all streams of a device share.
#[derive(Default)]
pub(crate) struct Common {
    /// Held from claiming buffers to queueing the work on them: exclusively by a graph's replay.
    pub turn: RecursiveRwLock<()>,
    pub stages: Mutex<Vec<Stage>>,
}

impl Stream {
    pub(crate) fn first(context: Arc<Context>) -> Result<Self> {
        let built_in = Arc::new(Library::new(context.clone())?);
        let queue = Queue::new(&Arc::new(Pool::new(context)?), None)?;
        Ok(Self::with(queue, built_in, Arc::default()))
    }

    pub(crate) fn sibling(&self) -> Result<Self> {
        Ok(self.on_queue(Queue::new(&self.0.queue.pool, None)?))
    }

    /// A stream over another library's `CUstream`, which is never destroyed here.
    ///
    /// # Safety
    /// `raw` belongs to this context, and outlives the stream and every buffer that it has used.
    pub(crate) unsafe fn sibling_on(&self, raw: *mut c_void) -> Result<Self> {
        // SAFETY: passed on to the caller.
        Ok(self.on_queue(unsafe { Queue::foreign(&self.0.queue.pool, raw) }))
    }

    pub(crate) fn on_queue(&self, queue: Queue) -> Self {
        Self::with(queue, self.0.built_in.clone(), self.0.common.clone())
    }

    fn with(queue: Queue, built_in: Arc<Library<BuiltIn>>, common: Arc<Common>) -> Self {
        let (scratch, workspace) = Default::default();
        Self(Arc::new(State { queue: Arc::new(queue), scratch, workspace, built_in, common }))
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
    #[inline(always)]
    pub fn launch<E: Embedded, K: Instance>(
        &self,
        module: &Module<E>,
        grid: impl Into<Grid>,
        call: Call<'_, K>,
    ) -> Result<()> {
        self.submit(&module.library, grid.into(), call)
    }

    /// Waits until all queued work is done, and reports a kernel that failed.
    pub fn synchronize(&self) -> Result<()> {
        self.0.queue.synchronize()
    }

    /// The driver's `CUstream`, or null on the simulator. It lives as long as the stream.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.queue.handle()
    }

    /// Launches a kernel, or records the launch. Every launch goes through here.
    #[inline(always)]
    pub(crate) fn submit<E: Embedded, K: Instance>(
        &self,
        library: &Arc<Library<E>>,
        grid: Grid,
        call: Call<'_, K>,
    ) -> Result<()> {
        let queue = &self.0.queue;
        let Some(shape) = library.check(queue, &grid, &call)? else { return Ok(()) };
        let _turn = self.take_turn();
        let Some(recorder) = &queue.recorder else {
            // SAFETY: the shape was just checked.
            return unsafe { library.launch(queue, &shape, &call) };
        };
        for used in call.uses() {
            Allocation::of_use(used)?.claim(queue, used.writes)?;
        }
        let library = library.clone();
        // SAFETY: a call is plain data, and borrows only the allocations that were just noted. A
        // graph runs only on the device that recorded it.
        unsafe { recorder.note_step(move |queue| library.launch(queue, &shape, &call)) }
    }

    /// Keeps graphs from being replayed or finished until the guard is dropped.
    #[inline]
    pub(crate) fn take_turn(&self) -> RecursiveRwLockReadGuard<'_, ()> {
        self.0.common.turn.read()
    }

    /// The stream for work that must run now, even while this one records a graph.
    pub(crate) fn immediate(&self) -> &Self {
        self.0.queue.recorder.as_ref().map_or(self, |recorder| &recorder.parent)
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.queue.context
    }

    /// Orders this stream after other streams' conflicting uses of `allocation`, for work that is
    /// queued directly and so cannot be recorded.
    pub(crate) fn claim(&self, allocation: &Allocation, writes: bool) -> Result<()> {
        self.0.queue.refuse_in_graph("record another library's work")?;
        allocation.claim(&self.0.queue, writes)
    }
}
