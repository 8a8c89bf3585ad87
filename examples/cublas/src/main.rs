//! Warpsmith fills two vectors, cuBLAS adds one to the other, and Warpsmith sums the result.
//! All of it runs on one stream, with no copy and no wait in between.

use anyhow::{Result, ensure};
use cudarc::cublas::{result, sys};
use warpsmith::Device;

const LEN: usize = 1 << 20;

fn main() -> Result<()> {
    let device = Device::gpu(0)?;
    // SAFETY: this only opens the library, whose initialisers have no preconditions.
    ensure!(unsafe { sys::is_culib_present() }, "cuBLAS is not on the library path");

    let (mut x, mut y) = (device.alloc::<f64>(LEN)?, device.alloc::<f64>(LEN)?);
    device.fill(&mut x, 0.0, 1.0)?;
    device.fill(&mut y, 1.0, 0.0)?;

    device.make_current()?;
    let cublas = result::create_handle()?;
    // SAFETY: the handle is live, both buffers have `LEN` elements, and they are lent on the
    // stream that cuBLAS uses.
    unsafe {
        result::set_stream(cublas, device.as_raw().cast())?;
        let (x, y) = (device.lend(&x)?, device.lend_mut(&mut y)?);
        sys::cublasDaxpy_v2(cublas, LEN as i32, &2.0, x, 1, y, 1).result()?;
    }
    let sum = device.sum(&y)?;
    // SAFETY: the handle is not used again.
    unsafe { result::destroy_handle(cublas)? };

    ensure!(sum == (LEN * LEN) as f64, "the sum is {sum}, not the square of {LEN}");
    println!("the first {LEN} odd numbers add up to {sum}");
    Ok(())
}
