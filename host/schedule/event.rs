//! Points in a stream's work.

use super::Queue;
use crate::{
    Result, Stream,
    context::Context,
    driver::{
        Checked,
        symbols::{self, Handle},
    },
};
use cust::event::{EventFlags, EventStatus};
use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

/// A point in a stream's work, from [`Stream::record`].
pub struct Event {
    mark: Mark,
    context: Arc<Context>,
}

enum Mark {
    Gpu(cust::event::Event),
    Simulated(Instant),
}

impl Stream {
    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        Event::new(&self.0.queue, EventFlags::DEFAULT)
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    ///
    /// Work that shares a buffer is ordered without this.
    pub fn wait(&self, event: &Event) -> Result<()> {
        event.hold_back(&self.0.queue)
    }

    /// How long the device takes for the work that `enqueue` puts on this stream.
    pub fn time(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        enqueue()?;
        self.record()?.since(&start)
    }
}

impl Event {
    /// A cheaper event that keeps no time.
    pub(crate) fn ordering(queue: &Queue) -> Result<Self> {
        Self::new(queue, EventFlags::DISABLE_TIMING)
    }

    fn new(queue: &Queue, flags: EventFlags) -> Result<Self> {
        queue.refuse_in_graph("record an event")?;
        let mark = match queue.enter()? {
            Some(stream) => {
                let event = cust::event::Event::new(flags).checked()?;
                event.record(stream).checked()?;
                Mark::Gpu(event)
            }
            None => Mark::Simulated(Instant::now()),
        };
        Ok(Self { mark, context: queue.context.clone() })
    }

    /// Whether the work before the event is done.
    pub fn is_done(&self) -> Result<bool> {
        self.enter()?.map_or(Ok(true), |event| Ok(event.query().checked()? == EventStatus::Ready))
    }

    /// Waits until the work before the event is done.
    pub fn synchronize(&self) -> Result<()> {
        self.enter()?.map_or(Ok(()), |event| event.synchronize().checked())
    }

    /// The time on the device from `earlier` to this event, or zero if that came later. It waits
    /// for both.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        self.context.check_same(&earlier.context)?;
        earlier.synchronize()?;
        self.synchronize()?;
        Ok(match (&self.mark, &earlier.mark) {
            (Mark::Gpu(end), Mark::Gpu(start)) => {
                let milliseconds = end.elapsed_time_f32(start).checked()?;
                Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3)
            }
            (Mark::Simulated(end), Mark::Simulated(start)) => end.duration_since(*start),
            _ => unreachable!("the events are of one device"),
        })
    }

    pub(crate) fn hold_back(&self, queue: &Queue) -> Result<()> {
        self.context.check_same(&queue.context)?;
        queue.refuse_in_graph("wait for an event")?;
        let Some(event) = self.enter()? else { return Ok(()) };
        // SAFETY: cust's event is its handle, which is live. cust's own call would consume it.
        unsafe {
            let handle = mem::transmute_copy::<_, Handle>(event);
            symbols::cuStreamWaitEvent(queue.handle(), handle, 0).checked()
        }
    }

    fn enter(&self) -> Result<Option<&cust::event::Event>> {
        self.context.enter()?;
        Ok(if let Mark::Gpu(event) = &self.mark { Some(event) } else { None })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // For cust's own drop, which follows.
        self.context.enter().ok();
    }
}
