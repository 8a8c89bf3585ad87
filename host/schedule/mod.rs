//! Ordering and overlapping work: queues, events, graphs, the memory pool and pinned memory.

mod event;
mod graph;
mod pinned;
mod pool;
mod queue;
mod staging;

pub use event::Event;
pub use graph::Graph;
pub(crate) use graph::{Recorder, synchronize_context};
pub use pinned::Pinned;
pub(crate) use pool::Pool;
pub(crate) use queue::Queue;
pub(crate) use staging::Stage;
