//! Writes the PTX files and the Rust expression that `embed_kernels!` includes.

use crate::{Compiled, Result, error::InFile};
use std::{fs, path::Path};

pub fn write(compiled: &Compiled, out_dir: &Path, name: &str) -> Result<()> {
    let folder = out_dir.join(name);
    fs::create_dir_all(&folder).in_file(&folder)?;
    let (mut entries, mut units) = (String::new(), String::new());
    for (index, unit) in compiled.units.iter().enumerate() {
        for entry in &unit.entries {
            let (kernel, parameters, layout) = (&entry.name, &entry.parameters, entry.layout);
            entries += &format!(
                "Entry {{ name: {kernel:?}, parameters: {parameters:?}, layout: {layout:#x}, unit: {index} }},\n"
            );
        }
        units += "&[";
        for (arch, ptx) in &unit.ptx {
            let file = format!("{name}/{}.{arch}.ptx", unit.entries[0].name);
            fs::write(out_dir.join(&file), ptx).in_file(&file)?;
            units += &format!("(Arch::{arch:?}, include_str!({file:?})), ");
        }
        units += "],\n";
    }
    let archs: String = compiled.archs.iter().map(|arch| format!("Arch::{arch:?}, ")).collect();
    let path = out_dir.join(format!("{name}.rs"));
    let image = format!(
        "Image {{\narchs: &[{archs}],\nentries: &[\n{entries}],\nunits: &[\n{units}],\n}}\n"
    );
    fs::write(&path, image).in_file(&path)
}
