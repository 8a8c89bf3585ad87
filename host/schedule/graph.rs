//! Graphs: work that is recorded once, and then queued again and again with one call.

use super::Queue;
use crate::{
    Error, Result, Stream,
    allocation::Allocation,
    context::Context,
    driver::{Checked, scheduling, symbols::Handle},
};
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

    /// Adds a step for the simulator to run. On a GPU it only keeps what it owns alive.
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

    fn with_log(&self, change: impl FnOnce(&mut Log)) -> Result<()> {
        let ended = || Error::Unsupported("this stream recorded a graph, which is finished".into());
        self.log.lock().as_mut().map(change).ok_or_else(ended)
    }
}

impl Stream {
    /// Records the work that `enqueue` puts on the stream that it is given, and runs none of it.
    ///
    /// Kernels, asynchronous operations and copies between buffers can be recorded. Anything that
    /// waits for the device or reaches host memory is an error.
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
        /// Lets this and other threads load kernels and allocate meanwhile.
        const RELAXED: u32 = 2;
        self.0.queue.refuse_in_graph("capture another")?;
        let recorder = Recorder { parent: self.clone(), log: Mutex::new(Some(Log::default())) };
        let capture = Capture(self.on_queue(Queue::new(&self.0.queue.pool, Some(recorder))?));
        if capture.0.context().enter()? {
            // SAFETY: the stream is new, and `Capture` ends the capture.
            unsafe { scheduling::cuStreamBeginCapture_v2(capture.0.as_raw(), RELAXED) }
                .checked()?;
        }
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
    fn finish(&self) -> Result<Graph> {
        let (stream, context) = (&self.0, self.0.context().clone());
        let _alone = stream.0.common.turn.write();
        let log = stream.0.queue.recorder.as_ref().and_then(|recorder| recorder.log.lock().take());
        let log = log.ok_or_else(|| Recorder::refusal("be finished twice"))?;
        if !context.enter()? {
            return Ok(Graph { executable: None, log, context });
        }
        let (mut recorded, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: each call writes one handle. The executable does not need the recorded form.
        unsafe {
            scheduling::cuStreamEndCapture(stream.as_raw(), &raw mut recorded).checked()?;
            let outcome =
                scheduling::cuGraphInstantiateWithFlags(&raw mut executable, recorded, 0).checked();
            scheduling::cuGraphDestroy(recorded);
            outcome?;
        }
        Ok(Graph { executable: Some(executable), log, context })
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.finish().ok();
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
