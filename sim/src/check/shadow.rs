//! The recent accesses to each part of an array.

use super::access::Access;
use smallvec::SmallVec;
use std::ops::Range;

const PAGE_BYTES: usize = 1024;
const LARGEST_CELL_BYTES: usize = 128;
/// Past this many records in a cell, those of other clusters make way. It bounds the memory that a
/// variable takes when the whole grid uses it.
const CROWDED: usize = 16;

/// The last plain write to some bytes, if any, and then the accesses since.
#[derive(Clone, Default)]
pub(crate) struct History(SmallVec<[Access; 1]>);

impl History {
    pub fn accesses(&self) -> &[Access] {
        &self.0
    }

    pub fn is_written(&self) -> bool {
        self.0.iter().any(|access| access.kind.writes)
    }

    /// Adds an access by one lane, which races with none of the others.
    #[inline]
    pub fn record(&mut self, new: Access) {
        if new.kind.writes && !new.kind.is_atomic() {
            self.0.clear();
            return self.0.push(new);
        }
        let (mut merged, mut emptied) = (false, false);
        for old in self.0.iter_mut().filter(|old| old.is_like(&new)) {
            if old.epoch == new.epoch && std::ptr::eq(old.at, new.at) {
                old.lanes |= new.lanes;
                merged = true;
            } else {
                old.lanes &= !new.lanes;
                emptied |= old.lanes == 0;
            }
        }
        if emptied {
            self.0.retain(|old| old.lanes != 0);
        }
        if merged {
            return;
        }
        if self.0.len() >= CROWDED {
            let is_spare = |old: &Access| old.cluster != new.cluster && old.kind == new.kind;
            // The first of them stays, so that two clusters are always on record.
            let mut spare = (0..self.0.len()).filter(|&index| is_spare(&self.0[index]));
            if let Some(index) = spare.nth(1) {
                self.0.remove(index);
            }
        }
        self.0.push(new);
    }
}

/// Cells of one size, which is as large as the accesses so far allow.
#[derive(Default)]
struct Page {
    cell_shift: u32,
    cells: Box<[History]>,
}

#[derive(Default)]
pub(crate) struct Shadow {
    pages: Vec<Page>,
}

impl Shadow {
    pub fn clear(&mut self) {
        self.pages.iter_mut().flat_map(|page| &mut page.cells).for_each(|cell| cell.0.clear());
    }

    /// Visits the cells that make up `offsets`, each with its own offsets.
    #[inline]
    pub fn try_for_each<E>(
        &mut self,
        offsets: Range<usize>,
        mut visit: impl FnMut(Range<usize>, &mut History) -> Result<(), E>,
    ) -> Result<(), E> {
        let pages = offsets.end.div_ceil(PAGE_BYTES);
        if self.pages.len() < pages {
            self.pages.resize_with(pages, Page::default);
        }
        let fitting_shift = (offsets.start | offsets.end | LARGEST_CELL_BYTES).trailing_zeros();
        let mut offset = offsets.start;
        while offset < offsets.end {
            let page = &mut self.pages[offset / PAGE_BYTES];
            if page.cells.is_empty() || page.cell_shift > fitting_shift {
                page.split(fitting_shift);
            }
            let end = offset + (1 << page.cell_shift);
            visit(offset..end, &mut page.cells[(offset % PAGE_BYTES) >> page.cell_shift])?;
            offset = end;
        }
        Ok(())
    }
}

impl Page {
    #[cold]
    fn split(&mut self, cell_shift: u32) {
        let old = |cell: usize| self.cells.get(cell << cell_shift >> self.cell_shift).cloned();
        let cells = (0..PAGE_BYTES >> cell_shift).map(|cell| old(cell).unwrap_or_default());
        *self = Self { cell_shift, cells: cells.collect() };
    }
}
