//! What the built-in kernels cost.

use rayon::prelude::*;
use warpsmith::{BuiltIn, Embedded};
use warpsmith_build::Ptxas;

#[test]
fn every_variant_assembles_without_calls_spills_local_memory_or_warnings() {
    let (ptxas, builds) = (Ptxas::find().unwrap(), Vec::from_iter(BuiltIn::ptx()));
    assert!(builds.len() > 3);
    let faults = builds.par_iter().filter_map(|&(kernel, arch, ptx)| {
        let used = ptxas.assemble(ptx, kernel, arch).unwrap();
        let has_calls = ptx.contains(".func");
        let is_clean =
            used.local_bytes + used.spilled_bytes == 0 && used.warnings.is_empty() && !has_calls;
        (!is_clean).then(|| format!("{kernel} for {arch}: {used:?}, calls: {has_calls}"))
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
