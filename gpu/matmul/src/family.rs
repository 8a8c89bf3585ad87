//! The set of kernels that serves one element type and one epilogue.

use super::{Epilogue, Input, Job};
use warpsmith_std::Instance;

/// The main loop that a kernel is built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Register-tiled FMAs, on any GPU.
    Fma,
    /// One row of A times a K-major B.
    RowDots,
    /// One row of A times a B that is not K-major.
    ColumnSums,
    /// `mma.sync` fed by `cp.async`.
    Mma,
    /// wgmma fed by TMA.
    Wgmma,
    /// No product: adds the partial sums of a split K.
    Combine,
}

/// What the host needs to know of a [`Scheme`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The main loop.
    pub unit: Unit,
    /// The rows that one block computes.
    pub rows: u32,
    /// The columns that one block computes.
    pub columns: u32,
    /// The length along k of one step.
    pub depth: u32,
    /// The 16-bit planes that each `f32` is split into, or 1.
    pub planes: u32,
    /// Steps that are held in shared memory.
    pub stages: u32,
    /// Blocks that share their columns of B.
    pub cluster: u32,
    /// Threads in a block.
    pub threads: u32,
    /// Blocks on a multiprocessor.
    pub blocks: u32,
    /// A block's dynamic shared memory.
    pub shared_bytes: u32,
}

impl Tiling {
    /// How many clusters' tiles cover a matrix, down and across.
    #[inline(always)]
    pub const fn tiles(&self, rows: u32, columns: u32) -> [u32; 2] {
        [rows.div_ceil(self.rows * self.cluster), columns.div_ceil(self.columns)]
    }
}

/// A way to multiply matrices of `T`.
pub trait Scheme<T: Input> {
    /// Its sizes.
    const TILING: Tiling;

    /// The body of its kernel.
    ///
    /// # Safety
    /// The job describes live matrices of `T` that suit the unit, and the launch follows the tiling.
    unsafe fn run(job: &Job, function: impl Epilogue<T::Sum>);
}

/// Is shown each kernel of a [`Family`].
pub trait Visitor {
    /// Kernel `K` has this tiling.
    fn visit<K: Instance>(&mut self, tiling: &'static Tiling);
}

/// The kernels that [`matmul_kernels!`](crate::matmul_kernels) declared.
///
/// # Safety
/// Each kernel takes a `&Job` and a `Function`, and runs the scheme of its tiling on `Input`s.
pub unsafe trait Family {
    /// The element type of A and B.
    type Input: Input;
    /// The epilogue.
    type Function: Epilogue<<Self::Input as Input>::Sum>;

    /// Shows `visitor` every kernel.
    fn for_each(visitor: &mut impl Visitor);
}

/// Builds the tuned matmul kernels for one element type with an [`Epilogue`] of your own.
///
/// `matmul_kernels!(pub Clamped: bf16, Clamp)` declares the type `Clamped`, which the host passes
/// to `Module::gemm` together with a `Clamp`. The element type is `f16`, `bf16`, `f32` or `f64`.
#[macro_export]
macro_rules! matmul_kernels {
    ($(#[$attribute:meta])* $visibility:vis $family:ident: $input:ident, $function:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $family;

        $crate::matmul_schemes!($input, $family, $input, $function);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! matmul_family {
    ($family:ident, $input:ident, $function:ident: $($arch:ident [$($scheme:ident),*])*) => {
        const _: () = {
            #[allow(unused_imports)]
            use ::warpsmith_std::{bf16, f16};
            use $crate::{Epilogue, Family, Input, Job, Scheme, Visitor, tuning::*};

            trait Built {
                type Kernel: ::warpsmith_std::Instance;
            }

            $($(const _: () = {
                #[::warpsmith_std::kernel(
                    arch = $arch,
                    block = S::TILING.threads,
                    min_blocks = S::TILING.blocks,
                    cluster = S::TILING.cluster,
                    shared_bytes = S::TILING.shared_bytes as usize,
                    instances(<$input, $scheme, $function>),
                )]
                #[allow(dead_code)]
                unsafe fn matmul<T: Input, S: Scheme<T>, F: Epilogue<T::Sum>>(job: &Job, function: F) {
                    // SAFETY: the host's planner meets the scheme's conditions.
                    unsafe { S::run(job, function) }
                }

                impl Built for $scheme {
                    type Kernel = matmul<$input, $scheme, $function>;
                }
            };)*)*

            // SAFETY: each kernel above runs the scheme whose tiling is given with it.
            unsafe impl Family for $family {
                type Input = $input;
                type Function = $function;

                #[inline]
                fn for_each(visitor: &mut impl Visitor) {
                    $($(visitor.visit::<<$scheme as Built>::Kernel>(&<$scheme as Scheme<$input>>::TILING);)*)*
                }
            }
        };
    };
}
