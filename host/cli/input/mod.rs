//! Arrays in files, and their way onto a device.

mod formats;
mod storage;

use crate::{
    dtype::{Dtype, Scalar},
    progress,
};
use anyhow::{Context, Result};
use std::{fmt, path::Path};
use storage::Storage;
use warpsmith::{Buffer, Stream};

/// An array whose data is known to be all there.
pub struct Array {
    /// As the user gave it.
    pub name: String,
    pub dtype: Dtype,
    axes: Vec<Axis>,
    big_endian: bool,
    storage: Storage,
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    /// In elements.
    stride: usize,
}

/// Shows a shape as NumPy does.
pub struct Shape<'a>(pub &'a [usize]);

impl Array {
    /// Opens `FILE` or `FILE:NAME`.
    pub fn open(argument: &Path) -> Result<Self> {
        let (file, member) = formats::split_name(argument);
        let (header, storage) =
            formats::read(file, member).with_context(|| file.display().to_string())?;
        let mut axes: Vec<_> = header.shape.iter().map(|&len| Axis { len, stride: 0 }).collect();
        let mut stride = 1;
        let place = |axis: &mut Axis| (axis.stride, stride) = (stride, stride * axis.len);
        if header.fortran_order {
            axes.iter_mut().for_each(place);
        } else {
            axes.iter_mut().rev().for_each(place);
        }
        let name = argument.display().to_string();
        Ok(Self { name, dtype: header.dtype, axes, big_endian: header.big_endian, storage })
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// Whether the file holds the elements in the order in which they are uploaded.
    pub fn is_in_order(&self) -> bool {
        let mut long_axes = self.axes.iter().rev().filter(|axis| axis.len != 1);
        let mut expected = 1;
        long_axes.all(|axis| {
            let fits = axis.stride == expected;
            expected *= axis.len;
            fits
        })
    }

    /// Takes the axes in the file's order, for work to which the order is nothing.
    pub fn use_stored_order(&mut self) {
        self.axes.sort_by_key(|axis| std::cmp::Reverse(axis.stride));
    }

    /// Moves the axis at `from` to `to`, as `numpy.moveaxis` does.
    pub fn move_axis(&mut self, from: usize, to: usize) {
        let axis = self.axes.remove(from);
        self.axes.insert(to, axis);
    }

    /// Adds an axis along which the elements repeat.
    pub fn insert_axis(&mut self, at: usize, len: usize) {
        self.axes.insert(at, Axis { len, stride: 0 });
    }

    /// Repeats the elements along an axis of length 1.
    pub fn stretch_axis(&mut self, at: usize, len: usize) {
        if self.axes[at].len == 1 {
            self.axes[at] = Axis { len, stride: 0 };
        }
    }

    /// The elements on the device, in C order and as `T`, which holds them.
    pub fn upload<T: Scalar>(&self, stream: &Stream) -> Result<Buffer<T>> {
        let (len, in_order) = (self.len(), self.is_in_order());
        let mut buffer = stream.alloc(len).with_context(|| self.name.clone())?;
        let bar = progress::elements::<T>(format!("reading {}", self.name), len);
        let (bytes, width) = (self.storage.bytes(), self.dtype.bytes());
        let as_stored = in_order && self.dtype == T::DTYPE && !self.big_endian;
        stream.upload_chunks(&mut buffer, |offset, chunk| {
            bar.inc(chunk.len() as u64);
            if as_stored {
                return self.storage.read_at(offset, chunk).with_context(|| self.name.clone());
            }
            let (first, elements) = (offset / size_of::<T>(), bytemuck::cast_slice_mut(chunk));
            for (index, element) in (first..).zip(&mut *elements) {
                let at = if in_order { index } else { self.position(index) };
                *element = T::from_value(self.dtype.decode(&bytes[at * width..], self.big_endian));
            }
            if in_order {
                self.storage.release(first * width..(first + elements.len()) * width);
            }
            Ok(())
        })?;
        self.storage.release(0..bytes.len());
        Ok(buffer)
    }

    /// Where the file holds the element that is at `index` in C order.
    fn position(&self, mut index: usize) -> usize {
        self.axes.iter().rev().fold(0, |position, axis| {
            let along = index % axis.len;
            index /= axis.len;
            position + along * axis.stride
        })
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has shape {}", self.name, Shape(&self.shape()))
    }
}

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths: Vec<_> = self.0.iter().map(usize::to_string).collect();
        write!(f, "({}{})", lengths.join(", "), if lengths.len() == 1 { "," } else { "" })
    }
}

/// The number of elements of a shape. As in NumPy, the lengths other than 0 must be addressable.
pub fn element_count(shape: &[usize], element_bytes: usize) -> Result<usize> {
    let bytes = shape.iter().try_fold(element_bytes, |bytes, &len| bytes.checked_mul(len.max(1)));
    let fits = bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
    anyhow::ensure!(fits, "shape {} is too large for any memory", Shape(shape));
    Ok(shape.iter().product())
}
