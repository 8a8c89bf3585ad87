//! How a panic travels from a GPU thread to the host.
//!
//! The thread formats nothing, which would cost its kernel calls and a stack. It copies the
//! message's template and plain values into mapped host memory, and traps.

use crate::Dim3;

/// The values that a report holds: the message, and then its first arguments.
pub const VALUES: usize = 7;
/// The machine words that describe a panic: its location, its kinds, and two for each value.
pub const WORDS: usize = 2 + 2 * VALUES;
/// The name of the [`Link`] in each module that can panic.
pub const LINK_SYMBOL: &str = "warpsmith_panic_link";

/// What a value is, and how it prints. They are bytes because the GPU writes them.
pub mod kind {
    /// Of a type that only its own `fmt` could print.
    pub const OPAQUE: u8 = 0;
    /// An unsigned integer in decimal.
    pub const UNSIGNED: u8 = 1;
    /// A signed integer in decimal.
    pub const SIGNED: u8 = 2;
    /// An integer in `{:x}`.
    pub const LOWER_HEX: u8 = 3;
    /// An integer in `{:X}`.
    pub const UPPER_HEX: u8 = 4;
    /// An integer in `{:b}`.
    pub const BINARY: u8 = 5;
    /// An `f32`.
    pub const F32: u8 = 6;
    /// An `f64`.
    pub const F64: u8 = 7;
    /// A `bool`.
    pub const BOOL: u8 = 8;
    /// A `char`.
    pub const CHAR: u8 = 9;
    /// A `str`.
    pub const TEXT: u8 = 10;
    /// The template of a `core::fmt::Arguments`.
    pub const TEMPLATE: u8 = 11;
    /// A `dyn Debug`. The GPU looks behind it, so no report holds one.
    pub const DYNAMIC: u8 = 12;
    /// Added to a kind that prints with `{:?}`.
    pub const DEBUG: u8 = 0x80;
}

/// What the builder tells the panic handler of a `fmt` function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// One of [`kind`].
    pub kind: u8,
    /// The size of a number.
    pub bytes: u8,
    /// The thin references to follow before the value, at most [`Self::MAX_DEPTH`].
    pub depth: u8,
}

impl Format {
    /// The most references that the handler follows.
    pub const MAX_DEPTH: u8 = 3;

    /// As one word. Zero is an opaque value.
    pub const fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.kind, self.bytes, self.depth, 0])
    }

    /// The inverse of [`Self::to_bits`].
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Self {
        Self { kind: bits as u8, bytes: (bits >> 8) as u8, depth: (bits >> 16) as u8 }
    }
}

/// A module's global that leads to the host's [`Report`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Link {
    /// The report's address, or zero if the host made none.
    pub report: u64,
    /// The host's number for the module.
    pub unit: u32,
    /// Set by the first thread that panics.
    pub claimed: u32,
}

/// The start of a string.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Text {
    /// The length of the whole string.
    pub len: u64,
    /// As much of it as fits.
    pub bytes: [u8; Self::CAPACITY],
}

impl Text {
    /// The bytes that are kept.
    pub const CAPACITY: usize = 512;
}

/// The first panic of a launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Report {
    /// Set by the thread that writes the rest.
    pub claimed: u32,
    /// Set when the rest is written.
    pub complete: u32,
    /// [`Link::unit`].
    pub unit: u32,
    /// The kernel's position in its module, or `u32::MAX` in a function that kernels share.
    pub entry: u32,
    /// The thread's block.
    pub block: Dim3,
    /// The thread's position in it.
    pub thread: Dim3,
    /// The line of the panic.
    pub line: u32,
    /// Its column.
    pub column: u32,
    /// Its file.
    pub file: Text,
    /// One byte for each value, the lowest first.
    pub kinds: u64,
    /// The bits of each value that is a number.
    pub numbers: [u64; VALUES],
    /// Each value that is a string.
    pub texts: [Text; VALUES],
}
