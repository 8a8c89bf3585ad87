//! Copies what some kernels reach into a module of their own.
//!
//! Numbered items are renumbered, so the text stays the same while other kernels are edited.

use super::{
    Part,
    function::{self, Additions},
    index::{Index, references},
    marker, unexpected,
};
use crate::Result;
use std::collections::{HashMap, VecDeque};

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
    let text = index.header.join("\n") + "\n";
    let mut extractor =
        Extractor { index, new_names: HashMap::new(), queue: VecDeque::new(), text };
    for name in entry_points.iter().chain(&ROOTS) {
        extractor.reach(name);
    }
    let mut additions = Additions::default();
    let mut has_mutable_static = false;
    while let Some(name) = extractor.queue.pop_front() {
        let item = index.items[name];
        if item.starts_with("define ") {
            extractor.copy(&function::rewrite(index, name, &mut additions)?)?;
        } else if item.starts_with('!') {
            // Full line tables would make ptxas compile for debugging.
            extractor.copy(
                &item.replace("emissionKind: LineTablesOnly", "emissionKind: DebugDirectivesOnly"),
            )?;
        } else {
            has_mutable_static |= item
                .split(['"', '[', '<', '{'])
                .next()
                .is_some_and(|head| head.contains(" global "));
            extractor.copy(item)?;
        }
    }
    let first_free_node = extractor.new_names.len();
    let text = additions.complete(extractor.text, first_free_node);
    Ok(Extracted { part: Part { entries: additions.entries, text }, has_mutable_static })
}

impl<'a> Extractor<'a> {
    /// Queues an item unless it is known, and returns its name in the new module.
    fn reach(&mut self, name: &str) -> Option<&str> {
        let (&name, _) = self.index.items.get_key_value(name).filter(|_| name != marker::ARCH)?;
        let count = self.new_names.len();
        Some(self.new_names.entry(name).or_insert_with(|| {
            self.queue.push_back(name);
            let is_numbered = name[1..].starts_with(|first: char| first.is_ascii_digit());
            if is_numbered && name.starts_with('!') {
                format!("!{count}")
            } else if is_numbered || name.starts_with("@anon.") || name.starts_with("@vtable.") {
                format!("@constant{count}")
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
