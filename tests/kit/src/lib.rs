//! Runs each test of a suite on the simulator and in each GPU variant.
//!
//! A trial is named `DEVICE::TEST`, as in `gpu_sm_80::dot`. One that needs a missing GPU is
//! reported as ignored.

use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;
use warpsmith::{Arch, Choice, Device, Error, Info, Options, Result, testing};

/// A test that runs on any device.
pub type Test = fn(&Device) -> Result<()>;

/// Pairs test functions with their names, for [`Suite`].
#[macro_export]
macro_rules! named {
    ($($test:path),* $(,)?) => {
        [$((stringify!($test), $test as $crate::Test)),*]
    };
}

/// A list of trials, which is the `main` of a test with `harness = false`.
#[derive(Default)]
pub struct Suite {
    trials: Vec<Trial>,
}

impl Suite {
    /// Adds tests for the simulator and each GPU variant.
    pub fn everywhere(self, tests: &[(&str, Test)]) -> Self {
        self.on_simulator(None, tests).on_gpus(&Arch::DEFAULT, tests)
    }

    /// Adds tests for the checking simulator, modelling a GPU of `arch` if one is given.
    pub fn on_simulator(self, arch: Option<Arch>, tests: &[(&str, Test)]) -> Self {
        let label = arch.map_or("cpu".to_owned(), |arch| format!("cpu_{arch}"));
        let options = testing::options().expect("the environment's options are not valid");
        self.add(&label, Options { device: Choice::Cpu, arch, ..options }, true, tests)
    }

    /// Adds tests for the first GPU, forced to each of `archs`.
    pub fn on_gpus(self, archs: &[Arch], tests: &[(&str, Test)]) -> Self {
        let gpu = match Info::gpus() {
            Err(Error::NoDriver { .. } | Error::NoGpu) => None,
            gpus => gpus.expect("the driver is there but fails").into_iter().next(),
        };
        archs.iter().fold(self, |suite, &arch| {
            let runs = gpu.as_ref().is_some_and(|gpu| gpu.best_arch(&[arch]).is_ok());
            let options =
                Options { device: Choice::Gpu(0), arch: Some(arch), ..Options::default() };
            suite.add(&format!("gpu_{arch}"), options, runs, tests)
        })
    }

    /// Adds tests that need no device.
    pub fn plain(mut self, tests: impl IntoIterator<Item = (&'static str, fn())>) -> Self {
        let trial = |(name, test): (&str, fn())| {
            Trial::test(name, move || {
                test();
                Ok(())
            })
        };
        self.trials.extend(tests.into_iter().map(trial));
        self
    }

    /// Adds tests that open their own devices.
    pub fn fallible<T>(mut self, tests: impl IntoIterator<Item = (String, T)>) -> Self
    where
        T: FnOnce() -> Result<()> + Send + 'static,
    {
        let trial = |(name, test): (String, T)| Trial::test(name, move || Ok(test()?));
        self.trials.extend(tests.into_iter().map(trial));
        self
    }

    /// Runs the trials that the command line selects.
    pub fn run(self) -> ExitCode {
        let arguments = Arguments::from_args();
        // Making a context takes longer than most tests, so they share one. A lone test holds its own.
        let _context = (!arguments.exact && !arguments.list).then(|| Device::gpu(0));
        libtest_mimic::run(&arguments, self.trials).exit_code()
    }

    fn add(mut self, label: &str, options: Options, runs: bool, tests: &[(&str, Test)]) -> Self {
        self.trials.extend(tests.iter().map(|&(name, test)| {
            let name = format!("{label}::{}", name.replace(' ', ""));
            let kind = if runs { "" } else { "skipped: no such GPU" };
            Trial::test(name, move || Ok(test(&Device::open(options)?)?))
                .with_kind(kind)
                .with_ignored_flag(!runs)
        }));
        self
    }
}
