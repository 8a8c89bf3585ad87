use warpsmith::{Result, testing};

warpsmith::embed_kernels!(Kernels);

/// Runs on the simulator with its race checks on, and then on a GPU if there is one.
#[test]
fn saxpy_adds_a_multiple() -> Result<()> {
    testing::on_each_device(|device| {
        let values: Vec<f32> = (0..1000).map(|index| index as f32).collect();
        let (x, mut y) = (device.upload(&values)?, device.upload(&values)?);
        let module = device.load(Kernels)?;
        module.launch(y.len(), kernels::saxpy(2.0, &x, &mut y))?;

        let expected: Vec<f32> = values.iter().map(|value| 3.0 * value).collect();
        assert_eq!(device.download(&y)?, expected);
        Ok(())
    })
}
