//! Five programs that are easy to get wrong in CUDA.

use crate::Kernels;
use gallery_kernels::stumbles::{self as kernels, Cubic};
use warpsmith::{Buffer, Device, Embedded, Grid, Instance, Result};

/// 1. Three buffers, three sizes and dynamic shared memory, all checked against the signature.
pub fn matmul(device: &Device, a: &[f32], b: &[f32], [m, n, k]: [usize; 3]) -> Result<Vec<f32>> {
    const SIDE: usize = 16;
    let (a, b, mut c) = (device.upload(a)?, device.upload(b)?, device.alloc(m * n)?);
    let grid = Grid::threads((n, m)).block((SIDE, SIDE)).shared::<f32>(2 * SIDE * SIDE);
    device.load(Kernels)?.launch(grid, kernels::matmul(&a, &b, c.rows_mut(n)?, m, n, k))?;
    device.download(&c)
}

/// 2. A number and a buffer as arguments, with no offsets to work out.
pub fn store_42(device: &Device) -> Result<i32> {
    let mut out = device.zeros(1)?;
    device.load(Kernels)?.launch(1, kernels::store(42, &mut out))?;
    Ok(device.download(&out)?[0])
}

/// 3. A struct that owns a device buffer, and frees it when it is dropped.
pub struct Digits {
    device: Device,
    buffer: Buffer<u32>,
}

impl Digits {
    /// Fills the buffer with 0 to 9. Kernels that the GPU cannot run give an error, never zeros.
    pub fn new(device: &Device, built: impl Embedded) -> Result<Self> {
        let mut buffer = device.zeros(10)?;
        device.load(built)?.launch(buffer.len(), kernels::count_up(&mut buffer))?;
        Ok(Self { device: device.clone(), buffer })
    }

    /// Copies the digits to the host.
    pub fn to_vec(&self) -> Result<Vec<u32>> {
        self.device.download(&self.buffer)
    }
}

/// 4. A vector's magnitude as a plain `f32`. `device.norm` does this too, and cannot overflow.
pub fn magnitude(device: &Device, vector: &[f32]) -> Result<f32> {
    let x = device.upload(vector)?;
    let square =
        device.load(Kernels)?.reduce(x.len(), |total| kernels::sum_of_squares(&x, total))?;
    Ok(square.sqrt())
}

/// 5. An `f64` kernel that takes its constants from a type.
pub fn evaluate<C: Cubic>(device: &Device, values: &[f64]) -> Result<Vec<f64>>
where
    kernels::evaluate<C>: Instance,
{
    let mut values = device.upload(values)?;
    device.load(Kernels)?.launch(values.len(), kernels::evaluate::<C>(&mut values))?;
    device.download(&values)
}
