//! CUB and Thrust: compiles `peers.cu` where nvcc exists, and keeps the result.

use crate::{Buffer, Stream};
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::{
    env,
    ffi::c_void,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::PathBuf,
    process::Command,
};

const SOURCE: &str = include_str!("peers.cu");
const SCRATCH_BYTES: usize = 64 << 20;

/// Mirrors `Arguments` in `peers.cu`.
#[repr(C)]
struct Arguments {
    inputs: [*const c_void; 2],
    out: *mut c_void,
    spare: *const u8,
    scratch: *const u8,
    scratch_bytes: usize,
    stream: *mut c_void,
    rows: i32,
    columns: i32,
}

/// The peers for one element type.
pub struct Cub {
    /// Never unloaded, because the CUDA runtime inside has exit handlers.
    library: &'static Library,
    scratch: Buffer<u8>,
    stream: Stream,
}

/// The library for `dtype`, from the cache or from nvcc. `None` if there is neither.
pub fn compile(dtype: &str, capability: u32) -> Result<Option<PathBuf>> {
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("neither XDG_CACHE_HOME nor HOME is set")?
        .join("warpsmith/peers");
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(SOURCE);
    let library = cache.join(format!("{dtype}-sm_{capability}-{hash:016x}.so"));
    if library.exists() {
        return Ok(Some(library));
    }
    let Ok(nvcc) = which::which("nvcc") else { return Ok(None) };
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let folder = tempfile::tempdir_in(&cache)?;
    fs::write(folder.path().join("peers.cu"), SOURCE)?;
    let output = Command::new(nvcc)
        .current_dir(&folder)
        .args(["-O3", "-std=c++17", "--shared", "-Xcompiler=-fPIC", "peers.cu", "-o", "peers.so"])
        .arg(format!("-gencode=arch=compute_{capability},code=sm_{capability}"))
        .arg(format!("-DELEMENT={dtype}"))
        .output()?;
    ensure!(output.status.success(), "nvcc failed:\n{}", String::from_utf8_lossy(&output.stderr));
    fs::rename(folder.path().join("peers.so"), &library)?;
    Ok(Some(library))
}

impl Cub {
    pub fn open(stream: &Stream, dtype: &str) -> Result<Option<Self>> {
        let Some(path) = compile(dtype, stream.info().capability)? else { return Ok(None) };
        // SAFETY: built from `peers.cu`, whose initialisers have no preconditions.
        let library = Box::leak(Box::new(unsafe { Library::new(&path) }?));
        Ok(Some(Self { library, scratch: stream.zeros(SCRATCH_BYTES)?, stream: stream.clone() }))
    }

    /// The peer of `op`, which takes two inputs, an output, and rows and columns.
    pub fn function(&self, op: &str) -> Result<Function<'_>> {
        // SAFETY: every `peer_` function has this signature.
        let entry = *unsafe { self.library.get(format!("peer_{op}").as_str()) }?;
        Ok(Function { entry, cub: self })
    }
}

pub struct Function<'cub> {
    entry: unsafe extern "C" fn(Arguments) -> i32,
    cub: &'cub Cub,
}

impl Function<'_> {
    /// # Safety
    /// The device memory is as large as the operation needs for `shape`, and outlives the work.
    pub unsafe fn queue(
        &self,
        inputs: [*const c_void; 2],
        out: *mut c_void,
        [rows, columns]: [usize; 2],
    ) -> Result<()> {
        const SPARE_BYTES: usize = 256;
        i32::try_from(rows * columns).context("the peers are built for 32-bit lengths")?;
        let scratch = self.cub.scratch.slice(SPARE_BYTES..);
        let arguments = Arguments {
            inputs,
            out,
            spare: self.cub.scratch.view().as_ptr(),
            scratch: scratch.as_ptr(),
            scratch_bytes: scratch.len(),
            stream: self.cub.stream.as_raw(),
            rows: rows as i32,
            columns: columns as i32,
        };
        // SAFETY: passed on to the caller.
        let code = unsafe { (self.entry)(arguments) };
        ensure!(code == 0, "CUB failed with CUDA runtime error {code}");
        Ok(())
    }
}
