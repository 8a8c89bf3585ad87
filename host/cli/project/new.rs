//! `warpsmith new`.

use anyhow::{Context, Result, bail, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

const TEMPLATE: [(&str, &str); 11] = [
    (".cargo/config.toml", include_str!("template/cargo-config.toml")),
    (".gitignore", "/target\n"),
    ("Cargo.toml", include_str!("template/manifest.toml")),
    ("benches/saxpy.rs", include_str!("template/bench.rs")),
    ("build.rs", include_str!("template/build_script.rs")),
    ("kernels/Cargo.toml", include_str!("template/kernels-manifest.toml")),
    ("kernels/src/lib.rs", include_str!("template/kernels.rs")),
    ("rust-toolchain.toml", include_str!("template/toolchain.toml")),
    ("src/main.rs", include_str!("template/main.rs")),
    ("tests/saxpy.rs", include_str!("template/test.rs")),
    ("README.md", include_str!("template/README.md")),
];

/// Each crate that a project depends on, and its folder in a checkout.
const CRATES: [(&str, &str); 3] =
    [("warpsmith", ""), ("warpsmith-build", "builder"), ("warpsmith-std", "gpu/std")];

/// Names that cargo keeps for itself, or that the project's other targets have.
const RESERVED: [&str; 6] = ["build", "deps", "examples", "incremental", "kernels", "test"];

#[derive(clap::Args)]
pub struct New {
    /// The folder to make, which also names the package. It may exist if it is empty.
    folder: PathBuf,
    /// Depend on the Warpsmith checkout in this folder, and not on this program's own source.
    #[arg(long, value_name = "FOLDER", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Depend on Warpsmith in this git repository.
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

enum Source {
    Checkout(PathBuf),
    Git(String),
    Registry,
}

impl New {
    pub fn run(self) -> Result<()> {
        let folder = std::path::absolute(&self.folder)?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        check_name(&name)?;
        let is_free =
            !folder.exists() || fs::read_dir(&folder).is_ok_and(|mut files| files.next().is_none());
        ensure!(is_free, "{} exists, and is not an empty folder", folder.display());
        let source = self.source()?;

        let mut dependencies = String::new();
        for (package, place) in CRATES {
            let features = if place.is_empty() { ", default-features = false" } else { "" };
            dependencies += &format!("{package} = {{ {}{features} }}\n", source.locate(place)?);
        }
        for (file, text) in TEMPLATE {
            let text = text.replace("{{name}}", &name).replace("{{dependencies}}\n", &dependencies);
            write(&folder.join(file), &text)?;
        }
        // The project starts from the versions of other crates that Warpsmith was tested with.
        if let Source::Checkout(root) = &source
            && let Ok(lock) = fs::read_to_string(root.join("Cargo.lock"))
        {
            write(&folder.join("Cargo.lock"), &lock)?;
        }
        eprintln!("Made {}. In that folder, try `cargo run` and `cargo test`.", folder.display());
        Ok(())
    }

    fn source(self) -> Result<Source> {
        let root = match (self.path, self.git) {
            (Some(path), _) => path,
            (_, Some(url)) => return Ok(Source::Git(url)),
            _ if option_env!("WARPSMITH_PACKAGED").is_some() => return Ok(Source::Registry),
            _ => env!("CARGO_MANIFEST_DIR").into(),
        };
        if !CRATES.iter().all(|(_, place)| root.join(place).join("Cargo.toml").is_file()) {
            bail!("{} is not a Warpsmith checkout: name one with --path or --git", root.display());
        }
        Ok(Source::Checkout(root.canonicalize()?))
    }
}

impl Source {
    /// The key and value that tell cargo where the crate in this folder of a checkout is.
    fn locate(&self, place: &str) -> Result<String> {
        // A JSON string is also a TOML string.
        Ok(match self {
            Self::Checkout(root) => {
                let path: PathBuf = root.join(place).components().collect();
                format!("path = {}", serde_json::to_string(&path)?)
            }
            Self::Git(url) => format!("git = {}", serde_json::to_string(url)?),
            Self::Registry => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
        })
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.chars().all(is_allowed),
        "{name:?} cannot name a package: start with a letter, and use letters, digits, `-` and `_`"
    );
    let is_taken = RESERVED.contains(&name) || CRATES.iter().any(|(package, _)| *package == name);
    ensure!(!is_taken, "{name:?} is reserved: choose another name for the folder");
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}
