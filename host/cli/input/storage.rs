//! A file's bytes: mapped, so that they need no memory of their own, or read.

use anyhow::{Result, ensure};
use memmap2::{Mmap, UncheckedAdvice};
use std::{fs::File, io::Read, ops::Range, os::unix::fs::FileExt, path::Path};

pub struct Storage {
    source: Source,
    part: Range<usize>,
}

enum Source {
    Mapped(Mmap, File),
    Read(Vec<u8>),
}

impl Storage {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a directory");
        if !metadata.is_file() {
            let mut piped = Vec::new();
            file.read_to_end(&mut piped)?;
            return Ok(piped.into());
        }
        // SAFETY: this program replaces files by renaming and never writes into one. That no
        // other does so meanwhile is the condition of every mapped read.
        let map = unsafe { Mmap::map(&file)? };
        Ok(Self { part: 0..map.len(), source: Source::Mapped(map, file) })
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.source {
            Source::Mapped(map, _) => &map[self.part.clone()],
            Source::Read(bytes) => &bytes[self.part.clone()],
        }
    }

    /// Copies the bytes from `offset` on. This is quicker than faulting a mapping's pages in.
    pub fn read_at(&self, offset: usize, target: &mut [u8]) -> Result<()> {
        let start = self.part.start + offset;
        match &self.source {
            Source::Mapped(_, file) => file.read_exact_at(target, start as u64)?,
            Source::Read(bytes) => target.copy_from_slice(&bytes[start..][..target.len()]),
        }
        Ok(())
    }

    /// Only `len` bytes from `start`, which the caller has found to be there.
    pub fn narrow(self, start: usize, len: usize) -> Self {
        let start = self.part.start + start;
        Self { part: start..start + len, ..self }
    }

    /// Lets go of the pages behind some bytes. Reading those again brings them back.
    pub fn release(&self, range: Range<usize>) {
        if let Source::Mapped(map, _) = &self.source {
            let start = self.part.start + range.start;
            // SAFETY: the mapping is shared and read-only, so its pages come back the same.
            unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, start, range.len()) }
                .ok();
        }
    }
}

impl From<Vec<u8>> for Storage {
    fn from(bytes: Vec<u8>) -> Self {
        Self { part: 0..bytes.len(), source: Source::Read(bytes) }
    }
}
