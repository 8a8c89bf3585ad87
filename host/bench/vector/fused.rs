//! A user's fused kernel, beside the three cuBLAS calls that it replaces.

use super::{
    contest::{Inputs, Layout},
    reference::sum_of,
};
use crate::{
    Buffer,
    bench::{Case, Contest, Rig, Work},
    ops::BuiltIn,
};
use anyhow::Result;
use cudarc::cublas::sys;
use warpsmith_kernels::vector::reduce::squared_distance;

pub fn case(len: usize) -> Case {
    let work = Work::Bytes(2 * len * size_of::<f32>());
    Case::new("squared_distance", "f32", &[len], work, "cuBLAS", move |rig| contest(rig, len))
}

fn contest(rig: &Rig, len: usize) -> Result<Contest<'_>> {
    let module = rig.device.load(BuiltIn)?;
    let (mut difference, mut theirs) = (rig.poisoned::<f32>(len)?, rig.poisoned::<f32>(1)?);
    let count = i32::try_from(len)?;
    Ok(Contest::new(
        (Inputs::<f32>::new(rig, Layout::vector(len), 2)?, rig.poisoned::<f32>(1)?),
        move |(inputs, out)| {
            let (x, y) = (inputs.view(0), inputs.view(1));
            Ok(module.reduce_into(len, out, |total| squared_distance(x, y, total))?)
        },
        rig.blas().map(|blas| {
            move |(inputs, _): &mut (Inputs<f32>, Buffer<f32>)| {
                let (handle, [x, y]) =
                    (blas.handle, [0, 1].map(|which| inputs.view(which).as_ptr()));
                let [gap, out] =
                    [&mut difference, &mut theirs].map(|buffer| buffer.view_mut().as_mut_ptr());
                // SAFETY: the arrays have `count` elements, and the rig waits before dropping them.
                unsafe {
                    sys::cublasScopy_v2(handle, count, x, 1, gap, 1).result()?;
                    sys::cublasSaxpy_v2(handle, count, &-1.0, y, 1, gap, 1).result()?;
                    blas.with_device_scalars(|| {
                        Ok(sys::cublasSdot_v2(handle, count, gap, 1, gap, 1, out).result()?)
                    })
                }
            }
        }),
        move |(inputs, out)| {
            let expected = sum_of(len, |index| (inputs.at(0, index) - inputs.at(1, index)).powi(2));
            expected.check(rig.device.download(&*out)?[0], 2.0)
        },
    ))
}
