//! Lays a report out as rustc would, quoting the source where it can be found.

use super::Line;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use std::{env, fs, ops::Range};

/// The compiler's paths start at the workspace's root, and tests run in a folder under it.
fn read_source(file: &str) -> Option<String> {
    let here = env::current_dir().ok()?;
    here.ancestors().find_map(|folder| fs::read_to_string(folder.join(file)).ok())
}

/// The bytes of the call or index at `line`: up to its closing bracket, or the end of the line.
fn span(source: &str, line: &Line) -> Option<Range<usize>> {
    let mut lines = source.split_inclusive('\n');
    let before: usize =
        lines.by_ref().take(line.number.checked_sub(1)? as usize).map(str::len).sum();
    let text = lines.next()?.trim_end();
    let (start, _) = text.char_indices().nth(line.column.checked_sub(1)? as usize)?;
    let mut depth = 0;
    let last = text[start..].find(|character| {
        depth += i32::from(matches!(character, '(' | '['));
        let closes = matches!(character, ')' | ']');
        depth -= i32::from(closes);
        closes && depth <= 0
    });
    Some(before + start..before + last.map_or(text.len(), |last| start + last + 1))
}

/// The first of the `labels` is the primary one.
pub(super) fn diagnostic(
    title: &str,
    labels: &[(&Line, String)],
    help: Option<&str>,
    note: Option<String>,
) -> String {
    let mut group = Group::with_title(Level::ERROR.no_name().primary_title(title));
    let mut files: Vec<&str> = Vec::new();
    for (line, _) in labels {
        if !files.contains(&line.file.as_str()) {
            files.push(&line.file);
        }
    }
    for file in files {
        let source = read_source(file).unwrap_or_default();
        let mut quoted = Vec::new();
        for (index, (line, label)) in labels.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            if line.file != file {
                continue;
            } else if let Some(span) = span(&source, line) {
                quoted.push(kind.span(span).label(label.as_str()));
            } else {
                let origin =
                    Origin::path(file).line(line.number as usize).char_column(line.column as usize);
                group = group.element(origin).element(Level::NOTE.no_name().message(label));
            }
        }
        if !quoted.is_empty() {
            group = group.element(Snippet::source(source).path(file).annotations(quoted));
        }
    }
    let group = group
        .elements(help.map(|help| Level::HELP.message(help)))
        .elements(note.map(|note| Level::NOTE.message(note)));
    Renderer::plain().render(&[group])
}
