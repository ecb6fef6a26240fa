//! Proves that what is scaffolded builds and passes, without touching this checkout.

use std::fs;
use std::path::Path;

use toml_edit::{Array, DocumentMut, value};

use super::{Name, Source, files_under, in_workspace, on_its_own, read};
use crate::Result;

/// The folder that holds the copy's crates.
const COPY: &str = "copy";
const INSIDE: &str = "scaffolded-inside";
const OUTSIDE: &str = "outside";

/// Scaffolds both kinds of crate in a temporary copy, and runs the suite, clippy and rustfmt. Only the workspace's own
/// crates are built again.
pub fn check(root: &Path) -> Result<()> {
    let metadata = crate::abilities::metadata(root)?;
    let target = format!("--target-dir={}", metadata["target_directory"].as_str().ok_or("no target folder")?);
    let folder = tempfile::tempdir()?;
    let (top, copy) = (folder.path(), folder.path().join(COPY));
    copy_workspace(root, &copy)?;
    let (inside, outside) = (Name::new(&copy, INSIDE, None)?, Name::new(&copy, OUTSIDE, None)?);
    in_workspace(&copy, &inside)?;
    on_its_own(&copy, &outside, &top.join(OUTSIDE), &Source::checkout(&copy)?)?;
    raise_root(top)?;
    cargo(top, &["fmt", "--check", "-p", &inside.package(), "-p", &outside.package(), "-p", "channels-agent"])?;
    deny_warnings(&copy.join("crates").join(inside.package()))?;
    deny_warnings(&top.join(OUTSIDE))?;

    // `--workspace` with named targets builds only those, with the features that every other check has built.
    let [suite, other_suite] = [&inside, &outside].map(|name| format!("--test={}", name.module()));
    cargo(top, &["test", "--workspace", &target, &suite])?;
    cargo(top, &["clippy", "--workspace", "--all-features", &target, &suite, &other_suite, "--example=server"])
}

fn cargo(folder: &Path, args: &[&str]) -> Result<()> {
    let status = crate::cargo_command().current_dir(folder).args(args).status()?;
    if status.success() { Ok(()) } else { Err(format!("`cargo {}` failed", args.join(" ")).into()) }
}

/// In this crate only, since the others have a check of their own.
fn deny_warnings(folder: &Path) -> Result<()> {
    for file in files_under(folder)?.iter().filter(|file| file.ends_with("lib.rs") || file.ends_with("main.rs")) {
        fs::write(folder.join(file), format!("#![deny(warnings)]\n{}", read(&folder.join(file))?))?;
    }
    Ok(())
}

pub(super) fn copy_workspace(root: &Path, to: &Path) -> Result<()> {
    // What a server that was run from the checkout leaves there, secrets included.
    let is_local = |file: &Path| [".env", "channels."].iter().any(|start| file.to_string_lossy().starts_with(start));
    for file in files_under(root)?.into_iter().filter(|file| !is_local(file)) {
        to.join(&file).parent().map_or(Ok(()), fs::create_dir_all)?;
        // Written rather than copied, so that it is newer than any build of an earlier copy.
        fs::write(to.join(&file), fs::read(root.join(&file))?)?;
    }
    Ok(())
}

/// Moves the copy's workspace root up one folder, and takes in the crate that is there. Cargo tells builds apart by
/// a crate's path from that root, so it then cannot take the copy's crates for the checkout's.
fn raise_root(top: &Path) -> Result<()> {
    let mut manifest: DocumentMut = read(&top.join(COPY).join("Cargo.toml"))?.parse()?;
    let workspace = manifest["workspace"].as_table_mut().ok_or("there is no workspace")?;
    workspace.remove("default-members");
    let members = workspace["members"].as_array().into_iter().flatten().filter_map(|member| member.as_str());
    let members: Array = members.map(|member| format!("{COPY}/{member}")).chain([OUTSIDE.to_owned()]).collect();
    workspace["members"] = value(members);
    for (_, dependency) in workspace["dependencies"].as_table_mut().ok_or("there are no dependencies")?.iter_mut() {
        if let Some(path) = dependency.get("path").and_then(|path| path.as_str()) {
            dependency["path"] = value(format!("{COPY}/{path}"));
        }
    }
    fs::write(top.join("Cargo.toml"), manifest.to_string())?;
    fs::remove_file(top.join(COPY).join("Cargo.toml"))?;
    fs::rename(top.join(COPY).join("Cargo.lock"), top.join("Cargo.lock"))?;

    let path = top.join(OUTSIDE).join("Cargo.toml");
    let mut outside: DocumentMut = read(&path)?.parse()?;
    outside.remove("workspace");
    Ok(fs::write(path, outside.to_string())?)
}
