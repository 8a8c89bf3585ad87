//! A kernel that runs a list of accesses and barriers, so that a test can make up programs.

use warpsmith_std::{memory, prelude::*, warp::Group};

/// The threads that run a script.
pub const THREADS: u32 = 96;
/// The bytes of shared memory that it may use.
pub const BYTES: u32 = 32;

/// The `action` of a read of `size` bytes at `place`.
pub const READ: u32 = 0;
/// Of a write.
pub const WRITE: u32 = 1;
/// Of a barrier among lanes of one warp.
pub const SYNC_LANES: u32 = 2;
/// Of a barrier among whole warps.
pub const SYNC_WARPS: u32 = 3;

/// What the threads from `first` on, `count` of them, do next.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Line {
    pub action: u32,
    pub first: u32,
    pub count: u32,
    pub place: u32,
    pub size: u32,
}

#[kernel(block = THREADS)]
pub unsafe fn run(script: &[Line]) {
    let bytes = shared![u8; BYTES as usize];
    if thread::rank() < BYTES / 16 {
        unsafe { memory::store(bytes.as_ptr().add(16 * thread::rank() as usize), [0; 16]) };
    }
    thread::sync_threads();
    for &Line { action, first, count, place, size } in script {
        let start = bytes.as_ptr().wrapping_add(place as usize);
        if !(first..first + count).contains(&thread::rank()) {
            continue;
        }
        unsafe {
            match (action, size) {
                (READ, 1) => _ = memory::load::<u8, 1>(start),
                (READ, 4) => _ = memory::load::<u8, 4>(start),
                (READ, _) => _ = memory::load::<u8, 16>(start),
                (WRITE, 1) => memory::store(start, [1; 1]),
                (WRITE, 4) => memory::store(start, [1; 4]),
                (WRITE, _) => memory::store(start, [1; 16]),
                (SYNC_LANES, _) => {
                    Group::from_mask(u32::MAX >> (32 - count) << (first % 32)).sync()
                }
                // Each range of warps has a barrier of its own.
                _ => thread::sync_group(first / 32 * 3 + count / 32, count),
            }
        }
    }
}
