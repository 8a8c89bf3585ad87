use warpsmith::{Device, Result};

warpsmith::embed_kernels!(Kernels);

fn main() -> Result<()> {
    // The first GPU, or the simulator if there is none.
    let device = Device::new()?;
    let module = device.load(Kernels)?;

    let x = device.upload(&[1.0, 2.0, 3.0])?;
    let mut y = device.upload(&[10.0, 20.0, 30.0])?;
    module.launch(y.len(), kernels::saxpy(2.0, &x, &mut y))?;

    println!("{:?}", device.download(&y)?);
    Ok(())
}
