//! Finds an array in a `.npy`, `.npz` or safetensors file.

use super::{Shape, element_count, storage::Storage};
use crate::dtype::Dtype;
use anyhow::{Context, Result, anyhow, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order};
use safetensors::{SafeTensorError, SafeTensors};
use std::{
    ffi::OsStr,
    io::{Cursor, ErrorKind, Read},
    os::unix::ffi::OsStrExt,
    path::Path,
};
use zip::ZipArchive;

/// How many of a file's names an error lists.
const NAMES_SHOWN: usize = 8;

pub struct Header {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    pub big_endian: bool,
}

/// Splits `FILE:NAME` at the colon that ends an existing file, since both may hold colons.
pub fn split_name(argument: &Path) -> (&Path, Option<&OsStr>) {
    let bytes = argument.as_os_str().as_bytes();
    let colons = (0..bytes.len()).rev().filter(|&at| bytes[at] == b':' && !argument.exists());
    colons
        .map(|at| (Path::new(OsStr::from_bytes(&bytes[..at])), OsStr::from_bytes(&bytes[at + 1..])))
        .find(|(file, _)| file.exists())
        .map_or((argument, None), |(file, name)| (file, Some(name)))
}

/// The array's description and exactly its data.
pub fn read(file: &Path, name: Option<&OsStr>) -> Result<(Header, Storage)> {
    let storage = Storage::open(file)?;
    match storage.bytes() {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
            ensure!(name.is_none(), "a .npy file holds one array with no name: leave out :NAME");
            npy(storage)
        }
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => npz(&storage, name),
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => safetensors(storage, name),
        [] => bail!("the file is empty"),
        _ => bail!("it is not a .npy, .npz or safetensors file"),
    }
}

fn npy(storage: Storage) -> Result<(Header, Storage)> {
    let mut rest = storage.bytes();
    let header = npy_header(&mut rest)?;
    let (start, len) = (storage.bytes().len() - rest.len(), header.data_bytes(rest.len())?);
    Ok((header, storage.narrow(start, len)))
}

fn npz(storage: &Storage, name: Option<&OsStr>) -> Result<(Header, Storage)> {
    let mut archive = ZipArchive::new(Cursor::new(storage.bytes()))
        .context("the .npz archive is truncated or damaged")?;
    let files = archive.file_names().collect::<Result<Vec<_>, _>>()?;
    let names = files.iter().filter_map(|file| file.strip_suffix(".npy").map(str::to_owned));
    let name = choose(names.collect(), name)?;
    let mut member = || {
        let mut member = archive.by_name(&format!("{name}.npy"))?;
        let header = npy_header(&mut member)?;
        // The vector grows with what is really there, whatever the sizes claim.
        let mut data = Vec::new();
        member.read_to_end(&mut data)?;
        let len = header.data_bytes(data.len())?;
        anyhow::Ok((header, Storage::from(data).narrow(0, len)))
    };
    member().with_context(|| format!("array {name:?}"))
}

fn safetensors(storage: Storage, name: Option<&OsStr>) -> Result<(Header, Storage)> {
    let file = SafeTensors::deserialize(storage.bytes()).map_err(|error| match error {
        SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => {
            anyhow!("the file is truncated or padded: its size is not what its header claims")
        }
        other => anyhow!("the safetensors header is not valid: {other}"),
    })?;
    let name = choose(file.names().into_iter().map(str::to_owned).collect(), name)?;
    let tensor = file.tensor(&name)?;
    let stored = tensor.dtype().to_string();
    let dtype =
        Dtype::ALL.into_iter().find(|dtype| dtype.to_string().eq_ignore_ascii_case(&stored));
    let dtype = dtype.with_context(|| format!("tensor {name:?} has unsupported type {stored}"))?;
    let shape = tensor.shape().to_vec();
    let header = Header { dtype, shape, fortran_order: false, big_endian: false };
    let start = tensor.data().as_ptr().addr() - storage.bytes().as_ptr().addr();
    let len = header.data_bytes(tensor.data().len())?;
    Ok((header, storage.narrow(start, len)))
}

/// The name that was asked for, or else the only one.
fn choose(mut names: Vec<String>, wanted: Option<&OsStr>) -> Result<String> {
    ensure!(!names.is_empty(), "it holds no arrays");
    let found = match wanted {
        Some(wanted) => names.iter().position(|name| OsStr::new(name) == wanted),
        None => (names.len() == 1).then_some(0),
    };
    if let Some(index) = found {
        return Ok(names.swap_remove(index));
    }
    names.sort();
    let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|name| format!("{name:?}")).collect();
    let mut list = shown.join(", ");
    if names.len() > NAMES_SHOWN {
        list += &format!(" and {} more", names.len() - NAMES_SHOWN);
    }
    match wanted {
        Some(wanted) => bail!("no array is named {wanted:?}; there are {list}"),
        None => bail!("it holds several arrays, so give one as FILE:NAME; there are {list}"),
    }
}

fn npy_header(reader: impl Read) -> Result<Header> {
    let header = NpyHeader::from_reader(reader).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => anyhow!("the file is truncated inside its header"),
        // A syntax error goes on with a drawing of its place.
        _ => anyhow!("the header is not valid: {}", error.to_string().lines().next().unwrap_or("")),
    })?;
    let DType::Plain(stored) = header.dtype() else {
        bail!("unsupported type: structured; save one field as an array of its own");
    };
    let letter = stored.type_char().to_str();
    let is_stored = |dtype: &Dtype| {
        letter.starts_with(dtype.kind()) && stored.num_bytes() == Some(dtype.bytes())
    };
    // f16 comes before bf16, which NumPy lacks.
    let dtype = Dtype::ALL.into_iter().find(is_stored).with_context(|| {
        let words = match letter {
            "O" => "object",
            "c" => "complex",
            "S" | "a" | "U" => "string",
            "m" | "M" => "date or time",
            "V" => "raw bytes (bf16 is read from safetensors)",
            _ => "extended precision",
        };
        format!("unsupported type '{stored}': {words}")
    })?;
    Ok(Header {
        dtype,
        shape: header.shape().iter().map(|&len| len.try_into()).collect::<Result<_, _>>()?,
        fortran_order: header.order() == Order::Fortran,
        big_endian: stored.endianness() == Endianness::Big,
    })
}

impl Header {
    /// The size of the data, if the file has that much.
    fn data_bytes(&self, available: usize) -> Result<usize> {
        let needed = element_count(&self.shape, self.dtype.bytes())? * self.dtype.bytes();
        let (shape, dtype) = (Shape(&self.shape), self.dtype);
        ensure!(
            needed <= available,
            "the file is truncated: shape {shape} of {dtype} needs {needed} bytes of data, and it \
             holds {available}"
        );
        Ok(needed)
    }
}
