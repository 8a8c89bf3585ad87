//! The sizes that the axis reductions and the scan are tuned to.

/// Threads in a block that reduces along an axis.
pub const AXIS_THREADS: u32 = 256;
/// Such blocks on each multiprocessor, when they reduce rows.
pub const ROW_BLOCKS: u32 = 4;
/// The same for columns.
pub const COLUMN_BLOCKS: u32 = 3;
/// The same for the indices of columns' extremes, which need more registers.
pub const COLUMN_INDEX_BLOCKS: u32 = 2;
/// Rounds of loads for each thread of a row. With fewer, starting and merging cost too much.
pub const ROW_STEPS: usize = 16;
/// The most columns that one thread reduces at once.
pub const MAX_COLUMNS_PER_THREAD: usize = 4;
/// Rows that such a thread loads before it uses the first.
pub const ROWS_IN_FLIGHT: usize = 4;
/// One block takes this many steps down a strip sooner than several blocks could meet.
pub const LONE_BLOCK_STEPS: usize = 4;

/// Threads in a block that scans.
pub const SCAN_THREADS: u32 = 256;
/// Such blocks on each multiprocessor, for sums of type `S`.
pub const fn scan_blocks_per_multiprocessor<S>() -> u32 {
    if size_of::<S>() == 4 { 4 } else { 3 }
}
/// Packs of 32-bit sums that each thread of a scan holds: as many as its registers allow.
pub const SCAN_NARROW_PACKS: usize = 8;
/// The same for 64-bit sums.
pub const SCAN_WIDE_PACKS: usize = 10;
/// How far ahead a scan prefetches its input, in bytes of output for each multiprocessor. Half as
/// far is as good. From twice as far on, the L2 cache drops it again.
pub const SCAN_PREFETCH_BYTES: usize = 32 << 10;
