//! Matrix multiplication: check the shapes, choose a plan, and launch it.

mod cost;
mod execute;
mod options;
mod plan;
mod problem;
mod workspace;

pub use options::{Gemm, Precision};
pub use plan::Plan;
pub use warpsmith_kernels::matmul::{Activation, Input as MatmulTypes};
pub(crate) use workspace::Workspace;

use crate::{DeviceCopy, Embedded, Matrix, MatrixMut, Module, Result, Stream, bf16, f16};
use execute::Executor;
use plan::Planner;
use problem::Problem;
use warpsmith_kernels::matmul::{self as kernels, Family, Identity, Input};

/// An element type of A and B: `f16`, `bf16`, `f32` or `f64`.
pub trait MatmulInput: Input {
    #[doc(hidden)]
    type BuiltIn: Family<Input = Self, Function = Identity>;
}

/// An element type of C when A and B hold `T`: `T` itself, or `f32` if `T` has 16 bits.
#[diagnostic::on_unimplemented(
    message = "a product of `{T}` matrices cannot be stored as `{Self}`"
)]
pub trait MatmulOutput<T>: DeviceCopy + sealed::Pair<T> {}

mod sealed {
    pub trait Pair<T> {}
}

macro_rules! types {
    ($($input:ty: $family:ident => $($output:ty),*;)*) => {$(
        impl MatmulInput for $input {
            type BuiltIn = kernels::$family;
        }
        $(
            impl MatmulOutput<$input> for $output {}
            impl sealed::Pair<$input> for $output {}
        )*
    )*};
}

types! {
    f16: F16 => f16, f32;
    bf16: Bf16 => bf16, f32;
    f32: F32 => f32;
    f64: F64 => f64;
}

impl Stream {
    /// Queues `C = A * B`. In a batch, an A or B of one matrix serves every product.
    ///
    /// ```
    /// let device = warpsmith::Device::new()?;
    /// let a = device.upload(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    /// let mut c = device.alloc::<f32>(4)?;
    /// device.matmul(a.matrix(2, 3)?, a.matrix(2, 3)?.transposed(), c.matrix_mut(2, 2)?)?;
    /// assert_eq!(device.download(&c)?, [14.0, 32.0, 32.0, 77.0]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    pub fn matmul<T: MatmulInput, O: MatmulOutput<T>>(
        &self,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        c: MatrixMut<'_, O>,
    ) -> Result<()> {
        self.gemm(a, b, c, Gemm::new())
    }

    /// Queues `C = activation(alpha * A * B + beta * C + bias)`, as `options` says.
    pub fn gemm<T: MatmulInput, O: MatmulOutput<T>>(
        &self,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        c: MatrixMut<'_, O>,
        options: Gemm<'_, T::Sum>,
    ) -> Result<()> {
        let problem = Problem::new(&a, &b, &c, &options)?;
        Executor::<_, T::BuiltIn>::new(self, &self.0.built_in, Identity, &a, &b, &c, &options)
            .run(&problem)
    }

    /// [`Self::gemm`], followed in the same kernel by an epilogue of your own.
    ///
    /// `kernels` is the type that `warpsmith_matmul::matmul_kernels!` declared in `module`'s crate.
    pub fn gemm_with<E: Embedded, F: Family, O: MatmulOutput<F::Input>>(
        &self,
        module: &Module<E>,
        (_kernels, function): (F, F::Function),
        a: Matrix<'_, F::Input>,
        b: Matrix<'_, F::Input>,
        c: MatrixMut<'_, O>,
        options: Gemm<'_, <F::Input as Input>::Sum>,
    ) -> Result<()> {
        let problem = Problem::new(&a, &b, &c, &options)?;
        Executor::<E, F>::new(self, &module.library, function, &a, &b, &c, &options).run(&problem)
    }

    /// The plan that [`Self::gemm`] would follow. It prints as one line.
    pub fn plan<T: MatmulInput, O: MatmulOutput<T>>(
        &self,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        c: &MatrixMut<'_, O>,
        options: Gemm<'_, T::Sum>,
    ) -> Result<Plan> {
        let (planner, mut problem) = (
            Planner::new::<T::BuiltIn>(self, self.arch(), &options),
            Problem::new(&a, &b, c, &options)?,
        );
        let mut panels = 1;
        loop {
            match planner.decide(&problem)? {
                plan::Decision::Run(plan) => return Ok(plan.in_panels(panels)),
                plan::Decision::Halve(halves) => (problem, panels) = (halves[0], 2 * panels),
            }
        }
    }

    /// Every plan that suits the problem, the likely fastest first. Time them with [`Gemm::plan`]
    /// to tune for one shape.
    pub fn plans<T: MatmulInput, O: MatmulOutput<T>>(
        &self,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        c: &MatrixMut<'_, O>,
        options: Gemm<'_, T::Sum>,
    ) -> Result<Vec<Plan>> {
        let mut plans = Vec::new();
        Planner::new::<T::BuiltIn>(self, self.arch(), &options)
            .for_each(&Problem::new(&a, &b, c, &options)?, |plan| plans.push(plan));
        plans.sort_by(|left, right| left.nanoseconds.total_cmp(&right.nanoseconds));
        Ok(plans)
    }
}
