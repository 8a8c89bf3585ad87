//! `warpsmith inspect`.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::path::PathBuf;
use warpsmith::{Arch, BuiltIn, Embedded, Options};
use warpsmith_build::{Builder, Compiled, Ptxas, Resources};

#[derive(clap::Args)]
pub struct Inspect {
    /// Only the kernel of this name, or else those whose names contain it.
    kernel: Option<String>,
    /// Compile the kernel crate in this folder, instead of showing the built-in kernels.
    #[arg(long = "crate", value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// Print the PTX instead of the table. Both are for `--arch`, or else for sm_90a.
    #[arg(long)]
    ptx: bool,
}

struct Kernel<'a> {
    name: &'a str,
    parameters: &'a str,
    ptx: &'a str,
}

impl Inspect {
    pub fn run(self, options: Options) -> Result<()> {
        let arch = options.arch.unwrap_or(Arch::Sm90a);
        let compile = |folder| Builder::new(folder).archs([arch]).compile_in_target();
        let compiled = self.folder.as_ref().map(compile).transpose()?;
        let mut kernels = compiled.as_ref().map_or_else(|| built_in(arch), of_crate);
        let built = Arch::DEFAULT.map(Arch::name).join(", ");
        ensure!(!kernels.is_empty(), "no kernel is built for {arch}: try one of {built}");
        if let Some(wanted) = &self.kernel {
            let is_exact = kernels.iter().any(|kernel| kernel.name == wanted);
            kernels.retain(|kernel| {
                if is_exact { kernel.name == wanted } else { kernel.name.contains(wanted) }
            });
            ensure!(!kernels.is_empty(), "no {arch} kernel has {wanted:?} in its name");
        }
        if self.ptx {
            kernels.iter().for_each(|kernel| print!("{}", kernel.ptx));
            return Ok(());
        }
        print_table(&kernels, arch)
    }
}

fn built_in(arch: Arch) -> Vec<Kernel<'static>> {
    let image = BuiltIn::IMAGE;
    let kernels = image.entries.iter().filter_map(|entry| {
        let (_, ptx) = image.units[entry.unit].iter().find(|(built, _)| *built == arch)?;
        Some(Kernel { name: entry.name, parameters: entry.parameters, ptx })
    });
    kernels.collect()
}

fn of_crate(compiled: &Compiled) -> Vec<Kernel<'_>> {
    let units = compiled.units.iter().filter_map(|unit| Some((unit, &unit.ptx.first()?.1)));
    let kernels = units.flat_map(|(unit, ptx)| {
        unit.entries.iter().map(|entry| Kernel {
            name: &entry.name,
            parameters: &entry.parameters,
            ptx,
        })
    });
    kernels.collect()
}

fn print_table(kernels: &[Kernel<'_>], arch: Arch) -> Result<()> {
    let ptxas =
        Ptxas::find().inspect_err(|error| eprintln!("The numbers need ptxas. {error}")).ok();
    let assemble = |kernel: &Kernel<'_>| {
        ptxas.as_ref().map(|ptxas| ptxas.assemble(kernel.ptx, kernel.name, arch)).transpose()
    };
    let resources: Vec<Option<Resources>> =
        kernels.par_iter().map(assemble).collect::<Result<_, _>>()?;
    let heading = format!("kernel ({arch})");
    let width = kernels.iter().map(|kernel| kernel.name.len()).fold(heading.len(), usize::max);
    println!("{heading:width$}  registers   shared B    local B  spilled B  parameters");
    for (kernel, resources) in kernels.iter().zip(&resources) {
        let numbers = resources.as_ref().map_or([const { None }; 4], |used| {
            [used.registers, used.shared_bytes, used.local_bytes, used.spilled_bytes].map(Some)
        });
        let cells = numbers.map(|number| {
            format!("{:>11}", number.map_or("-".into(), |number| number.to_string()))
        });
        println!("{:width$}{}  {}", kernel.name, cells.concat(), kernel.parameters);
        for warning in resources.iter().flat_map(|used| &used.warnings) {
            eprintln!("{}: {warning}", kernel.name);
        }
    }
    Ok(())
}
