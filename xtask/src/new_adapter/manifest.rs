//! The manifest of an adapter that is no member of this workspace.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, InlineTable, Item, table, value};

use crate::Result;

/// Where such an adapter gets our crates from.
pub enum Source {
    Registry,
    Checkout(PathBuf),
    Git(String),
}

impl Source {
    pub fn checkout(path: &Path) -> Result<Self> {
        if !path.join("crates/channels-core/Cargo.toml").is_file() {
            return Err(format!("--path needs a checkout of Channels, and {} is none", path.display()).into());
        }
        Ok(Self::Checkout(path.canonicalize()?))
    }

    /// A dependency as the workspace states it, made to stand alone.
    fn dependency(&self, name: &str, stated: &Item) -> Item {
        let Some(path) = stated.get("path").and_then(Item::as_str) else { return stated.clone() };
        let mut entry = InlineTable::new();
        entry.extend(stated["version"].as_str().map(|version| ("version", version)));
        match self {
            Self::Registry => {}
            Self::Checkout(root) => entry.extend([("path", root.join(path).display().to_string())]),
            Self::Git(url) => entry.extend([("git", url)]),
        }
        // The example has no use for our adapters.
        entry.extend((name == BINARY).then_some(("default-features", false)));
        value(entry)
    }
}

const BINARY: &str = "channels-cli";

/// Replaces what the template inherits with what the workspace says, so that there is one list of versions.
pub fn on_its_own(template: &str, workspace: &str, source: &Source) -> Result<String> {
    let (mut manifest, mut workspace) = (template.parse::<DocumentMut>()?, workspace.parse::<DocumentMut>()?);
    let workspace = &mut workspace["workspace"];
    let mut binary = workspace["dependencies"]["channels-core"].clone();
    binary["path"] = value(format!("crates/{BINARY}"));
    workspace["dependencies"][BINARY] = binary;
    manifest["dev-dependencies"][BINARY] = value(true);

    for key in ["edition", "rust-version", "license"] {
        manifest["package"][key] = workspace["package"][key].clone();
    }
    manifest["package"]["version"] = value("0.1.0");
    // Only this workspace has a table of abilities, and dev-dependencies that an archive drops.
    manifest["package"]["metadata"].as_table_mut().and_then(|metadata| metadata.remove("channels"));
    manifest["package"].as_table_mut().and_then(|package| package.remove("exclude"));
    let own_name = manifest["package"]["name"].as_str().unwrap_or_default().to_owned();
    for kind in ["dependencies", "dev-dependencies"] {
        let dependencies = manifest[kind].as_table_mut().ok_or(format!("the template has no {kind}"))?;
        for (name, entry) in dependencies.iter_mut().filter(|(name, _)| name.get() != own_name) {
            let stated = workspace["dependencies"].get(name.get()).ok_or(format!("the workspace lacks {name}"))?;
            let is_optional = entry.get("optional").is_some();
            *entry = source.dependency(&name, stated);
            if is_optional {
                entry["optional"] = value(true);
                entry.as_inline_table_mut().into_iter().for_each(InlineTable::fmt);
            }
        }
        dependencies.sort_values();
        dependencies.fmt();
    }
    manifest["package"].as_table_mut().ok_or("the template has no package")?.fmt();
    manifest.remove("lints");
    // Its own workspace, even in the folder of another.
    manifest["workspace"] = table();
    Ok(manifest.to_string())
}
