//! Runs cargo to turn a kernel crate and all its dependencies into one unoptimised LLVM module.

use crate::{Error, Result, Toolchain, error::InFile, toolchain};
use cargo_metadata::{Message, MetadataCommand};
use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

/// What decides the IR.
#[derive(Clone, Debug, Hash)]
pub struct Settings {
    pub folder: PathBuf,
    /// More arguments for cargo.
    pub arguments: Vec<String>,
    pub line_info: bool,
    /// Whether the crate was written for Rust-CUDA, and so becomes one module.
    pub rust_cuda: bool,
}

/// Nothing may restructure control flow until every call is marked `convergent`, or a barrier gets
/// copied into both arms of a divergent branch. Merged functions would share one shared array.
/// The rewriting knows some functions by their mangled names.
const RUSTFLAGS: [&str; 4] = [
    "-Zmir-enable-passes=-JumpThreading",
    "-Cno-prepopulate-passes",
    "-Zmerge-functions=disabled",
    "-Csymbol-mangling-version=v0",
];

/// Set in full, so that the user's own profiles have no say.
const PROFILE: [&str; 9] = [
    "inherits='release'",
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "incremental=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "strip=false",
];

/// The IR, which is kept in `own_dir`, and the files that it was made from.
pub fn emit_ir(
    toolchain: &Toolchain,
    settings: &Settings,
    target_dir: &Path,
    own_dir: &Path,
) -> Result<(String, Vec<PathBuf>)> {
    let ir_path = own_dir.join("crate.ll");
    let debug = if settings.line_info { "debug='line-tables-only'" } else { "debug=false" };
    let mut emit = OsString::from("--emit=llvm-ir=");
    emit.push(&ir_path);
    let mut command = cargo(toolchain, &settings.folder);
    command
        .args(["rustc", "--lib", "--crate-type=staticlib", "--target=nvptx64-nvidia-cuda"])
        .args([
            "-Zbuild-std=core,alloc",
            "--profile=gpu",
            "--message-format=json-render-diagnostics",
            "--quiet",
        ])
        .args(
            PROFILE.iter().chain([&debug]).map(|setting| format!("--config=profile.gpu.{setting}")),
        )
        .args(&settings.arguments)
        .arg("--target-dir")
        .arg(target_dir)
        .args(["--", "-Zcrate-attr=feature(asm_experimental_arch)"])
        .arg(emit);
    let mut inputs = workspace_files(toolchain, &settings.folder)?;
    if settings.rust_cuda {
        command.args(["-Zcrate-attr=no_std", "-Aunused_attributes"]);
        #[cfg(unix)]
        if let Some(wrapper) = crate::old_attributes::wrapper(&settings.folder, own_dir)? {
            command.env("RUSTC_WORKSPACE_WRAPPER", wrapper);
            inputs.push(settings.folder.join("src"));
        }
    }
    let messages = run(&mut command)?;

    let mut library = None;
    for message in Message::parse_stream(messages.as_bytes()).map_while(std::result::Result::ok) {
        if let Message::CompilerArtifact(artifact) = message {
            inputs.push(artifact.manifest_path.into());
            library = artifact
                .filenames
                .into_iter()
                .find(|file| file.extension() == Some("a"))
                .or(library);
        }
    }
    if let Some(dep_info) = library.map(|library| library.with_extension("d")) {
        inputs.extend(prerequisites(&fs::read_to_string(&dep_info).in_file(&dep_info)?));
    }
    inputs.retain(|input| {
        input.exists() && !input.starts_with(toolchain.root()) && !input.starts_with(target_dir)
    });
    inputs.sort();
    inputs.dedup();
    Ok((fs::read_to_string(&ir_path).in_file(&ir_path)?, inputs))
}

/// A cargo that inherits nothing of the host's build.
fn cargo(toolchain: &Toolchain, folder: &Path) -> Command {
    let mut command = toolchain::command(toolchain.rust_tool("cargo"));
    let inherited = ["CARGO_CFG_", "CARGO_FEATURE_", "RUSTC_WORKSPACE_WRAPPER"];
    for (name, _) in env::vars_os() {
        if inherited.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command
        .current_dir(folder)
        .env("RUSTC", toolchain.rust_tool("rustc"))
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"));
    command
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().in_file(command.get_program())?;
    if !output.status.success() {
        return Err(Error::Rustc {
            diagnostics: String::from_utf8_lossy(&output.stderr).into_owned(),
        });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Where cargo builds the project that the crate in `folder` belongs to.
pub fn target_dir(toolchain: &Toolchain, folder: &Path) -> Result<PathBuf> {
    let json = run(cargo(toolchain, folder).args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata = MetadataCommand::parse(json).map_err(io::Error::other).in_file(folder)?;
    Ok(metadata.target_directory.into())
}

/// The workspace's manifest and lock file, which choose the versions of dependencies.
fn workspace_files(toolchain: &Toolchain, folder: &Path) -> Result<Vec<PathBuf>> {
    let found = run(cargo(toolchain, folder).args([
        "locate-project",
        "--workspace",
        "--message-format=plain",
    ]))?;
    let manifest = PathBuf::from(found.trim_end());
    Ok(vec![manifest.with_extension("lock"), manifest])
}

/// The files after the colon of a Makefile rule, in which spaces are escaped.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let files = rule.split_once(": ").unwrap_or_default().1.replace("\\ ", "\0");
    files.split_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}
