//! Replaces what LLVM's GPU back end lacks, gets wrong, or would do in software.

use super::{demangled, unexpected};
use crate::{Error, Result};

/// A fence that keeps every ordering of `core`'s atomics.
const FENCE: &str = r#"  call void asm sideeffect "fence.sc.sys;", "~{memory}"() convergent"#;
/// The section in which `#[address_space(shared)]` puts a static.
const SHARED_SECTION: &str = r#", section "warpsmith.shared""#;

/// The function of `warpsmith-std` that stands in for this one.
pub fn stand_in(name: &str) -> Option<&'static str> {
    match name {
        "@memcmp" | "@bcmp" => Some("@warpsmith_rt_memcmp"),
        "@llvm.fptoui.sat.i128.f32" => Some("@warpsmith_rt_f32_to_u128"),
        "@llvm.fptosi.sat.i128.f32" => Some("@warpsmith_rt_f32_to_i128"),
        "@llvm.fptoui.sat.i128.f64" => Some("@warpsmith_rt_f64_to_u128"),
        "@llvm.fptosi.sat.i128.f64" => Some("@warpsmith_rt_f64_to_i128"),
        _ if name.ends_with("4core9panicking18panic_bounds_check") => {
            Some("@warpsmith_rt_panic_bounds_check")
        }
        _ => None,
    }
}

pub fn is_from_libm(name: &str) -> bool {
    name.contains("4libm4math")
}

/// A definition that uses the hardware's instruction, for those of `libm`'s functions that have one.
pub fn libm_definition(name: &str, header: &str) -> Option<String> {
    let path = is_from_libm(name).then(|| demangled(name))?;
    let path = path.strip_prefix("libm::math::")?;
    let function = path.split("::<").next()?.rsplit("::").next()?;
    let (intrinsic, operands) = match function.strip_suffix('f').unwrap_or(function) {
        "fma" => ("fma", 3),
        "rint" => ("roundeven", 1),
        same @ ("sqrt" | "floor" | "ceil" | "trunc" | "round" | "roundeven") => (same, 1),
        _ => return None,
    };
    let (float, suffix) = [("float", "f32"), ("double", "f64")]
        .into_iter()
        .find(|(float, _)| header.contains(&format!(" {float} {name}(")))?;
    let operands: Vec<_> = (0..operands).map(|index| format!("{float} %x{index}")).collect();
    let operands = operands.join(", ");
    Some(format!(
        "define internal {float} {name}({operands}) alwaysinline {{\n  \
         %result = call {float} @llvm.{intrinsic}.{suffix}({operands})\n  ret {float} %result\n}}"
    ))
}

/// What to put in place of this instruction, if it needs replacing.
pub fn instruction(line: &str) -> Option<String> {
    let (result, operation) = match line.split_once(" = ") {
        Some(named) if line.starts_with("  %") => named,
        _ => ("", line.trim_start()),
    };
    let (opcode, operands) = operation.split_once(' ')?;
    let is_ordered = || {
        let orderings = ["acquire", "release", "acq_rel", "seq_cst"];
        operands.split([' ', ',']).any(|word| orderings.contains(&word))
    };
    match opcode {
        "frem" => {
            let (float, operands) = operands.split_once(' ')?;
            let (dividend, rest) = operands.split_once(", ")?;
            let (divisor, metadata) = rest.split_at(rest.find(',').unwrap_or(rest.len()));
            Some(format!(
                "{result} = call {float} @warpsmith_rt_rem_{float}({float} {dividend}, {float} {divisor}){metadata}"
            ))
        }
        "fence" => Some(FENCE.to_owned()),
        "atomicrmw" | "cmpxchg" | "load" | "store" if is_ordered() => {
            let relaxed = ["acquire", "release", "acq_rel", "seq_cst"]
                .iter()
                .fold(line.to_owned(), |line, ordering| {
                    line.replace(&format!(" {ordering}"), " monotonic")
                });
            Some(format!("{FENCE}\n{relaxed}\n{FENCE}"))
        }
        _ => None,
    }
}

pub fn is_shared_static(item: &str) -> bool {
    item.starts_with('@') && item.contains(SHARED_SECTION)
}

/// The definition of a static that moves to shared memory.
pub fn shared_static(name: &str, item: &str) -> Result<String> {
    let (before, after) = item.split_once(SHARED_SECTION).unwrap_or_default();
    let value = before.split_once(" global ").or_else(|| before.split_once(" constant "));
    let (_, value) = value.ok_or_else(|| unexpected("a static", item))?;
    if !value.ends_with(" undef") {
        return Err(Error::SharedInitialiser { name: demangled(name) });
    }
    Ok(format!("{name} = internal addrspace(3) global {value}{after}\n"))
}
