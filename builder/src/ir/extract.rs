//! Copies what some kernels reach into a module of their own.
//!
//! Numbered items are renumbered, so the text stays the same while other kernels are edited.

use super::{
    Part,
    function::{self, Additions},
    index::{Index, references},
    lower, marker, panic, unexpected,
};
use crate::Result;
use std::collections::{HashMap, VecDeque};
use warpsmith_abi::panic::LINK_SYMBOL;

/// Named metadata that the module needs if it has it.
const ROOTS: [&str; 2] = ["!llvm.module.flags", "!llvm.dbg.cu"];

pub struct Extracted {
    pub part: Part,
    pub has_mutable_static: bool,
}

struct Extractor<'a> {
    index: &'a Index<'a>,
    new_names: HashMap<&'a str, String>,
    queue: VecDeque<&'a str>,
    text: String,
}

pub fn extract<'a>(index: &'a Index<'a>, entry_points: &[&'a str]) -> Result<Extracted> {
    let (mut header, text) = (index.header.join("\n") + "\n", String::new());
    let mut extractor =
        Extractor { index, new_names: HashMap::new(), queue: VecDeque::new(), text };
    for name in entry_points.iter().chain(&ROOTS) {
        extractor.reach(name);
    }
    let mut additions = Additions::default();
    let (mut functions, mut exports, mut has_mutable_static) = (Vec::new(), Vec::new(), false);
    while let Some(name) = extractor.queue.pop_front() {
        let item = index.items[name];
        if item.starts_with("define ") {
            extractor.copy(&function::rewrite(index, name, &mut additions)?)?;
            functions.push(name);
        } else if item.starts_with('%') {
            // A type must be defined before the code that uses it.
            references(item).for_each(|(_, inner)| _ = extractor.reach(inner));
            header.extend([item, "\n"]);
        } else if lower::is_shared_static(item) {
            extractor.text += &lower::shared_static(name, item)?;
        } else if item.starts_with('!') {
            // Full line tables would make ptxas compile for debugging.
            extractor.copy(
                &item.replace("emissionKind: LineTablesOnly", "emissionKind: DebugDirectivesOnly"),
            )?;
        } else {
            let definition = item.strip_prefix(name).unwrap_or_default();
            let head = definition.split(['"', '[', '<', '{']).next().unwrap_or_default();
            let is_mutable = head.contains(" global ");
            has_mutable_static |= is_mutable && &name[1..] != LINK_SYMBOL;
            // The host may look up a static that is not mangled.
            if is_mutable && !head.contains(" internal ") && !head.contains(" private ") {
                exports.push(name[1..].to_owned());
            }
            extractor.copy(item)?;
        }
    }
    let first_free_node = extractor.new_names.len();
    let text = additions.complete(header + &extractor.text, first_free_node)
        + &panic::definitions(&functions);
    exports.extend(additions.entries.iter().map(|entry| entry.name.clone()));
    Ok(Extracted { part: Part { entries: additions.entries, exports, text }, has_mutable_static })
}

impl<'a> Extractor<'a> {
    /// Queues an item unless it is known, and returns its name in the new module.
    fn reach(&mut self, name: &str) -> Option<&str> {
        if name == panic::MARKER {
            self.reach(panic::REPORT);
        }
        let name = lower::stand_in(name).unwrap_or(name);
        let found = self.index.items.get_key_value(name);
        let (&name, item) = found.filter(|_| !marker::SUPPLIED.contains(&name))?;
        let count = self.new_names.len();
        Some(self.new_names.entry(name).or_insert_with(|| {
            self.queue.push_back(name);
            let is_numbered = name[1..].starts_with(|first: char| first.is_ascii_digit());
            if is_numbered && name.starts_with('!') {
                format!("!{count}")
            } else if is_numbered || name.starts_with("@anon.") || name.starts_with("@vtable.") {
                format!("@constant{count}")
            } else if lower::is_shared_static(item) {
                format!("addrspacecast (ptr addrspace(3) {name} to ptr)")
            } else {
                name.to_owned()
            }
        }))
    }

    fn copy(&mut self, item: &str) -> Result<()> {
        let mut copied = 0;
        for (start, name) in references(item) {
            let replacement = if name.starts_with('#') {
                // These are calls and declarations. Inlining is for the definition to decide.
                let list = function::attributes(self.index, name);
                list.ok_or_else(|| unexpected("known attributes", item))?.replace("noinline", "")
            } else {
                self.reach(name).unwrap_or(name).to_owned()
            };
            self.text.extend([&item[copied..start], &replacement]);
            copied = start + name.len();
        }
        self.text.extend([&item[copied..], "\n"]);
        Ok(())
    }
}
