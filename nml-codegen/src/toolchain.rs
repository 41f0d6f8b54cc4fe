//! Where a crate with tools gets the toolchain's crates from.

use std::path::{Path, PathBuf};

use nml_runtime::package::VERSION;

use crate::Error;

/// Where a crate with tools gets the toolchain's crates from.
#[derive(Clone, Debug)]
pub struct Toolchain(Source);

#[derive(Clone, Debug)]
enum Source {
    Checkout(PathBuf),
    Git(String),
}

impl Toolchain {
    /// The checkout that this compiler was built in, if it is still there.
    pub fn own() -> Result<Self, Error> {
        Self::checkout(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
    }

    /// A checkout on this machine.
    pub fn checkout(folder: impl Into<PathBuf>) -> Result<Self, Error> {
        let path = folder.into();
        match path.canonicalize() {
            Ok(found) if found.join("runtime/commands/Cargo.toml").is_file() => {
                Ok(Self(Source::Checkout(found)))
            }
            _ => Err(Error::NotToolchain { path }),
        }
    }

    /// A git repository.
    pub fn git(url: impl Into<String>) -> Self {
        Self(Source::Git(url.into()))
    }

    /// The line of a manifest for the crate with this name, which lies in this folder of a checkout.
    pub(crate) fn dependency(&self, name: &str, folder: &str) -> String {
        // A JSON string is a TOML string too.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let source = match &self.0 {
            Source::Checkout(root) => {
                format!(", path = {}", quoted(&root.join(folder).to_string_lossy()))
            }
            Source::Git(url) => format!(", git = {}", quoted(url)),
        };
        format!("{name} = {{ version = \"={VERSION}\"{source} }}\n")
    }
}
