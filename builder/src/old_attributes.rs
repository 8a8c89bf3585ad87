//! Builds a Rust-CUDA crate whose root still asks for `register_attr`, which Rust has removed.
//!
//! The source is left alone. rustc is given a folder of links to it, with an edited root.

use crate::{Result, error::InFile};
use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

/// Swaps the crate's root, if it is the one that cargo was asked for.
const WRAPPER: &str = r#"#!/bin/sh
for argument do
    shift
    if [ -n "$CARGO_PRIMARY_PACKAGE" ] && [ "$argument" -ef "${0%/*}/original" ]; then
        argument="${0%/*}/src/lib.rs"
    fi
    set -- "$@" "$argument"
done
exec "$@"
"#;

/// A `RUSTC_WORKSPACE_WRAPPER` for the crate in `folder`, if it needs one.
pub fn wrapper(folder: &Path, work_dir: &Path) -> Result<Option<PathBuf>> {
    let (source, root) = (folder.join("src"), folder.join("src/lib.rs"));
    let text = fs::read_to_string(&root).unwrap_or_default();
    if !text.contains("register_attr(nvvm_internal)") {
        return Ok(None);
    }
    // Lines and columns stay where they were.
    let edited = text
        .replace("register_attr(nvvm_internal)", "allow(unused_attributes)    ")
        .replace("register_attr", "lang_items   ");
    let shadow = work_dir.join("shadow");
    let write = || {
        fs::remove_dir_all(&shadow).ok();
        fs::create_dir_all(shadow.join("src"))?;
        for entry in fs::read_dir(&source)? {
            let name = entry?.file_name();
            if name != "lib.rs" {
                symlink(source.join(&name), shadow.join("src").join(name))?;
            }
        }
        fs::write(shadow.join("src/lib.rs"), edited)?;
        symlink(&root, shadow.join("original"))?;
        let script = shadow.join("rustc");
        fs::write(&script, WRAPPER)?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).map(|()| Some(script))
    };
    write().in_file(&shadow)
}
