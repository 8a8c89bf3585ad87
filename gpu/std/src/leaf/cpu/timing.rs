//! Waiting.

#[track_caller]
pub fn sleep(_nanoseconds: u32) {
    warpsmith_sim::thread::yield_now();
}
