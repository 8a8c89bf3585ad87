//! Progress on a terminal. Each display clears itself when it is dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;
use warpsmith::{Result, Stream};

/// A bar that counts the bytes of `len` elements.
pub fn elements<T>(message: String, len: usize) -> ProgressBar {
    let bar = ProgressBar::new(len as u64 * size_of::<T>() as u64);
    styled(bar, "{msg} {wide_bar} {bytes}/{total_bytes}", message)
}

/// Shows a spinner during work whose length is not known.
pub fn during<R>(message: &str, work: impl FnOnce() -> R) -> R {
    let spinner = styled(ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}", message.into());
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}

/// The same for work that `enqueue` only starts.
pub fn queued(stream: &Stream, message: &str, enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
    during(message, || enqueue().and_then(|()| stream.synchronize()))
}

fn styled(bar: ProgressBar, template: &str, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_message(message).with_finish(ProgressFinish::AndClear)
}
