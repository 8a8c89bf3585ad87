//! Choosing and opening a GPU or the simulator.

use crate::{
    Arch, Embedded, Error, Info, Module, Result, Stream, context::Context, gpu::Gpu,
    simulate::Simulator,
};
use std::{env, fmt::Display, ops::Deref, str::FromStr, sync::Arc};

/// Which device to open. It parses from `auto`, `cpu` or a GPU's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// The first GPU, or the simulator if there is no driver or no GPU. A GPU that fails is an error.
    #[default]
    Auto,
    /// The simulator.
    Cpu,
    /// The GPU with this number.
    Gpu(u32),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            number => number.parse().map(Self::Gpu).or(Err("expected auto, cpu or a GPU's number")),
        }
    }
}

/// How to open a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Which one.
    pub device: Choice,
    /// Use no PTX target newer than this. The simulator then models a GPU of that generation,
    /// tensor cores included.
    pub arch: Option<Arch>,
    /// What the simulator checks. A GPU ignores it.
    pub simulator: warpsmith_sim::Settings,
}

impl Options {
    /// The defaults, changed by `WARPSMITH_DEVICE` and `WARPSMITH_ARCH` where they are set.
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            device: variable("WARPSMITH_DEVICE")?.unwrap_or_default(),
            arch: variable("WARPSMITH_ARCH")?,
            ..Self::default()
        })
    }
}

fn variable<T: FromStr<Err: Display>>(variable: &'static str) -> Result<Option<T>> {
    let value = env::var_os(variable).unwrap_or_default().to_string_lossy().into_owned();
    let parsed = (!value.is_empty()).then(|| value.parse::<T>()).transpose();
    parsed.map_err(|reason| Error::Environment { variable, value, reason: reason.to_string() })
}

/// A GPU or the simulator. It dereferences to its default [`Stream`], which has the operations.
///
/// Clones refer to the same device. Buffers, modules and streams keep it alive.
#[derive(Clone)]
pub struct Device {
    stream: Stream,
}

impl Device {
    /// Opens the device of [`Options::from_env`]: the first GPU, or the simulator if there is none.
    pub fn new() -> Result<Self> {
        Self::open(Options::from_env()?)
    }

    /// Opens the simulator.
    pub fn cpu() -> Result<Self> {
        Self::open(Options { device: Choice::Cpu, ..Options::default() })
    }

    /// Opens the GPU with this number.
    pub fn gpu(number: u32) -> Result<Self> {
        Self::open(Options { device: Choice::Gpu(number), ..Options::default() })
    }

    /// Opens a device. When [`Choice::Auto`] falls to the simulator, it says so on stderr.
    pub fn open(options: Options) -> Result<Self> {
        let number = match options.device {
            Choice::Cpu => None,
            Choice::Gpu(number) => Some(number),
            Choice::Auto => match Gpu::count() {
                Err(reason @ (Error::NoDriver { .. } | Error::NoGpu)) => {
                    eprintln!("warpsmith: using the CPU simulator, because {reason}");
                    None
                }
                count => count.map(|_| Some(0))?,
            },
        };
        let (info, gpu) = match number {
            Some(number) => (Gpu::describe(number)?, Some(Gpu::open(number)?)),
            None => (Info::simulator(options.arch.unwrap_or(Arch::Sm90a)), None),
        };
        let context = Arc::new(Context {
            info,
            gpu,
            forced_arch: options.arch,
            simulator: Simulator::new(options.simulator),
        });
        Ok(Self { stream: Stream::first(context)? })
    }

    /// Makes embedded kernels ready to launch. Each is handed to the driver when it is first used.
    pub fn load<E: Embedded>(&self, _kernels: E) -> Result<Module<E>> {
        Module::new(self.stream.clone())
    }

    /// Another stream, whose work can overlap with that of the default one.
    pub fn new_stream(&self) -> Result<Stream> {
        self.stream.sibling()
    }
}

impl Deref for Device {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.stream
    }
}
