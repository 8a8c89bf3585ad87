//! PTX that was made before, by any project of this user, filed under a hash of all that led to it.
//!
//! It spares each new project the built-in kernels. A cache that cannot be used only costs time.

use crate::Toolchain;
use std::{
    cmp::Reverse,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    path::PathBuf,
    time::SystemTime,
};

const MAX_BYTES: u64 = 512 << 20;

/// The place of one module's PTX.
pub struct Slot(PathBuf);

fn folder() -> PathBuf {
    Toolchain::cache_dir().join("ptx")
}

impl Slot {
    pub fn new(key: impl Hash) -> Self {
        let [high, low] = [0_u8, 1].map(|salt| {
            let mut hasher = DefaultHasher::new();
            (salt, &key).hash(&mut hasher);
            hasher.finish()
        });
        Self(folder().join(format!("{high:016x}{low:016x}.ptx")))
    }

    pub fn read(&self) -> Option<String> {
        let file = File::open(&self.0).ok()?;
        file.set_modified(SystemTime::now()).ok();
        io::read_to_string(file).ok().filter(|ptx| !ptx.is_empty())
    }

    /// Other builds see all of it or nothing.
    pub fn write(&self, ptx: &str) -> io::Result<()> {
        fs::create_dir_all(folder())?;
        let mut file = tempfile::NamedTempFile::new_in(folder())?;
        file.write_all(ptx.as_bytes())?;
        file.persist(&self.0).map(drop).map_err(Into::into)
    }
}

/// Deletes what was used longest ago, until the rest is within the limit.
pub fn trim() -> io::Result<()> {
    let files = fs::read_dir(folder())?.filter_map(|entry| {
        let (path, about) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
        Some((Reverse(about.modified().ok()?), about.len(), path))
    });
    let mut files: Vec<_> = files.collect();
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files {
        total += bytes;
        if total > MAX_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
