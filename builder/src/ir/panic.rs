//! The builder's half of a GPU panic. The other half is `warpsmith-std`'s handler.

use super::{demangled, unexpected};
use crate::{Entry, Result};
use std::fmt::Write;
use warpsmith_abi::panic::{Format, LINK_SYMBOL, WORDS, kind};

/// Stands for a panic during optimisation, to which it looks like a trap that has operands.
pub const MARKER: &str = "@__warpsmith_panic";
pub const FORMAT: &str = "@__warpsmith_format";
pub const OBJECT_SIZE: &str = "@__warpsmith_object_size";
/// Writes the report. Nothing calls it until [`join`] has run.
pub const REPORT: &str = "@warpsmith_rt_report";

/// The markers' definitions, for a module whose functions include `functions`.
pub fn definitions(functions: &[&str]) -> String {
    let words = vec!["ptr"; WORDS].join(", ");
    let mut text = format!(
        "declare void {MARKER}({words}) cold noreturn nounwind \
         memory(argmem: read, inaccessiblemem: write) \"call-inline-cost\"=\"0\"\n\
         define internal i64 {OBJECT_SIZE}(ptr %start) alwaysinline {{\n  \
         %size = call i64 @llvm.objectsize.i64.p0(ptr %start, i1 true, i1 true, i1 false)\n  \
         ret i64 %size\n}}\n\
         define internal i32 {FORMAT}(ptr %function) alwaysinline {{\n  %format0 = add i32 0, 0\n"
    );
    let mut last = 0;
    for (name, format) in functions.iter().filter_map(|name| Some((name, format_of(name)?))) {
        let (next, bits) = (last + 1, format.to_bits());
        writeln!(text, "  %is{next} = icmp eq ptr %function, {name}").ok();
        writeln!(text, "  %format{next} = select i1 %is{next}, i32 {bits}, i32 %format{last}").ok();
        last = next;
    }
    text + &format!("  ret i32 %format{last}\n}}\n")
}

/// What a function prints, if it is the `fmt` of a type whose value a report can hold.
fn format_of(function: &str) -> Option<Format> {
    let path = function.contains("3fmt").then(|| demangled(function))?;
    let (subject, style) =
        path.strip_prefix('<')?.strip_suffix(">::fmt")?.split_once(" as core::fmt::")?;
    let subject = subject.replace("&mut ", "&");
    let name = subject.trim_start_matches('&');
    let references = u8::try_from(subject.len() - name.len()).ok()?;
    let debug = if style == "Debug" { kind::DEBUG } else { 0 };
    let (kind, bytes, depth) = match name {
        // Their references are two words, which the handler reads itself.
        "str" => (kind::TEXT | debug, 0, references.checked_sub(1)?),
        "dyn core::fmt::Debug" if references == 1 => (kind::DYNAMIC, 0, 0),
        "core::fmt::Arguments" => (kind::TEMPLATE, 0, references),
        "bool" => (kind::BOOL, 1, references),
        "char" => (kind::CHAR | debug, 4, references),
        "f32" => (kind::F32 | debug, 4, references),
        "f64" => (kind::F64 | debug, 8, references),
        integer => {
            let bytes = match integer.strip_prefix(['u', 'i'])? {
                "8" => 1,
                "16" => 2,
                "32" => 4,
                "64" | "size" => 8,
                _ => return None,
            };
            let kind = match style {
                "LowerHex" => kind::LOWER_HEX,
                "UpperHex" => kind::UPPER_HEX,
                "Binary" => kind::BINARY,
                _ if integer.starts_with('i') => kind::SIGNED,
                _ => kind::UNSIGNED,
            };
            (kind, bytes, references)
        }
    };
    let is_known = ["Display", "Debug", "LowerHex", "UpperHex", "Binary"].contains(&style);
    (is_known && depth <= Format::MAX_DEPTH).then_some(Format { kind, bytes, depth })
}

/// Whether optimisation left any panic in the module.
pub fn remains(optimised: &str) -> bool {
    optimised.contains(&format!("call void {MARKER}("))
}

/// Takes the report and its link out of a module that cannot panic.
pub fn remove_report(optimised: &str) -> String {
    let (report, link) = (format!(" {REPORT}("), format!("@{LINK_SYMBOL} = "));
    let mut in_report = false;
    let kept = optimised.split_inclusive('\n').filter(|line| {
        in_report |= line.starts_with("define ") && line.contains(&report);
        let is_kept = !in_report && !line.starts_with(&link);
        in_report &= *line != "}\n";
        is_kept
    });
    kept.collect()
}

/// Makes all panics of each function branch to one call of the report, ready to be inlined.
pub fn join(optimised: &str, entries: &[Entry]) -> Result<String> {
    let mut text = String::with_capacity(optimised.len());
    let mut rest = optimised;
    while let Some(start) = rest.find("\ndefine ") {
        let length =
            rest[start..].find("\n}\n").ok_or_else(|| unexpected("a body", &rest[start..]))?;
        let function = &rest[start + 1..start + length];
        text += &rest[..=start];
        if remains(function) {
            text += &join_in_function(function, entries)?;
        } else {
            text += function;
        }
        rest = &rest[start + length..];
    }
    let words: String = (0..WORDS).map(|index| format!(", ptr %word{index}")).collect();
    text.extend([
        rest,
        "define internal void @warpsmith.save(ptr %words",
        &words,
        ") alwaysinline {\n",
    ]);
    for index in 0..WORDS {
        writeln!(text, "  %place{index} = getelementptr ptr, ptr %words, i64 {index}").ok();
        writeln!(text, "  store ptr %word{index}, ptr %place{index}").ok();
    }
    // ptxas does not predicate a sleep. Without it, the hot path would issue all these moves.
    Ok(text + "  call void asm sideeffect \"nanosleep.u32 0;\", \"\"()\n  ret void\n}\n")
}

fn join_in_function(function: &str, entries: &[Entry]) -> Result<String> {
    let call = format!("call void {MARKER}(");
    let mut lines = function.lines().peekable();
    let header = lines.next().unwrap_or_default();
    let label = lines.next_if(|line| !line.starts_with(' ')).unwrap_or_default();
    let mut text = format!("{header}\n{label}\n  %panic.words = alloca [{WORDS} x ptr]\n");
    let mut location = String::new();
    while let Some(line) = lines.next() {
        let Some((_, rest)) = line.split_once(&call) else {
            text.extend([line, "\n"]);
            continue;
        };
        let (words, after) = rest.rsplit_once(')').ok_or_else(|| unexpected("a call", line))?;
        let debug = after.split(", ").find(|part| part.starts_with("!dbg "));
        location = debug.map(|debug| format!(", {debug}")).unwrap_or_default();
        let next = lines.next_if(|line| line.starts_with("  unreachable"));
        next.ok_or_else(|| unexpected("nothing after a panic", line))?;
        writeln!(text, "  call void @warpsmith.save(ptr %panic.words, {words}){location}").ok();
        text += "  br label %panic.report\n";
    }
    let entry = entries.iter().position(|entry| header.contains(&format!(" @{}(", entry.name)));
    let entry = entry.map_or(-1, |entry| entry as i64);
    Ok(format!(
        "{text}panic.report:\n  \
         call void {REPORT}(ptr %panic.words, i32 {entry}) alwaysinline{location}\n  unreachable"
    ))
}
