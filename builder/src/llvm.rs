//! Optimises one part of the IR for one target and lowers it to PTX.

use crate::{
    Arch, Error, Result, Toolchain,
    cache::Slot,
    error::InFile,
    ir::{self, Part, panic},
    toolchain,
};
use std::{fs, path::Path, process::Command};

/// With LLVM's default threshold, small arrays in ordinary loops fall into local memory.
const UNROLL_THRESHOLD: &str = "-unroll-threshold=2000";
/// LLVM threads no jumps on a GPU, and would step a `for` loop's counter with a select, which hides
/// its trip count. This folds the iterator's `Option` first.
const COUNT_LOOPS: &str =
    "function(sroa,instcombine<no-verify-fixpoint>,simplifycfg<no-speculate-blocks>),";
/// Inlines the panic report, and leaves the optimised code around it as it is.
const JOIN_ARGUMENTS: [&str; 1] =
    ["-passes=internalize,always-inline,function(sroa,sccp),globaldce"];
/// There is no library for conversions between floats and 128-bit integers.
const LLC_ARGUMENTS: [&str; 3] = ["-O3", "-asm-verbose=false", "-expand-fp-convert-bits=64"];
const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;
/// Functions that the driver supplies when it loads PTX.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// The code that turns a part's IR into PTX, so that a change to it outdates the cache.
const RECIPE: [&str; 2] = [include_str!("llvm.rs"), include_str!("ir/panic.rs")];

/// The PTX of `part`, from the cache if the same IR was compiled before.
pub fn to_ptx(
    toolchain: &Toolchain,
    part: &Part,
    arch: Arch,
    count_loops: bool,
    folder: &Path,
) -> Result<String> {
    let first = if count_loops { COUNT_LOOPS } else { "" };
    let passes = format!("-passes=internalize,{first}default<O3>");
    let target = [format!("-mcpu={arch}"), format!("-mattr=+ptx{}", arch.ptx_version())];
    let ir = part.for_arch(arch);
    let slot = Slot::new((RECIPE, toolchain.release(), &passes, &target, &part.exports, &ir));
    if let Some(ptx) = slot.read() {
        return Ok(ptx);
    }
    let kernel = &part.entries[0].name;
    let [source, optimised] =
        ["ll", "optimised.ll"].map(|extension| folder.join(format!("{kernel}.{arch}.{extension}")));
    fs::write(&source, ir).in_file(&source)?;

    let run = |command: &mut Command| {
        let output = command.args(&target).output().in_file(command.get_program())?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        match (output.status.success(), log.contains("loop not unrolled")) {
            (true, false) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            (true, true) => Err(Error::NotUnrolled { kernel: kernel.clone(), log }),
            (false, _) => Err(Error::Llvm { kernel: kernel.clone(), arch, log }),
        }
    };
    let opt = |arguments: &[&str], input: &Path, also_kept: &[&str]| {
        let kept = part.exports.iter().map(String::as_str).chain(also_kept.iter().copied());
        let kept = kept.map(|name| format!("-internalize-public-api-list={name}"));
        let mut opt = toolchain::command(toolchain.llvm_tool("opt"));
        run(opt.args(arguments).args(kept).arg(input).args(["-S", "-o=-"]))
    };
    let save = |ir: String| fs::write(&optimised, ir).in_file(&optimised);
    let ir = opt(&[&passes, UNROLL_THRESHOLD], &source, &[&panic::REPORT[1..]])?;
    if panic::remains(&ir) {
        save(panic::join(&ir, &part.entries)?)?;
        save(opt(&JOIN_ARGUMENTS, &optimised, &[])?)?;
    } else {
        save(panic::remove_report(&ir))?;
    }
    let ptx = run(toolchain::command(toolchain.llvm_tool("llc"))
        .args(LLC_ARGUMENTS)
        .arg(&optimised)
        .arg("-o=-"))?;
    if let Some(symbol) = undefined_symbol(&ptx) {
        return Err(Error::Undefined { kernel: kernel.clone(), symbol: ir::demangled(symbol) });
    }
    // In a module of several kernels, only ptxas knows which arrays each one uses.
    let bytes = static_shared_bytes(&ptx);
    if part.entries.len() == 1 && bytes > MAX_STATIC_SHARED_BYTES {
        return Err(Error::TooMuchShared { kernel: kernel.clone(), bytes });
    }
    slot.write(&ptx).ok();
    // The IR is large, and stays only after a failure.
    [source, optimised].iter().try_for_each(|file| fs::remove_file(file).in_file(file))?;
    Ok(ptx)
}

/// A symbol that the PTX expects from elsewhere, which would otherwise fail only when loaded.
fn undefined_symbol(ptx: &str) -> Option<&str> {
    ptx.lines()
        .filter(|line| line.starts_with(".extern") && !line.contains(".shared"))
        .filter_map(|line| {
            line.trim_end_matches(['(', ')', ';']).rsplit([' ', ')']).next()?.split('[').next()
        })
        .find(|symbol| !DRIVER_FUNCTIONS.contains(symbol))
}

/// The sizes of declarations such as `.shared .align 16 .b8 tile[1024];`, added up.
fn static_shared_bytes(ptx: &str) -> u64 {
    let declarations = ptx.lines().filter(|line| line.trim_start().starts_with(".shared "));
    declarations
        .filter_map(|line| line.strip_suffix("];")?.rsplit('[').next()?.parse::<u64>().ok())
        .sum()
}
