//! A scratch folder, files as NumPy and safetensors write them, and runs of the program.

use bytemuck::Pod;
use std::{
    env, fs,
    io::Write,
    path::PathBuf,
    process::{Command, Output},
};
use tempfile::TempDir;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

pub struct Folder(TempDir);

/// An array that the program wrote.
#[derive(Debug, PartialEq)]
pub struct Saved<T> {
    pub shape: Vec<u64>,
    pub values: Vec<T>,
}

/// A `.npy` file of a given format version, with `shape` as Python prints it.
pub fn npy_version(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    let size_bytes = if version == 1 { 2 } else { 4 };
    let width = (8 + size_bytes + text.len() + 1).next_multiple_of(64) - 8 - size_bytes - 1;
    let text = format!("{text:width$}\n");
    let size = &text.len().to_le_bytes()[..size_bytes];
    [b"\x93NUMPY", &[version, 0][..], size, text.as_bytes(), data].concat()
}

pub fn npy<T: Pod>(descr: &str, shape: &[usize], values: &[T]) -> Vec<u8> {
    npy_version(1, &format!("'{descr}'"), false, &tuple(shape), bytemuck::cast_slice(values))
}

/// `values` are in C order, and the file has them in Fortran order.
pub fn npy_fortran<T: Pod>(descr: &str, shape: &[usize], values: &[T]) -> Vec<u8> {
    let c_index = |mut stored: usize| {
        shape.iter().fold(0, |index, len| {
            let along = stored % len;
            stored /= len;
            index * len + along
        })
    };
    let stored: Vec<T> = (0..values.len()).map(|at| values[c_index(at)]).collect();
    npy_version(1, &format!("'{descr}'"), true, &tuple(shape), bytemuck::cast_slice(&stored))
}

fn tuple(shape: &[usize]) -> String {
    format!("({})", shape.iter().map(|len| format!("{len},")).collect::<String>())
}

pub fn npz(method: CompressionMethod, members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    // NumPy always asks for zip64.
    let options = SimpleFileOptions::default().compression_method(method).large_file(true);
    for (name, bytes) in members {
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A safetensors file of `(name, type, shape, data)`, whose header has no padding.
pub fn safetensors(tensors: &[(&str, &str, &[usize], &[u8])]) -> Vec<u8> {
    let (mut header, mut data) =
        (serde_json::json!({"__metadata__": {"format": "pt"}}), Vec::new());
    for (name, dtype, shape, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        header[name] = serde_json::json!({"dtype": dtype, "shape": shape, "data_offsets": offsets});
        data.extend_from_slice(bytes);
    }
    let header = header.to_string();
    [&header.len().to_le_bytes(), header.as_bytes(), &data].concat()
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program, on the simulator unless `WARPSMITH_DEVICE` is set.
    pub fn command(&self, words: &str) -> Command {
        // A bundle is run far from where it was built.
        let program = env::var_os("WARPSMITH_BINARY");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_warpsmith").into()));
        command.env("WARPSMITH_DEVICE", env::var_os("WARPSMITH_DEVICE").unwrap_or("cpu".into()));
        command.current_dir(&self.0).args(words.split_whitespace());
        command
    }

    pub fn run(&self, words: &str) -> Output {
        self.command(words).output().unwrap()
    }

    /// What a run that succeeds prints.
    #[track_caller]
    pub fn stdout(&self, words: &str) -> String {
        let run = self.run(words);
        assert!(run.status.success(), "{words}: {}", String::from_utf8_lossy(&run.stderr));
        String::from_utf8(run.stdout).unwrap()
    }

    /// The array that a run writes with `-o`.
    #[track_caller]
    pub fn saved<T: npyz::Deserialize>(&self, words: &str) -> Saved<T> {
        assert_eq!(self.stdout(&format!("{words} -o saved.npy")), "");
        self.read("saved.npy")
    }

    #[track_caller]
    pub fn read<T: npyz::Deserialize>(&self, name: &str) -> Saved<T> {
        let file = npyz::NpyFile::new(fs::File::open(self.path(name)).unwrap()).unwrap();
        assert_eq!(file.order(), npyz::Order::C);
        Saved { shape: file.shape().to_vec(), values: file.into_vec().unwrap() }
    }

    /// Asserts exit code 1, no result, and one line on stderr that has each of `parts`.
    #[track_caller]
    pub fn refuses(&self, words: &str, parts: &[&str]) {
        let run = self.run(words);
        let message = String::from_utf8(run.stderr).unwrap();
        assert_eq!(run.status.code(), Some(1), "{words}: {message}");
        assert_eq!((run.stdout.len(), message.lines().count()), (0, 1), "{words}: {message}");
        assert!(parts.iter().all(|part| message.contains(part)), "{words}: {message}");
    }
}
