//! Graphs: work that is recorded once, and then queued again and again with one call.

use super::Queue;
use crate::{
    Error, Result, Stream,
    allocation::Allocation,
    context::Context,
    driver::{Checked, scheduling, symbols::Handle},
};
use cust::context::CurrentContext;
use parking_lot::Mutex;
use std::{mem, ptr, sync::Arc};

/// Recorded work, from [`Stream::capture`]. It keeps its buffers' memory and its kernels alive.
pub struct Graph {
    /// The driver's form. The simulator runs the log's steps instead.
    executable: Option<Handle>,
    log: Log,
    context: Arc<Context>,
}

// SAFETY: steps hold addresses and plain arguments that any thread may use.
unsafe impl Send for Log {}
// SAFETY: the driver's graph may be used from any thread.
unsafe impl Send for Graph {}
// SAFETY: replays, the only use of a shared graph, exclude each other.
unsafe impl Sync for Graph {}

type Step<'a> = Box<dyn Fn(&Arc<Queue>) -> Result<()> + 'a>;

#[derive(Default)]
struct Log {
    /// They borrow from `uses`, and so are dropped first.
    steps: Vec<Step<'static>>,
    /// Each allocation, and whether any step writes it.
    uses: Vec<(Arc<Allocation>, bool)>,
}

/// Held while the driver captures, which a wait for the whole context on any thread would ruin.
static DRIVER_CAPTURE: Mutex<()> = Mutex::new(());

/// Waits for all work in the current context. Nothing else may call `cuCtxSynchronize`.
pub(crate) fn synchronize_context() -> Result<()> {
    let _no_capture = DRIVER_CAPTURE.lock();
    CurrentContext::synchronize().checked()
}

/// The state of a queue that records.
pub(crate) struct Recorder {
    /// Does what has to happen now, such as allocation.
    pub parent: Stream,
    /// `None` once the capture has ended.
    log: Mutex<Option<Log>>,
}

impl Recorder {
    pub fn refusal(action: &str) -> Error {
        Error::Unsupported(format!("a graph cannot {action}: do that outside `capture`"))
    }

    pub fn note_use(&self, allocation: Arc<Allocation>, writes: bool) -> Result<()> {
        self.with_log(|log| {
            match log.uses.iter_mut().find(|(known, _)| Arc::ptr_eq(known, &allocation)) {
                Some((_, is_written)) => *is_written |= writes,
                None => log.uses.push((allocation, writes)),
            }
        })
    }

    /// Adds a step, which queues its work when it is called.
    ///
    /// # Safety
    /// It borrows nothing but allocations whose use is noted, and any thread may run or drop it.
    pub unsafe fn note_step<'a>(
        &self,
        step: impl Fn(&Arc<Queue>) -> Result<()> + 'a,
    ) -> Result<()> {
        // SAFETY: the log keeps those allocations for as long as the step.
        let step = unsafe { mem::transmute::<Step<'a>, Step<'static>>(Box::new(step)) };
        self.with_log(|log| log.steps.push(step))
    }

    fn with_log<R>(&self, change: impl FnOnce(&mut Log) -> R) -> Result<R> {
        let ended = || Error::Unsupported("this stream recorded a graph, which is finished".into());
        self.log.lock().as_mut().map(change).ok_or_else(ended)
    }
}

impl Stream {
    /// Records the work that `enqueue` puts on the stream that it is given, and runs none of it.
    ///
    /// Kernels, asynchronous operations and copies between buffers can be recorded. Anything that
    /// waits for the device or reaches host memory is an error. Other libraries' work is not recorded.
    ///
    /// ```
    /// let device = warpsmith::Device::new()?;
    /// let (mut x, mut total) = (device.zeros::<f32>(4)?, device.zeros::<f32>(1)?);
    /// let graph = device.capture(|stream| stream.sum_into(&x, &mut total))?;
    /// device.fill_with(&mut x, 2.0)?;
    /// device.replay(&graph)?;
    /// assert_eq!(device.download(&total)?, [8.0]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    pub fn capture(&self, enqueue: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.0.queue.refuse_in_graph("capture another")?;
        let recorder = Recorder { parent: self.clone(), log: Mutex::new(Some(Log::default())) };
        let capture = Capture(self.on_queue(Queue::new(&self.0.queue.pool, Some(recorder))?));
        enqueue(&capture.0)?;
        capture.finish()
    }

    /// Queues `graph`'s work, on what its buffers hold by then.
    ///
    /// It is ordered with other streams' uses of those buffers, as a launch is.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let queue = &self.0.queue;
        queue.refuse_in_graph("replay another")?;
        self.context().check_same(&graph.context)?;
        // A graph writes buffers that it has not borrowed, so no other work may be half queued.
        let _alone = self.0.common.turn.write();
        graph.log.uses.iter().try_for_each(|(used, writes)| used.claim(queue, *writes))?;
        let Some(executable) = graph.executable else {
            return graph.log.steps.iter().try_for_each(|step| step(queue));
        };
        queue.enter()?;
        // SAFETY: the graph's memory and kernels are alive, and its uses are ordered.
        unsafe { scheduling::cuGraphLaunch(executable, queue.handle()) }.checked()
    }
}

/// A recording stream, whose capture ends at the latest when this is dropped.
struct Capture(Stream);

impl Capture {
    fn recorder(&self) -> &Recorder {
        self.0.0.queue.recorder.as_ref().expect("a capture's stream records")
    }

    fn finish(self) -> Result<Graph> {
        let context = self.0.context().clone();
        let _alone = self.0.0.common.turn.write();
        // The steps run outside the log's lock, because they note their uses again.
        let steps = self.recorder().with_log(|log| mem::take(&mut log.steps))?;
        let executable = context.enter()?.then(|| self.instantiate(&steps)).transpose()?;
        let uses = self.recorder().with_log(|log| mem::take(&mut log.uses))?;
        self.recorder().log.lock().take();
        Ok(Graph { executable, log: Log { steps, uses }, context })
    }

    /// Runs the steps while the driver captures. None of the user's code runs under that lock.
    fn instantiate(&self, steps: &[Step<'_>]) -> Result<Handle> {
        /// Lets this thread load kernels meanwhile, and leaves other threads free.
        const RELAXED: u32 = 2;
        let (queue, _capture) = (&self.0.0.queue, DRIVER_CAPTURE.lock());
        let (mut recorded, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the stream is the capture's own, and each call writes one handle. The executable
        // does not need the recorded form.
        unsafe {
            scheduling::cuStreamBeginCapture_v2(queue.handle(), RELAXED).checked()?;
            let queued = steps.iter().try_for_each(|step| step(queue));
            let ended = scheduling::cuStreamEndCapture(queue.handle(), &raw mut recorded).checked();
            let outcome = queued.and(ended).and_then(|()| {
                scheduling::cuGraphInstantiateWithFlags(&raw mut executable, recorded, 0).checked()
            });
            if !recorded.is_null() {
                scheduling::cuGraphDestroy(recorded);
            }
            outcome.map(|()| executable)
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.recorder().log.lock().take();
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Some(executable) = self.executable
            && self.context.enter().is_ok()
        {
            // SAFETY: not used again, and the driver lets a replay that is under way finish.
            unsafe { scheduling::cuGraphExecDestroy(executable) };
        }
    }
}
