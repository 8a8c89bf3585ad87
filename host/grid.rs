//! The shape of a launch, and its check against what kernel and device allow.

use crate::Dim3;
use warpsmith_abi::{Bounds, MAX_BLOCK_THREADS};

const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];
const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];

/// A size in one, two or three dimensions: `n`, `(x, y)` or `(x, y, z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent([usize; 3]);

impl From<usize> for Extent {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(usize, usize)> for Extent {
    fn from((x, y): (usize, usize)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(usize, usize, usize)> for Extent {
    fn from(sides: (usize, usize, usize)) -> Self {
        Self(sides.into())
    }
}

/// How many threads a launch has. A bare size converts to [`Grid::threads`].
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    size: Extent,
    counts_blocks: bool,
    block: Option<Extent>,
    shared_bytes: usize,
    pub(crate) overlaps: bool,
}

/// A launch shape that has passed the checks.
pub(crate) struct Shape {
    pub grid: Dim3,
    pub block: Dim3,
    pub shared_bytes: usize,
    pub overlaps: bool,
}

impl<E: Into<Extent>> From<E> for Grid {
    fn from(size: E) -> Self {
        Self::threads(size)
    }
}

impl Grid {
    /// Enough blocks to give each position of `size` a thread. An empty size launches nothing.
    pub fn threads(size: impl Into<Extent>) -> Self {
        Self {
            size: size.into(),
            counts_blocks: false,
            block: None,
            shared_bytes: 0,
            overlaps: false,
        }
    }

    /// Exactly these blocks.
    pub fn blocks(size: impl Into<Extent>) -> Self {
        Self { counts_blocks: true, ..Self::threads(size) }
    }

    /// The size of a block. The default is what the kernel declares, or else 256 threads.
    pub fn block(self, size: impl Into<Extent>) -> Self {
        Self { block: Some(size.into()), ..self }
    }

    /// Gives each block dynamic shared memory for `len` elements of `T`.
    pub fn shared<T>(self, len: usize) -> Self {
        Self { shared_bytes: len.saturating_mul(size_of::<T>()), ..self }
    }

    /// Lets the kernel start while the stream's previous one is ending, on Hopper and later.
    ///
    /// # Safety
    /// The kernel calls `hopper::wait_for_previous_kernel` before it touches global memory.
    pub unsafe fn overlapping(self) -> Self {
        Self { overlaps: true, ..self }
    }

    /// The shape to launch, `None` if it is empty, or the reason why no device would take it.
    #[inline(always)]
    pub(crate) fn resolve(
        &self,
        bounds: &Bounds,
        shared_limit: usize,
    ) -> Result<Option<Shape>, String> {
        let declared = bounds.block.map(|size| [size.x, size.y, size.z].map(|side| side as usize));
        let max_threads = bounds.max_threads.min(MAX_BLOCK_THREADS) as usize;
        let block = self
            .block
            .map(|size| size.0)
            .or(declared)
            .unwrap_or_else(|| self.default_block(max_threads));
        if let Some(declared) = declared.filter(|&declared| declared != block) {
            return Err(format!(
                "it declares a block of {declared:?}, but the launch has {block:?}"
            ));
        }
        if block.contains(&0)
            || exceeds(block, MAX_BLOCK)
            || block.iter().product::<usize>() > max_threads
        {
            return Err(format!(
                "a block of {block:?} is outside the limits of 1 to {max_threads} threads and {MAX_BLOCK:?}"
            ));
        }
        let mut grid = self.size.0;
        if !self.counts_blocks {
            grid = std::array::from_fn(|axis| grid[axis].div_ceil(block[axis]));
            grid[0] =
                grid[0].checked_next_multiple_of(bounds.cluster as usize).unwrap_or(usize::MAX);
        }
        if grid.contains(&0) {
            return Ok(None);
        }
        // The second test keeps `thread::global_rank` far from wrapping.
        if exceeds(grid, MAX_GRID) || grid.iter().product::<usize>() >> 50 != 0 {
            return Err(format!(
                "a grid of {grid:?} blocks exceeds the limits of {MAX_GRID:?} and 2^50 in all"
            ));
        }
        if !grid[0].is_multiple_of(bounds.cluster as usize) {
            return Err(format!(
                "{} blocks do not divide into clusters of {}",
                grid[0], bounds.cluster
            ));
        }
        let shared_bytes = self.shared_bytes.max(bounds.shared_bytes);
        if shared_bytes > shared_limit {
            return Err(format!(
                "{shared_bytes} bytes of dynamic shared memory exceed the limit of {shared_limit}"
            ));
        }
        let [grid, block] = [grid, block].map(|[x, y, z]| Dim3::new(x as u32, y as u32, z as u32));
        Ok(Some(Shape { grid, block, shared_bytes, overlaps: self.overlaps }))
    }

    #[inline]
    fn default_block(&self, max_threads: usize) -> [usize; 3] {
        let threads = max_threads.min(256);
        let width = threads.min(32);
        match self.size.0 {
            [_, y, z] if (y, z) != (1, 1) && !self.counts_blocks => {
                [width, threads / width.max(1), 1]
            }
            _ => [threads, 1, 1],
        }
    }
}

#[inline]
fn exceeds(size: [usize; 3], limit: [usize; 3]) -> bool {
    size.iter().zip(limit).any(|(&side, limit)| side > limit)
}
