//! `cargo xtask new-adapter`: a working adapter from `xtask/templates`, in this workspace or on its own.

mod check;
mod manifest;
mod name;
#[cfg(test)]
mod tests;
mod wiring;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use check::check;
use manifest::Source;
use name::Name;

use crate::Result;

const USAGE: &str = "usage: cargo xtask new-adapter NAME [--title TITLE] [--out DIR [--path CHECKOUT | --git URL]]";
const TEMPLATES: &str = "xtask/templates/adapter";

/// Files with their whole new text. Nothing is written until all of them are known.
type Files = Vec<(PathBuf, String)>;

pub fn run(root: &Path, args: &[&str]) -> Result<()> {
    let (mut name, mut title, mut out, mut source) = (None, None, None, None);
    let mut args = args.iter().copied();
    while let Some(arg) = args.next() {
        let mut value = || args.next().filter(|value| !value.starts_with("--")).ok_or(format!("{arg} needs a value"));
        let is_repeated = match arg {
            "--title" => title.replace(value()?).is_some(),
            "--out" => out.replace(Path::new(value()?)).is_some(),
            "--path" => source.replace(Source::checkout(Path::new(value()?))?).is_some(),
            "--git" => source.replace(Source::Git(value()?.to_owned())).is_some(),
            _ => arg.starts_with('-') || name.replace(arg).is_some(),
        };
        if is_repeated {
            return Err(format!("unexpected {arg}\n{USAGE}").into());
        }
    }
    let name = Name::new(root, name.ok_or(USAGE)?, title)?;
    match (out, source) {
        (Some(out), source) => {
            on_its_own(root, &name, out, &source.unwrap_or(Source::Registry))?;
            println!("Wrote {}. Run `cargo test` there, and work through the REPLACE comments.", out.display());
        }
        (None, None) => {
            in_workspace(root, &name)?;
            let (package, page) = (name.package(), name.page());
            println!("Wrote crates/{package} and {}.", page.display());
            println!("Run `cargo test -p {package}`, work through the REPLACE comments, then run `cargo xtask docs`.");
        }
        (None, Some(_)) => return Err(format!("--path and --git go with --out\n{USAGE}").into()),
    }
    Ok(())
}

fn in_workspace(root: &Path, name: &Name) -> Result<()> {
    let mut files = Files::new();
    for (path, text) in templates(root, name)? {
        if path == Path::new("page.md") {
            files.push((root.join(name.page()), text));
        } else if !path.starts_with("examples") {
            files.push((root.join("crates").join(name.package()).join(path), text));
        }
    }
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        files.push((root.join("crates").join(name.package()).join(licence), read(&root.join(licence))?));
    }
    files.extend(wiring::edits(root, name)?);
    write(root, files)
}

fn on_its_own(root: &Path, name: &Name, out: &Path, source: &Source) -> Result<()> {
    if out.exists() && !fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(format!("{} is in the way: --out needs a new or empty folder", out.display()).into());
    }
    let mut files = vec![
        (out.join("rustfmt.toml"), read(&root.join("rustfmt.toml"))?),
        (out.join(".gitignore"), read(&root.join(".gitignore"))?),
    ];
    let page = name.fill(&read(&root.join(TEMPLATES).join("page.md"))?);
    for (path, text) in templates(root, name)? {
        let text = match path.to_str() {
            Some("page.md") => continue,
            // The page goes in without its title.
            Some("README.md") => text + page.split_once('\n').unwrap_or_default().1,
            Some("Cargo.toml") => manifest::on_its_own(&text, &read(&root.join("Cargo.toml"))?, source)?,
            _ => text,
        };
        files.push((out.join(path), text));
    }
    write(root, files)
}

/// The templates with the name filled in, by their paths in the crate.
fn templates(root: &Path, name: &Name) -> Result<Files> {
    let folder = root.join(TEMPLATES);
    let fill = |path: PathBuf| {
        // Under its own name, cargo would take the template for a crate.
        let target = name.fill(path.to_string_lossy().trim_end_matches(".in"));
        Ok((target.into(), name.fill(&read(&folder.join(path))?)))
    };
    files_under(&folder)?.into_iter().map(fill).collect()
}

/// The paths of a folder's files, relative to it, without builds and version control.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, kind) = (PathBuf::from(entry.file_name()), entry.file_type()?);
        if kind.is_file() {
            files.push(name);
        } else if kind.is_dir() && ![".git", "target", "node_modules"].iter().any(|skipped| name.ends_with(skipped)) {
            files.extend(files_under(&entry.path())?.into_iter().map(|inner| name.join(inner)));
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

fn write(root: &Path, mut files: Files) -> Result<()> {
    // The name's length and letters decide where lines break and how imports sort.
    for (_, text) in files.iter_mut().filter(|(path, _)| path.extension().is_some_and(|kind| kind == "rs")) {
        *text = formatted(root, text)?;
    }
    for (path, text) in files {
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

fn formatted(root: &Path, code: &str) -> Result<String> {
    let mut rustfmt = Command::new("rustfmt");
    rustfmt.current_dir(root).args(["--edition", "2024"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = rustfmt.spawn().map_err(|error| format!("cannot run rustfmt: {error}"))?;
    child.stdin.take().ok_or("rustfmt has no input")?.write_all(code.as_bytes())?;
    let output = child.wait_with_output()?;
    if output.status.success() { Ok(String::from_utf8(output.stdout)?) } else { Err("rustfmt failed".into()) }
}
