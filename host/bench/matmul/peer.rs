//! cuBLAS's side of a matmul case: `GemmEx` or cuBLASLt's heuristic choice, whichever is faster.
//!
//! Both are column-major, so they compute `C' = B' * A'`. The compute type forbids TF32.

use super::{Buffers, Shape};
use crate::{
    bench::{Blas, Clock, Rig, Sample, case::Step},
    bf16, f16,
};
use anyhow::Result;
use cudarc::{
    cublas::sys as blas,
    cublaslt::{result as lt, sys as lt_sys},
};
use std::ffi::c_void;

pub trait PeerType {
    const TYPES: (blas::cudaDataType, lt_sys::cudaDataType);
    /// The error allowed in a checked element, relative to its typical size.
    const TOLERANCE: f64;
}

macro_rules! peer_types {
    ($($type:ty: $name:ident, $tolerance:expr;)*) => {$(
        impl PeerType for $type {
            const TYPES: (blas::cudaDataType, lt_sys::cudaDataType) = (blas::cudaDataType::$name, lt_sys::cudaDataType::$name);
            const TOLERANCE: f64 = $tolerance;
        }
    )*};
}

peer_types! {
    f16: CUDA_R_16F, 2e-3;
    bf16: CUDA_R_16BF, 1e-2;
    f32: CUDA_R_32F, 2e-5;
    f64: CUDA_R_64F, 1e-13;
}

/// One matrix as cuBLAS sees it.
#[derive(Clone, Copy)]
struct Stored {
    start: *mut c_void,
    rows: usize,
    columns: usize,
    operation: blas::cublasOperation_t,
}

impl Stored {
    fn new<T>(start: *const T, [rows, columns]: [usize; 2], transposed: bool) -> Self {
        use blas::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        let (rows, columns, operation) =
            if transposed { (columns, rows, CUBLAS_OP_T) } else { (rows, columns, CUBLAS_OP_N) };
        Self { start: start.cast_mut().cast(), rows, columns, operation }
    }

    fn stride(&self) -> i64 {
        (self.rows * self.columns) as i64
    }
}

pub struct Peer<'rig> {
    rig: &'rig Rig,
    blas: &'rig Blas,
    shape: Shape,
    /// B', A' and C'.
    matrices: [Stored; 3],
    element: blas::cudaDataType,
    description: lt_sys::cublasLtMatmulDesc_t,
    layouts: Vec<lt_sys::cublasLtMatrixLayout_t>,
    /// `None` for `GemmEx`.
    algorithm: Option<lt_sys::cublasLtMatmulAlgo_t>,
}

impl<'rig> Peer<'rig> {
    /// The peer keeps the buffers' addresses, so it must not run after they are dropped.
    pub fn fastest<T: Sample + PeerType>(
        rig: &'rig Rig,
        blas: &'rig Blas,
        shape: Shape,
        buffers: &Buffers<T>,
    ) -> Result<Self> {
        use lt_sys::{cublasComputeType_t as Compute, cudaDataType as Data};
        let Shape { m, n, k, transposed, .. } = shape;
        let matrices = [
            Stored::new(buffers.b.buffer.view().as_ptr(), [n, k], transposed[1]),
            Stored::new(buffers.a.buffer.view().as_ptr(), [k, m], transposed[0]),
            Stored::new(buffers.peers.view().as_ptr(), [n, m], false),
        ];
        let description = match size_of::<T>() {
            8 => lt::create_matmul_desc(Compute::CUBLAS_COMPUTE_64F, Data::CUDA_R_64F)?,
            _ => lt::create_matmul_desc(Compute::CUBLAS_COMPUTE_32F, Data::CUDA_R_32F)?,
        };
        let mut peer = Self {
            rig,
            blas,
            shape,
            matrices,
            element: T::TYPES.0,
            description,
            layouts: Vec::new(),
            algorithm: None,
        };
        let heuristic = peer.ask_heuristic(T::TYPES.1)?;
        let plain_time = peer.time()?;
        peer.algorithm = Some(heuristic);
        if peer.time()? > plain_time {
            peer.algorithm = None;
        }
        Ok(peer)
    }

    fn time(&self) -> Result<std::time::Duration> {
        let mut step: Step<'_> = Box::new(|| self.run());
        let calls = if self.shape.m * self.shape.n * self.shape.k < 1 << 32 { 8 } else { 1 };
        self.rig.time(Clock::Host, &mut step, 1)?;
        self.rig.time(Clock::Device, &mut step, calls)
    }

    fn ask_heuristic(
        &mut self,
        element: lt_sys::cudaDataType,
    ) -> Result<lt_sys::cublasLtMatmulAlgo_t> {
        use lt_sys::{
            cublasLtMatmulDescAttributes_t::*, cublasLtMatmulPreferenceAttributes_t::*,
            cublasLtMatrixLayoutAttribute_t::*,
        };
        macro_rules! set {
            ($setter:ident($object:expr, $attribute:expr, $value:expr)) => {{
                let value = $value;
                lt::$setter($object, $attribute, (&raw const value).cast(), size_of_val(&value))?
            }};
        }
        // SAFETY: the objects are live, and each attribute gets a value of its documented type.
        unsafe {
            set!(set_matmul_desc_attribute(
                self.description,
                CUBLASLT_MATMUL_DESC_TRANSA,
                self.matrices[0].operation
            ));
            set!(set_matmul_desc_attribute(
                self.description,
                CUBLASLT_MATMUL_DESC_TRANSB,
                self.matrices[1].operation
            ));
            for stored in self.matrices {
                let layout = lt::create_matrix_layout(
                    element,
                    stored.rows as u64,
                    stored.columns as u64,
                    stored.rows as i64,
                )?;
                self.layouts.push(layout);
                set!(set_matrix_layout_attribute(
                    layout,
                    CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                    self.shape.count as i32
                ));
                set!(set_matrix_layout_attribute(
                    layout,
                    CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                    stored.stride()
                ));
            }
            let (preference, layouts) = (lt::create_matmul_pref()?, &self.layouts);
            set!(set_matmul_pref_attribute(
                preference,
                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                Blas::WORKSPACE_BYTES
            ));
            let choice = lt::get_matmul_algo_heuristic(
                self.blas.lt,
                self.description,
                layouts[0],
                layouts[1],
                layouts[2],
                layouts[2],
                preference,
            );
            lt::destroy_matmul_pref(preference)?;
            Ok(choice?.algo)
        }
    }

    pub fn run(&self) -> Result<()> {
        use blas::cublasComputeType_t::{CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F};
        let (singles, doubles) = ([1.0_f32, 0.0], [1.0_f64, 0.0]);
        let (compute, [alpha, beta]): (_, [*const c_void; 2]) = match self.element {
            blas::cudaDataType::CUDA_R_64F => {
                (CUBLAS_COMPUTE_64F, [0, 1].map(|index| (&raw const doubles[index]).cast()))
            }
            _ => (CUBLAS_COMPUTE_32F, [0, 1].map(|index| (&raw const singles[index]).cast())),
        };
        let ([b, a, c], Shape { count, m, n, k, .. }, element, layouts) =
            (self.matrices, self.shape, self.element, &self.layouts);
        let (handle, default) = (self.blas.handle, blas::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT);
        let [count, m, n, k, a_pitch, b_pitch] =
            [count, m, n, k, a.rows, b.rows].map(|size| size as i32);
        // SAFETY: the contest keeps the three buffers, which have these shapes, beside the peer.
        #[rustfmt::skip]
        unsafe {
            match &self.algorithm {
                Some(algorithm) => lt::matmul(
                    self.blas.lt, self.description, alpha, beta, b.start, layouts[0], a.start, layouts[1],
                    c.start, layouts[2], c.start, layouts[2], algorithm,
                    self.blas.workspace(), Blas::WORKSPACE_BYTES, self.rig.device.as_raw().cast(),
                )?,
                None if count == 1 => blas::cublasGemmEx(
                    handle, b.operation, a.operation, n, m, k, alpha, b.start, element, b_pitch,
                    a.start, element, a_pitch, beta, c.start, element, n, compute, default,
                ).result()?,
                None => blas::cublasGemmStridedBatchedEx(
                    handle, b.operation, a.operation, n, m, k, alpha, b.start, element, b_pitch, b.stride(),
                    a.start, element, a_pitch, a.stride(), beta, c.start, element, n, c.stride(),
                    count, compute, default,
                ).result()?,
            }
        };
        Ok(())
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        // SAFETY: created by this peer, and not used again.
        unsafe {
            self.layouts.iter().for_each(|&layout| _ = lt::destroy_matrix_layout(layout));
            lt::destroy_matmul_desc(self.description).ok();
        }
    }
}
