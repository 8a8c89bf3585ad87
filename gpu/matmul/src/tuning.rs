//! The tile sizes that are built, and which element types get which.

use super::{ampere::Mma, hopper::Wgmma, portable::Fma};
pub use super::{
    combine::Combine,
    matvec::{ColumnSums, RowDots},
};

/// Output rows that are finished together, so that their part of A stays in L2.
pub(super) const GROUP_ROWS: u32 = 2048;

/// Threads in a block that splits `f32` into planes.
pub const SPLIT_THREADS: u32 = 512;
/// Threads in a block that repacks. With few, a small operand spreads over many multiprocessors.
pub const REPACK_THREADS: u32 = 128;
/// Threads of either kind on each multiprocessor.
pub const COPY_THREADS: u32 = 1024;

/// The FMA kernel for large problems. Steps of 8 spilled registers.
pub type Fma128x128 = Fma<128, 128, 16, 8, 2, 2>;
/// The FMA kernel for problems that would not fill the GPU with larger tiles.
pub type Fma64x64 = Fma<64, 64, 16, 8, 1, 4>;
/// The FMA kernel for small problems.
pub type Fma32x32 = Fma<32, 32, 32, 4, 1, 8>;
/// The FMA kernel for up to 32 rows.
pub type Fma32x128 = Fma<32, 128, 16, 8, 1, 4>;
/// The FMA kernel for up to 16 rows.
pub type Fma16x128 = Fma<16, 128, 16, 4, 1, 5>;
/// The FMA kernel for `f64`, which needs more registers.
pub type WideFma64x64 = Fma<64, 64, 16, 8, 1, 3>;

/// 16-bit `mma.sync`. It needs 96 KB, which consumer cards allow.
pub type Mma128x128 = Mma<2, 2, 64, 128, 3, 2>;
/// `mma.sync` for smaller 16-bit problems and large `f64` ones, where 128x64 was no faster.
pub type Mma64x64 = Mma<2, 2, 32, 32, 3, 3>;
/// `f64` for medium problems.
pub type Mma32x64 = Mma<1, 4, 16, 16, 4, 4>;
/// `f64` for small problems.
pub type Mma32x32 = Mma<2, 2, 16, 8, 4, 6>;
/// `f64` for a few rows.
pub type Mma16x64 = Mma<1, 4, 16, 8, 5, 4>;

/// 16-bit wgmma at full rate.
pub type Wgmma128x256 = Wgmma<2, 128, 1, 4, 2, 1>;
/// The same without a cluster, for an odd number of tile rows.
pub type Wgmma128x256Alone = Wgmma<2, 128, 1, 4, 1, 1>;
/// For sizes that wider tiles would leave with an empty last wave.
pub type Wgmma128x192 = Wgmma<2, 96, 1, 4, 1, 1>;
/// For medium problems.
pub type Wgmma128x128 = Wgmma<2, 64, 1, 6, 2, 1>;
/// The same without a cluster.
pub type Wgmma128x128Alone = Wgmma<2, 64, 1, 6, 1, 1>;
/// For small or narrow problems.
pub type Wgmma128x64 = Wgmma<2, 32, 1, 8, 1, 1>;
/// For the smallest problems, and for a few rows.
pub type Wgmma64x64 = Wgmma<1, 32, 1, 12, 1, 1>;
/// The same with two blocks on a multiprocessor, for many short tiles.
pub type Wgmma64x64Twice = Wgmma<1, 32, 1, 6, 1, 2>;
/// `f32` as three `bf16` planes.
pub type Split128x128 = Wgmma<2, 64, 3, 2, 2, 1>;

/// The same for small problems.
pub type Split64x64 = Wgmma<1, 32, 3, 4, 1, 1>;
/// `f32` as two `f16` planes.
pub type Fast128x128 = Wgmma<2, 64, 2, 3, 2, 1>;

#[doc(hidden)]
#[macro_export]
macro_rules! matmul_schemes {
    (f32, $($names:ident),*) => {
        $crate::matmul_family!($($names),*:
            Sm75 [Fma128x128, Fma64x64, Fma32x32, Fma32x128, Fma16x128, RowDots, ColumnSums, Combine]
            Sm90a [Split128x128,  Split64x64, Fast128x128]);
    };
    (f64, $($names:ident),*) => {
        $crate::matmul_family!($($names),*:
            Sm75 [WideFma64x64,  RowDots, ColumnSums, Combine]
            Sm90 [Mma64x64, Mma32x64, Mma32x32, Mma16x64]);
    };
    ($narrow:ident, $($names:ident),*) => {
        $crate::matmul_family!($($names),*:
            Sm75 [Fma64x64, RowDots, ColumnSums, Combine]
            Sm80 [Mma128x128, Mma64x64]
            Sm90a [
                Wgmma128x256, Wgmma128x256Alone, Wgmma128x192, Wgmma128x128, Wgmma128x128Alone,
                Wgmma128x64, Wgmma64x64, Wgmma64x64Twice
            ]);
    };
}
