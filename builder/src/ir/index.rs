//! Finds the top-level items of a textual LLVM module, and the references between them.

use super::{marker, unexpected};
use crate::{Error, Result};
use std::collections::HashMap;

#[derive(Default)]
pub struct Index<'a> {
    /// The target.
    pub header: Vec<&'a str>,
    /// Functions, globals, types and metadata by their name with its sigil, as in `@f` or `!7`.
    pub items: HashMap<&'a str, &'a str>,
    /// What is between the braces of each attribute group, by its name, as in `#3`.
    pub attributes: HashMap<&'a str, &'a str>,
    pub entry_points: Vec<&'a str>,
}

impl<'a> Index<'a> {
    pub fn new(mut text: &'a str) -> Result<Self> {
        let mut index = Self::default();
        while !text.is_empty() {
            let terminator = if text.starts_with("define ") { "\n}\n" } else { "\n" };
            let end = text.find(terminator).map_or(text.len(), |start| start + terminator.len());
            let (item, rest) = text.split_at(end);
            index.add(item.trim_end())?;
            text = rest;
        }
        if index.entry_points.is_empty() {
            return Err(Error::NoKernels);
        }
        index.entry_points.sort_unstable();
        Ok(index)
    }

    /// The text in a static array of bytes, or nothing if there is none of that name.
    pub fn text(&self, name: &str) -> String {
        let literal = self.items.get(name).and_then(|item| item.split('"').nth(1));
        // LLVM writes a backslash as two, and other special bytes as one and two hex digits.
        let literal = literal.unwrap_or_default().replace(r"\\", r"\5C");
        let mut pieces = literal.split('\\');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
            bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn add(&mut self, item: &'a str) -> Result<()> {
        let starts_with =
            |prefixes: &[&str]| prefixes.iter().any(|prefix| item.starts_with(prefix));
        if starts_with(&["target ", "module asm "]) {
            self.header.push(item);
        } else if starts_with(&["define ", "declare "]) {
            let name = references(item).map(|(_, name)| name).find(|name| name.starts_with('@'));
            let name = name.ok_or_else(|| unexpected("a function's name", item))?;
            self.items.insert(name, item);
            if item.starts_with("define void") && item.contains(marker::ENTRY) {
                self.entry_points.push(name);
            }
        } else if starts_with(&["@", "!", "%"]) {
            let (name, _) =
                item.split_once(" = ").ok_or_else(|| unexpected("a definition", item))?;
            self.items.insert(name, item);
        } else if let Some(group) = item.strip_prefix("attributes ") {
            let (name, list) =
                group.split_once(" = {").ok_or_else(|| unexpected("attributes", item))?;
            self.attributes.insert(name, list.trim_end_matches('}').trim());
        } else if !item.is_empty() && !starts_with(&[";", "source_filename"]) {
            return Err(unexpected("a top-level item", item));
        }
        Ok(())
    }
}

/// Each global, named value or type, numbered metadata node and attribute group that `text` names, with its offset.
pub fn references(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    let end_of = move |from: usize, inside: fn(u8) -> bool| {
        bytes[from..]
            .iter()
            .position(|&byte| !inside(byte))
            .map_or(bytes.len(), |length| from + length)
    };
    // LLVM writes a quote inside a string as `\22`.
    let after_string =
        move |quote: usize| (end_of(quote + 1, |byte| byte != b'"') + 1).min(bytes.len());
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position;
            let (end, is_reference) = match (bytes.get(start)?, bytes.get(start + 1)) {
                (b'"', _) => (after_string(start), false),
                (b';', _) => (end_of(start, |byte| byte != b'\n'), false),
                (b'@' | b'%', Some(b'"')) => (after_string(start + 1), true),
                (b'@', _) | (b'%', Some(b'A'..=b'Z' | b'a'..=b'z' | b'_')) => (
                    end_of(start + 1, |byte| {
                        byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte)
                    }),
                    true,
                ),
                (b'!' | b'#', Some(b'0'..=b'9')) => {
                    (end_of(start + 1, |byte| byte.is_ascii_digit()), true)
                }
                _ => (start + 1, false),
            };
            position = end;
            if is_reference {
                return Some((start, &text[start..end]));
            }
        }
    })
}
