//! Mapped host memory that a kernel writes values to while the host polls.

use crate::{DeviceCopy, Pinned, Result, Stream};
use std::{
    slice,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};
use warpsmith_std::fuse::{REDUCE_THREADS, RawTotal};

/// How long to poll for a result before leaving the wait to the driver.
const POLL_TIME: Duration = Duration::from_micros(100);

/// Each word holds four bytes of a value, and the sequence number of the launch that wrote it.
pub(super) struct Mailbox {
    words: Pinned<u64>,
    sequence: u32,
}

impl Mailbox {
    /// One line for each block whose state the host can merge.
    pub const LINES: usize = REDUCE_THREADS as usize;

    /// One for the next launch on `stream`: the `spare` one, unless its numbers have run out.
    pub fn next(spare: Option<Self>, stream: &Stream) -> Result<Self> {
        if let Some(Self { words, sequence }) = spare.filter(|spare| spare.sequence < u32::MAX) {
            return Ok(Self { words, sequence: sequence + 1 });
        }
        let words = stream.pinned(Self::LINES * RawTotal::LINE_WORDS)?;
        // Only this stream will write it, and its drop waits for that.
        stream.claim(words.view().allocation, true)?;
        Ok(Self { words, sequence: 1 })
    }

    /// Where the launch writes, and the number that it writes with.
    pub fn address(&mut self) -> (*mut u64, u32) {
        (self.words.view_mut().as_mut_ptr(), self.sequence)
    }

    /// Waits for a result. `None` if the launch ended without writing it.
    pub fn receive<V: DeviceCopy>(&self, stream: &Stream) -> Result<Option<V>> {
        let words = self.words();
        wait(stream, || self.read(words))
    }

    /// Waits for a value in each of the first lines, one or more.
    /// `None` if the launch ended without them all.
    pub fn receive_lines<V: DeviceCopy>(
        &self,
        stream: &Stream,
        values: &mut [V],
    ) -> Result<Option<()>> {
        const { assert!(RawTotal::mailbox_words::<V>() <= RawTotal::LINE_WORDS) };
        let words = &self.words()[..values.len() * RawTotal::LINE_WORDS];
        let (lines, mut arrived) = (words.as_chunks::<{ RawTotal::LINE_WORDS }>().0, 0);
        wait(stream, || {
            self.piece(&lines.get(arrived)?[0])?;
            lines[arrived..].iter().for_each(prefetch);
            for (line, value) in lines.iter().zip(&mut *values).skip(arrived) {
                *value = self.read(line)?;
                arrived += 1;
            }
            Some(())
        })
    }

    fn words(&self) -> &[AtomicU64] {
        let words = self.words.view();
        // SAFETY: host memory that is aligned for `u64`, and that kernels write atomically.
        unsafe { slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
    }

    /// The value at the start of `words`, if all of it has arrived.
    fn read<V: DeviceCopy>(&self, words: &[AtomicU64]) -> Option<V> {
        let mut pieces = [0_u32; RawTotal::MAX_BYTES / 4];
        for (piece, word) in pieces.iter_mut().zip(&words[..RawTotal::mailbox_words::<V>()]) {
            *piece = self.piece(word)?;
        }
        // SAFETY: `V` fits in the pieces, and any bytes are a `V`.
        Some(unsafe { pieces.as_ptr().cast::<V>().read_unaligned() })
    }

    /// What the current launch wrote to `word`, if it has.
    #[inline]
    fn piece(&self, word: &AtomicU64) -> Option<u32> {
        let word = word.load(Relaxed);
        (word >> 32 == u64::from(self.sequence)).then_some(word as u32)
    }
}

/// Starts bringing `line` into the cache, so that lines which have arrived load side by side.
#[inline]
fn prefetch<T>(line: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a hint, which every x86-64 processor has.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(line).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = line;
}

/// Calls `look` until it finds something, or the stream's work has ended.
fn wait<R>(stream: &Stream, mut look: impl FnMut() -> Option<R>) -> Result<Option<R>> {
    let start = Instant::now();
    while !stream.is_simulator() && start.elapsed() < POLL_TIME {
        if let Some(found) = look() {
            return Ok(Some(found));
        }
    }
    stream.synchronize().map(|()| look())
}
