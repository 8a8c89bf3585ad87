//! The calls that `warpsmith-std` leaves in the IR for the builder to act on.

use super::{panic, unexpected};
use crate::Result;

pub const ARCH: &str = "@__warpsmith_arch";
/// The markers that stay calls, to functions which the builder supplies.
pub const SUPPLIED: [&str; 4] = [ARCH, panic::MARKER, panic::FORMAT, panic::OBJECT_SIZE];
/// Followed by a kernel's name, the static that holds its parameter list as text.
pub const PARAMETERS: &str = "@warpsmith_parameters_";
pub const ENTRY: &str = "@__warpsmith_entry(";
/// Functions with this in their name are kept from rustc's inliner only, and LLVM's must inline them.
pub const INLINE_LATE: &str = "__warpsmith_";

pub enum Marker<'a> {
    /// This function is a kernel's entry point. `block` is zeros if the kernel leaves it open.
    Entry {
        block: [u64; 3],
        max_threads: u64,
        min_blocks: u64,
        cluster: u64,
        arch: u64,
        layout: u64,
    },
    /// The layout of the entry point's next parameter.
    Slot { size: u64, align: u64 },
    /// The loop around this call is to be unrolled `count` times, or fully for 0.
    Unroll { count: u64 },
    /// The value `result` is a shared array of its own.
    StaticShared { result: &'a str, size: u64, align: u64 },
    /// The value `result` is the dynamic shared memory.
    DynamicShared { result: &'a str },
}

impl<'a> Marker<'a> {
    pub fn parse(line: &'a str) -> Result<Option<Self>> {
        let Some((before, call)) = line.split_once(" @__warpsmith_") else { return Ok(None) };
        let malformed = || unexpected("a marker with literal arguments", line);
        let (name, arguments) = call.split_once('(').ok_or_else(malformed)?;
        let (arguments, _) = arguments.rsplit_once(')').ok_or_else(malformed)?;
        let numbers: Option<Vec<u64>> = (arguments.split_terminator(", "))
            .map(|argument| Some(argument.rsplit(' ').next()?.parse::<i64>().ok()? as u64))
            .collect();
        let result = before.trim_start().split(" = ").next().unwrap_or_default();
        Ok(Some(match (name, numbers.as_deref()) {
            ("arch" | "format" | "object_size" | "panic", _) => return Ok(None),
            ("entry", Some(&[x, y, z, max_threads, min_blocks, cluster, arch, layout])) => {
                Self::Entry { block: [x, y, z], max_threads, min_blocks, cluster, arch, layout }
            }
            ("slot", Some(&[size, align])) => Self::Slot { size, align },
            ("unroll", Some(&[count])) => Self::Unroll { count },
            ("static_shared", Some(&[size, align])) => Self::StaticShared { result, size, align },
            ("dynamic_shared", Some(&[])) => Self::DynamicShared { result },
            _ => return Err(malformed()),
        }))
    }
}
