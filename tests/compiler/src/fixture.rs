//! Small kernel crates, written and compiled while the tests run.

use std::{
    fs,
    path::{Path, PathBuf},
};
use warpsmith_build::{Arch, Builder, Compiled, Result};

const PRELUDE: &str = "#![no_std] #![allow(unused_imports)] use warpsmith_std::prelude::*;";

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The workspace's own, so that `core` and the tests' other dependencies are compiled once.
pub fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

pub struct Fixture {
    pub folder: PathBuf,
}

impl Fixture {
    /// A folder with only the checkout's lock file in it.
    pub fn empty(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiler tests").join(name);
        fs::remove_dir_all(&folder).ok();
        let fixture = Self { folder };
        fixture.write("Cargo.lock", &fs::read_to_string(checkout().join("Cargo.lock")).unwrap());
        fixture
    }

    /// A kernel crate. The lines of `source` keep their numbers.
    pub fn new(name: &str, source: &str) -> Self {
        let fixture = Self::empty(name);
        fixture.write_crate(".", name, source, "[workspace]");
        fixture
    }

    /// Adds a crate that depends on `warpsmith-std`, and on what `manifest_end` goes on to list.
    pub fn write_crate(&self, place: &str, name: &str, source: &str, manifest_end: &str) {
        let library = checkout().join("gpu/std");
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n\
             [dependencies]\nwarpsmith-std.path = {library:?}\n{manifest_end}\n"
        );
        self.write(&format!("{place}/Cargo.toml"), &manifest);
        self.write_source(place, source);
    }

    pub fn write_source(&self, place: &str, source: &str) {
        self.write(&format!("{place}/src/lib.rs"), &format!("{PRELUDE}{source}"));
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn builder(&self) -> Builder {
        Builder::new(&self.folder).archs([Arch::Sm75]).line_info(false)
    }
}

pub fn compile(builder: &Builder) -> Result<Compiled> {
    builder.compile(&target_dir().join("warpsmith"))
}

/// Each build of one kernel.
pub fn builds<'a>(compiled: &'a Compiled, kernel: &str) -> &'a [(Arch, String)] {
    let unit =
        compiled.units.iter().find(|unit| unit.entries.iter().any(|entry| entry.name == kernel));
    &unit.unwrap().ptx
}
