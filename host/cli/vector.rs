//! `warpsmith fill`, `dot` and `scan`.

use crate::{
    dtype::{Dtype, Scalar},
    input::Array,
    output::Output,
    progress,
};
use anyhow::{Result, ensure};
use clap::{Args, error::ErrorKind};
use std::{path::PathBuf, str::FromStr};
use warpsmith::{Device, Options};

/// Make the sequence start, start + step, start + 2 * step and so on.
#[derive(Args)]
pub struct Fill {
    /// The number of elements.
    #[arg(long, value_name = "N")]
    len: usize,
    /// Their type.
    #[arg(long, value_name = "T", default_value = "f32")]
    dtype: Dtype,
    /// The first element.
    #[arg(long, value_name = "S", default_value = "0", allow_hyphen_values = true)]
    start: String,
    /// The difference between neighbours. With 0, all elements are the same.
    #[arg(long, value_name = "D", default_value = "1", allow_hyphen_values = true)]
    step: String,
    /// Write a .npy file instead of printing the values.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Print the dot product of two arrays, each flattened in C order.
#[derive(Args)]
pub struct Dot {
    /// FILE or FILE:NAME.
    a: PathBuf,
    /// An array with as many elements.
    b: PathBuf,
}

/// Compute the running sums of an array, flattened in C order.
#[derive(Args)]
pub struct Scan {
    /// FILE or FILE:NAME.
    a: PathBuf,
    /// Leave each element out of its own sum, so that the first sum is 0.
    #[arg(long)]
    exclusive: bool,
    /// Write a .npy file instead of printing the values.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Fill {
    pub fn run(self, options: Options) -> Result<()> {
        with_type!(self.dtype, T => self.run_as::<T>(options))
    }

    fn run_as<T: Scalar<Step: FromStr>>(&self, options: Options) -> Result<()> {
        let parse = |option: &str, text: &str| {
            let expected = if self.dtype.is_float() { "a number" } else { "an integer" };
            let problem = format!("invalid value '{text}' for '{option}': expected {expected}\n");
            text.parse::<T::Step>().or(Err(clap::Error::raw(ErrorKind::ValueValidation, problem)))
        };
        let (start, step) = (parse("--start", &self.start)?, parse("--step", &self.step)?);
        let output = Output::open(self.output.as_deref())?;
        let device = Device::open(options)?;
        let mut values = device.alloc::<T>(self.len)?;
        progress::queued(&device, "filling", || device.fill(&mut values, start, step))?;
        output.buffer(&device, &[self.len], &values)
    }
}

impl Dot {
    pub fn run(self, options: Options) -> Result<()> {
        let (mut a, mut b) = (Array::open(&self.a)?, Array::open(&self.b)?);
        ensure!(
            a.len() == b.len(),
            "a dot product needs equal numbers of elements, but {a} and {b}"
        );
        // Two Fortran-order arrays of one shape pair up just as well as they are stored.
        if a.shape() == b.shape() && !a.is_in_order() && !b.is_in_order() {
            a.use_stored_order();
            b.use_stored_order();
        }
        let device = Device::open(options)?;
        with_type!(a.dtype.promote(b.dtype), T => {
            let (x, y) = (a.upload::<T>(&device)?, b.upload::<T>(&device)?);
            Output::Text.scalar(progress::during("multiplying", || device.dot(&x, &y))?)
        })
    }
}

impl Scan {
    pub fn run(self, options: Options) -> Result<()> {
        let a = Array::open(&self.a)?;
        let output = Output::open(self.output.as_deref())?;
        let device = Device::open(options)?;
        with_type!(a.dtype, T => {
            let (x, mut sums) = (a.upload::<T>(&device)?, device.alloc(a.len())?);
            progress::queued(&device, "scanning", || match self.exclusive {
                true => device.exclusive_scan(&x, &mut sums),
                false => device.scan(&x, &mut sums),
            })?;
            output.buffer(&device, &[a.len()], &sums)
        })
    }
}
