//! Times the simulator on a 256-thread tree sum in shared memory. `speed.py` does so for Numba's.

use checker_kernels::ordinary::tree_sum;
use cpu_time::ProcessTime;
use warpsmith::{Choice, Device, Options, Result, sim::Settings};

warpsmith::embed_kernels!(Kernels);

const THREADS: usize = 1 << 20;

fn main() -> Result<()> {
    for (name, simulator) in [("plain", Settings::default()), ("checked", Settings::checked())] {
        let device =
            Device::open(Options { device: Choice::Cpu, simulator, ..Options::default() })?;
        let values: Vec<f32> = (0..THREADS).map(|index| (index % 1000) as f32).collect();
        let expected: Vec<f32> = values.chunks(256).map(|block| block.iter().sum()).collect();
        let (module, x) = (device.load(Kernels)?, device.upload(&values)?);
        let mut rates = Vec::new();
        for _ in 0..5 {
            let (mut sums, start) = (device.alloc(THREADS / 256)?, ProcessTime::now());
            module.launch(THREADS, tree_sum(&x, &mut sums))?;
            rates.push(THREADS as f64 / start.elapsed().as_secs_f64());
            assert_eq!(device.download(&sums)?, expected);
        }
        rates.sort_by(f64::total_cmp);
        println!(
            "{name}: {:.0} threads per CPU second ({:.0} to {:.0})",
            rates[2], rates[0], rates[4]
        );
    }
    Ok(())
}
