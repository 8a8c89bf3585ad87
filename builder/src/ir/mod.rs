//! Cuts rustc's LLVM module into one part per kernel, and rewrites each for the GPU.

mod extract;
mod function;
mod index;
mod lower;
mod marker;
pub mod panic;

use crate::{Arch, Entry, Error, Result};
use index::Index;
use rayon::prelude::*;

/// A self-contained LLVM module that only lacks its target.
pub struct Part {
    pub entries: Vec<Entry>,
    /// The names that must outlast optimisation, without their sigil.
    pub exports: Vec<String>,
    text: String,
}

impl Part {
    pub fn for_arch(&self, arch: Arch) -> String {
        let (text, arch) = (&self.text, arch as u32);
        format!(
            "{text}define internal i32 {}() alwaysinline {{\n  ret i32 {arch}\n}}\n",
            marker::ARCH
        )
    }
}

/// All kernels in one part.
pub fn whole(text: &str) -> Result<Part> {
    let index = Index::new(text)?;
    Ok(extract::extract(&index, &index.entry_points)?.part)
}

pub fn split(text: &str) -> Result<Vec<Part>> {
    let index = Index::new(text)?;
    let alone: Vec<_> = index
        .entry_points
        .par_iter()
        .map(|&name| extract::extract(&index, &[name]))
        .collect::<Result<_>>()?;
    // A mutable static must exist once, so the kernels that have any stay together.
    let (mut parts, mut stateful) = (Vec::new(), Vec::new());
    for (extracted, &name) in alone.into_iter().zip(&index.entry_points) {
        if extracted.has_mutable_static { stateful.push(name) } else { parts.push(extracted.part) }
    }
    if !stateful.is_empty() {
        parts.push(extract::extract(&index, &stateful)?.part);
    }
    Ok(parts)
}

/// The Rust path behind a symbol, which may have its sigil.
pub fn demangled(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol.trim_matches(['@', '"'])))
}

fn unexpected(expected: &'static str, line: &str) -> Error {
    Error::UnexpectedIr { expected, line: line.chars().take(400).collect() }
}
