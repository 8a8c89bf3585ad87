//! The perceptron against `f64`, in shapes that take its epilogue through different kernels.

use mlp::Network;
use std::process::ExitCode;
use warpsmith::{Device, Result};
use warpsmith_testkit::{Suite, named};

fn matches_f64(device: &Device) -> Result<()> {
    let large = (!device.is_simulator()).then_some([1000, 64, 512, 900]);
    for sizes in [[1, 40, 300, 9], [90, 33, 70, 5], [12, 20, 2000, 16]].into_iter().chain(large) {
        let network = Network::random(sizes);
        let error = network.error(&network.run(device)?);
        assert!(error < 1e-5, "{sizes:?}: {error:e}");
    }
    Ok(())
}

fn main() -> ExitCode {
    Suite::default().everywhere(&named![matches_f64]).run()
}
