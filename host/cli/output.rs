//! Where a result goes: to stdout as text, or to a `.npy` file that appears whole or not at all.

use crate::{
    dtype::{Dtype, Scalar},
    progress,
};
use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use npyz::{DType, WriteOptions, WriterBuilder};
use std::{
    fmt::Debug,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};
use warpsmith::{Buffer, Stream};

/// How much of a result is on the host at a time.
const CHUNK_BYTES: usize = 32 << 20;

/// An array in pieces, in C order.
type Chunks<'a, T> = &'a mut dyn Iterator<Item = Result<Vec<T>>>;

pub enum Output {
    Text,
    File(PathBuf, Target),
}

pub enum Target {
    Replaced(AtomicWriteFile),
    /// A pipe or a device, which renaming would destroy.
    Streamed(File),
}

impl Output {
    /// Opens the output, so that a bad path is found before the work is done.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Text) };
        let target = Target::open(path).with_context(|| cannot_write(path))?;
        Ok(Self::File(path.to_owned(), target))
    }

    pub fn scalar<T: Scalar>(self, value: T) -> Result<()> {
        self.write(&[], &mut [Ok(vec![value])].into_iter())
    }

    pub fn buffer<T: Scalar>(
        self,
        stream: &Stream,
        shape: &[usize],
        data: &Buffer<T>,
    ) -> Result<()> {
        self.mapped(stream, shape, data, |value| value)
    }

    /// Writes what `convert` makes of each element.
    pub fn mapped<T: Scalar, W: Scalar>(
        self,
        stream: &Stream,
        shape: &[usize],
        data: &Buffer<T>,
        convert: impl Fn(T) -> W,
    ) -> Result<()> {
        let step = CHUNK_BYTES / size_of::<T>();
        let download = |start| {
            let chunk = stream.download(data.slice(start..data.len().min(start + step)))?;
            Ok(chunk.into_iter().map(&convert).collect())
        };
        self.write(shape, &mut (0..data.len()).step_by(step).map(download))
    }

    fn write<T: Scalar>(self, shape: &[usize], chunks: Chunks<T>) -> Result<()> {
        match self {
            Self::Text => print(shape, chunks),
            Self::File(path, target) if T::DTYPE == Dtype::Bf16 => {
                eprintln!("warpsmith: .npy has no bf16, so the same values are written as f32");
                let widen = |chunk: Vec<T>| {
                    bytemuck::cast_slice::<T, half::bf16>(&chunk)
                        .iter()
                        .map(|x| x.to_f32())
                        .collect()
                };
                target.save::<f32>(&path, shape, &mut chunks.map(|chunk| chunk.map(widen)))
            }
            Self::File(path, target) => target.save(&path, shape, chunks),
        }
    }
}

/// One line for each row of a matrix, or for each element of a vector.
fn print<T: Debug>(shape: &[usize], chunks: Chunks<T>) -> Result<()> {
    let per_line = if let [_, .., columns] = *shape { columns } else { 1 };
    let mut separators = (1..=per_line).map(|at| if at < per_line { ' ' } else { '\n' }).cycle();
    let mut stdout = BufWriter::new(io::stdout().lock());
    for chunk in chunks {
        for (value, separator) in chunk?.iter().zip(&mut separators) {
            write!(stdout, "{value:?}{separator}").context("cannot write to stdout")?;
        }
    }
    stdout.flush().context("cannot write to stdout")
}

impl Target {
    fn open(path: &Path) -> Result<Self> {
        let is_archive = path.extension().is_some_and(|end| end == "npz" || end == "safetensors");
        ensure!(!is_archive, "results are .npy files");
        ensure!(!path.as_os_str().as_encoded_bytes().ends_with(b"/"), "it names a directory");
        let Ok(existing) = fs::metadata(path) else {
            return Ok(Self::Replaced(AtomicWriteFile::open(path)?));
        };
        if !existing.is_file() {
            return Ok(Self::Streamed(File::options().write(true).open(path)?));
        }
        ensure!(!existing.permissions().readonly(), "it is read-only");
        // A symbolic link stays, and the file that it names is replaced.
        Ok(Self::Replaced(AtomicWriteFile::open(path.canonicalize()?)?))
    }

    fn save<T: Scalar>(mut self, path: &Path, shape: &[usize], chunks: Chunks<T>) -> Result<()> {
        let file: &mut dyn Write = match &mut self {
            Self::Replaced(file) => file,
            Self::Streamed(file) => file,
        };
        let dtype = DType::Plain(format!("<{}{}", T::DTYPE.kind(), size_of::<T>()).parse()?);
        let lengths: Vec<_> = shape.iter().map(|&len| len as u64).collect();
        let options = WriteOptions::new_header_only().dtype(dtype).shape(&lengths);
        options.writer(&mut *file).write_header_only().with_context(|| cannot_write(path))?;
        let bar =
            progress::elements::<T>(format!("writing {}", path.display()), shape.iter().product());
        for chunk in chunks {
            let chunk = chunk?;
            file.write_all(bytemuck::cast_slice(&chunk)).with_context(|| cannot_write(path))?;
            bar.inc(size_of_val(&chunk[..]) as u64);
        }
        match self {
            Self::Replaced(file) => file.commit().with_context(|| cannot_write(path)),
            Self::Streamed(_) => Ok(()),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
