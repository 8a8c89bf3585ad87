use criterion::{Criterion, Throughput};
use warpsmith::{Device, Result};

warpsmith::embed_kernels!(Kernels);

fn main() -> Result<()> {
    let device = Device::new()?;
    let module = device.load(Kernels)?;
    let len = if device.is_simulator() { 1 << 14 } else { 1 << 26 };
    let (x, mut y) = (device.zeros(len)?, device.zeros(len)?);

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("saxpy");
    group.throughput(Throughput::Bytes(3 * 4 * len as u64));
    group.bench_function(len.to_string(), |bencher| {
        bencher.iter_custom(|launches| {
            let launch = |_| module.launch(len, kernels::saxpy(2.0, &x, &mut y));
            device.time(|| (0..launches).try_for_each(launch)).unwrap()
        });
    });
    group.finish();
    Ok(())
}
