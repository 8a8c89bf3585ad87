//! Chooses the grid of a reduction.

use super::Reduction;
use crate::{Embedded, Instance, Result, Stream};
use warpsmith_std::{
    fuse::{
        PACKS_IN_FLIGHT, REDUCE_BLOCKS_PER_MULTIPROCESSOR, REDUCE_THREADS, SECOND_WAVE_DIVISOR,
    },
    memory::PACK_BYTES,
};

/// One block reads this many tiles sooner than several blocks could meet.
const LONE_BLOCK_TILES: usize = 2;
/// The fewest tiles for each block of a second wave.
const SECOND_WAVE_TILES: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub threads: usize,
    pub blocks: u16,
    /// The blocks that divide most of the array.
    pub first_wave: u16,
}

impl Plan {
    pub fn new<E: Embedded, K: Instance>(
        stream: &Stream,
        reduction: &Reduction<'_, E>,
    ) -> Result<Self> {
        let default = REDUCE_THREADS.min(K::BOUNDS.max_threads).into();
        let threads = K::BOUNDS.block.map_or(default, |block| block.count()) as usize;
        let tiles = reduction.bytes.div_ceil(threads * PACKS_IN_FLIGHT * PACK_BYTES);
        let multiprocessors = stream.info().multiprocessors as usize;
        let full = multiprocessors * REDUCE_BLOCKS_PER_MULTIPROCESSOR as usize;
        let second_wave = (tiles / SECOND_WAVE_DIVISOR / SECOND_WAVE_TILES).min(2 * full);
        if second_wave > full / 2 {
            // If the first left any room, the second would run beside it and not after it.
            let resident =
                reduction.library.resident_blocks::<K>(&stream.0.queue, threads as u32)?;
            let first_wave = resident.map_or(full, |blocks| multiprocessors * blocks as usize);
            return Ok(Self::of(threads, first_wave, second_wave));
        }
        let blocks = match tiles {
            ..=LONE_BLOCK_TILES => 1,
            // A second tile costs a block less than twice as many states cost the host.
            _ if reduction.reads_one_array && tiles <= 2 * multiprocessors => {
                tiles.min(multiprocessors)
            }
            _ => tiles.min(full),
        };
        Ok(Self::of(threads, blocks, 0))
    }

    fn of(threads: usize, first_wave: usize, second_wave: usize) -> Self {
        let limit = usize::from(u16::MAX / 2);
        let (first_wave, second_wave) =
            (first_wave.clamp(1, limit) as u16, second_wave.min(limit) as u16);
        Self { threads, blocks: first_wave + second_wave, first_wave }
    }
}
