//! Rewrites one function: marks it and its calls convergent, and carries out its markers.

use super::{
    index::{Index, references},
    lower,
    marker::{self, Marker},
    panic, unexpected,
};
use crate::{Arch, Entry, Result};
use std::borrow::Cow;

/// Stands for a loop's metadata node until the module's free numbers are known.
const LOOP_PLACEHOLDER: &str = "!warpsmith.loop.";
/// Parameters this aligned are tensor maps, whose address must be the parameter's own.
const GRID_CONSTANT_ALIGN: u64 = 64;

const FLOAT_FORMATTING: [&str; 3] = ["4core3num7flt2dec", "4core3num6bignum", "4core3fmt5float"];

/// What rewriting adds to a module.
#[derive(Default)]
pub struct Additions {
    pub entries: Vec<Entry>,
    shared_arrays: Vec<(u64, u64)>,
    unroll_counts: Vec<u64>,
}

impl Additions {
    /// Appends the globals and metadata that the rewritten functions in `text` refer to.
    pub fn complete(&self, text: String, first_free_node: usize) -> String {
        let mut pieces = text.split(LOOP_PLACEHOLDER);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        text.extend(pieces.zip(first_free_node..).map(|(piece, node)| format!("!{node}{piece}")));
        for (count, node) in self.unroll_counts.iter().zip(first_free_node..) {
            let request = match count {
                0 => r#"!"llvm.loop.unroll.full""#.to_owned(),
                1 => r#"!"llvm.loop.unroll.disable""#.to_owned(),
                _ => format!(r#"!"llvm.loop.unroll.count", i32 {count}"#),
            };
            text += &format!("!{node} = distinct !{{!{node}, !{{{request}}}}}\n");
        }
        for (number, (size, align)) in self.shared_arrays.iter().enumerate() {
            text += &format!(
                "@shared_array{number} = internal addrspace(3) global [{size} x i8] undef, align {align}\n"
            );
        }
        text + "@shared_dynamic = external addrspace(3) global [0 x i8], align 1024\n"
    }
}

/// An attribute group written out, without the target that rustc assumed.
pub fn attributes(index: &Index<'_>, group: &str) -> Option<String> {
    let words =
        index.attributes.get(group)?.split(' ').filter(|word| !word.starts_with("\"target-"));
    Some(words.collect::<Vec<_>>().join(" "))
}

pub fn rewrite(index: &Index<'_>, name: &str, additions: &mut Additions) -> Result<String> {
    let (header, body) = index.items[name].split_once('\n').unwrap_or_default();
    if let Some(definition) = lower::libm_definition(name, header) {
        return Ok(definition);
    }
    // libm reads volatiles to raise floating-point exceptions, which a GPU does not have.
    let body = &match lower::is_from_libm(name) {
        true => Cow::Owned(body.replace("load volatile", "load")),
        false => Cow::Borrowed(body),
    };
    let mut lines = String::with_capacity(body.len());
    let (mut entry, mut slots, mut unroll) = (None, Vec::new(), None);
    for line in body.lines().filter(|line| !line.starts_with(';')) {
        let shared = |result: &str, global: &str| {
            format!("  {result} = addrspacecast ptr addrspace(3) @{global} to ptr")
        };
        match Marker::parse(line)? {
            Some(Marker::Entry { block, max_threads, min_blocks, cluster, arch, layout }) => {
                let arch = *Arch::ALL
                    .get(arch as usize)
                    .ok_or_else(|| unexpected("a known target", line))?;
                let parameters = index.text(&format!("{}{}", marker::PARAMETERS, &name[1..]));
                additions.entries.push(Entry {
                    name: name[1..].to_owned(),
                    parameters,
                    layout,
                    arch,
                });
                entry = Some(launch_bounds(block, max_threads, min_blocks, cluster));
            }
            Some(Marker::Slot { size, align }) => slots.push((size, align)),
            Some(Marker::Unroll { count }) => unroll = Some(count),
            Some(Marker::StaticShared { result, size, align }) => {
                lines += &shared(result, &format!("shared_array{}", additions.shared_arrays.len()));
                additions.shared_arrays.push((size.max(1), align.max(16)));
            }
            Some(Marker::DynamicShared { result }) => lines += &shared(result, "shared_dynamic"),
            None if is_call(line) => {
                let (call, rest) =
                    line.rsplit_once(')').ok_or_else(|| unexpected("a call", line))?;
                lines.extend([call, ") convergent", rest]);
            }
            // The marker ends the loop's body, so the next branch closes the loop.
            None if line.starts_with("  br label") && unroll.is_some() => {
                lines.extend([line, ", !llvm.loop ", LOOP_PLACEHOLDER]);
                additions.unroll_counts.extend(unroll.take());
            }
            None => lines += lower::instruction(line).as_deref().unwrap_or(line),
        }
        lines.push('\n');
    }
    let header = match entry {
        Some(bounds) => entry_header(header, name, &slots, &bounds)?,
        None => function_header(index, header, name)?,
    };
    Ok(format!("{header}\n{lines}"))
}

/// Whether `line` calls something other than an intrinsic, whose attributes LLVM knows.
fn is_call(line: &str) -> bool {
    let instruction = match line.trim_start() {
        named if named.starts_with('%') => named.split_once(" = ").unwrap_or_default().1,
        bare => bare,
    };
    (instruction.starts_with("call ") || instruction.starts_with("tail call "))
        && !line.contains(" @llvm.")
        && !line.contains(panic::MARKER)
}

/// The header around its attribute group, and that group's name.
fn split_at_attributes(header: &str) -> Result<(&str, &str, &str)> {
    let group = references(header).find(|(_, name)| name.starts_with('#'));
    let (start, group) = group.ok_or_else(|| unexpected("a function with attributes", header))?;
    Ok((&header[..start], group, &header[start + group.len()..]))
}

fn function_header(index: &Index<'_>, header: &str, name: &str) -> Result<String> {
    let (before, group, after) = split_at_attributes(header)?;
    let mut list =
        attributes(index, group).ok_or_else(|| unexpected("known attributes", header))?;
    // A real call on a panic path would cost the whole kernel a stack frame.
    if name.contains(marker::INLINE_LATE) || list.contains("noreturn") && name != panic::REPORT {
        list = list.replace("noinline", "") + " alwaysinline";
    }
    // Optimised for speed, float formatting takes the driver many seconds to load.
    if FLOAT_FORMATTING.iter().any(|module| name.contains(module)) && !list.contains("inline") {
        list += " noinline minsize optsize";
    }
    // The panic handler tells `fmt` functions apart by their addresses.
    let before = before.replace(" unnamed_addr", "");
    Ok(format!("{before}convergent {list}{after}"))
}

/// Makes each pointer that the function takes refer to a PTX parameter of its slot's layout.
fn entry_header(header: &str, name: &str, slots: &[(u64, u64)], bounds: &str) -> Result<String> {
    let (before, _, after) = split_at_attributes(header)?;
    let values: Vec<&str> =
        before.split([' ', ',', ')']).filter(|word| word.starts_with('%')).collect();
    if values.len() != slots.len() {
        return Err(unexpected("one slot per parameter", header));
    }
    let parameters = values.iter().zip(slots).map(|(value, &(size, align))| {
        let constant = if align >= GRID_CONSTANT_ALIGN { r#" "nvvm.grid_constant""# } else { "" };
        format!("ptr byval([{} x i8]) align {align}{constant} {value}", size.max(1))
    });
    let parameters = parameters.collect::<Vec<_>>().join(", ");
    Ok(format!("define ptx_kernel void {name}({parameters}) convergent nounwind{bounds}{after}"))
}

fn launch_bounds(block: [u64; 3], max_threads: u64, min_blocks: u64, cluster: u64) -> String {
    let mut bounds = match block {
        [0, 0, 0] => format!(r#" "nvvm.maxntid"="{max_threads}""#),
        [x, y, z] => format!(r#" "nvvm.reqntid"="{x},{y},{z}""#),
    };
    if min_blocks > 0 {
        bounds += &format!(r#" "nvvm.minctasm"="{min_blocks}""#);
    }
    if cluster > 1 {
        bounds += &format!(r#" "nvvm.cluster_dim"="{cluster},1,1""#);
    }
    bounds
}
