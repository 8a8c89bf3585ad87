//! The PTX that a build script embedded, and the compile-time check of kernels against it.

pub use crate::Arch;
use crate::Instance;

/// Declares a type for the kernels that `warpsmith_build::Builder::embed` compiled.
///
/// `embed_kernels!(Kernels)` goes with `device.load(Kernels)`. A second argument picks the crate
/// that was given that `Builder::name`.
#[macro_export]
macro_rules! embed_kernels {
    ($visibility:vis $type:ident) => {
        $crate::embed_kernels!($visibility $type, "kernels");
    };
    ($visibility:vis $type:ident, $name:literal) => {
        /// Kernels that the build script compiled to PTX.
        #[derive(Clone, Copy, Debug)]
        $visibility struct $type;

        const _: () = {
            use $crate::image::{Arch, Entry, Image};
            static IMAGE: Image = include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));

            // SAFETY: the builder made the image from the kernels' own source.
            unsafe impl $crate::Embedded for $type {
                const IMAGE: &'static Image = &IMAGE;
            }
        };
    };
}

/// A type declared by [`embed_kernels!`].
///
/// # Safety
/// Each entry's PTX does what the kernel of that name and layout does.
pub unsafe trait Embedded: 'static {
    #[doc(hidden)]
    const IMAGE: &'static Image;

    /// The PTX of each module, for every target that it was built for.
    fn ptx() -> impl Iterator<Item = (&'static str, Arch, &'static str)> {
        let image = Self::IMAGE;
        image.entries.iter().flat_map(|entry| {
            image.units[entry.unit].iter().map(|&(arch, ptx)| (entry.name, arch, ptx))
        })
    }
}

pub struct Image {
    pub archs: &'static [Arch],
    pub entries: &'static [Entry],
    pub units: &'static [&'static [(Arch, &'static str)]],
}

pub struct Entry {
    pub name: &'static str,
    pub parameters: &'static str,
    pub layout: u64,
    pub unit: usize,
}

impl Image {
    /// The index of `K`'s entry. Evaluated as a constant, so that a misfit fails the build.
    pub(crate) const fn index_of<K: Instance>(&self) -> usize {
        let mut index = 0;
        while index < self.entries.len() {
            let entry = &self.entries[index];
            if same(entry.name.as_bytes(), K::NAME.as_bytes()) {
                assert!(
                    entry.layout == K::LAYOUT.0,
                    "this kernel's parameters are laid out differently on the host and on the GPU, \
                     or the module holds another crate's kernel of the same name"
                );
                return index;
            }
            index += 1;
        }
        panic!("this kernel is not in the module that launches it")
    }
}

const fn same(mut left: &[u8], mut right: &[u8]) -> bool {
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}
