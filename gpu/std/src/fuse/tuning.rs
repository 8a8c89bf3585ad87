//! The sizes that the skeletons and their launches are tuned to.

/// Threads in a block that reduces.
pub const REDUCE_THREADS: u32 = 256;
/// Such blocks on each multiprocessor.
pub const REDUCE_BLOCKS_PER_MULTIPROCESSOR: u32 = 4;
/// Blocks with equal shares of a long array end up to 15 microseconds apart. So one element in this
/// many is left to a second wave, whose blocks start wherever one of the first ends.
pub const SECOND_WAVE_DIVISOR: usize = 16;
/// Threads in a block that stores.
pub const STORE_THREADS: u32 = 256;
/// Packs that a thread loads before it uses the first. With 1024 threads on a multiprocessor this
/// keeps 64 KB in flight.
pub const PACKS_IN_FLIGHT: usize = 4;
/// The same for single elements, when the arrays of a zip are aligned differently. 16-bit
/// elements get twice as many.
pub const ELEMENTS_IN_FLIGHT: usize = 8;
