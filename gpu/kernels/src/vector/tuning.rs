//! The sizes that the axis reductions and the scan are tuned to.

/// Threads in a block that reduces along an axis.
pub const AXIS_THREADS: u32 = 256;
/// Such blocks on each multiprocessor.
pub const AXIS_BLOCKS_PER_MULTIPROCESSOR: u32 = 4;
/// The most columns that one thread reduces at once.
pub const MAX_COLUMNS_PER_THREAD: usize = 4;
/// Rows that such a thread loads before it uses the first.
pub const ROWS_IN_FLIGHT: usize = 4;

/// Threads in a block that scans.
pub const SCAN_THREADS: u32 = 256;
/// Such blocks on each multiprocessor.
pub const SCAN_BLOCKS_PER_MULTIPROCESSOR: u32 = 4;
/// Packs of output that each thread of a scan holds.
pub const SCAN_PACKS: usize = 8;
