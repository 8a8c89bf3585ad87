//! Runs the perceptron and compares it with `f64`.

fn main() -> warpsmith::Result<()> {
    let (device, network) = (warpsmith::Device::new()?, mlp::Network::random([256, 384, 768, 100]));
    let error = network.error(&network.run(&device)?);
    println!("on {}, the largest error against f64 is {error:.1e}", device.info().name);
    Ok(())
}
