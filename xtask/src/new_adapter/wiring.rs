//! The edits that make a new crate part of the workspace, the facade, the binary and the tests. Each adds a line in
//! alphabetical order, so that two new adapters seldom meet in a merge.

use std::path::Path;

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value, value};

use super::{Files, Name, read};
use crate::Result;

/// Each source file with a list, the line that opens the list, and the line to add.
const LISTS: [(&str, &str, &str); 2] = [
    (
        "crates/channels-agent/src/adapters.rs",
        "adapters! {",
        "    \"acme-chat\": channels_adapter_acme_chat as acme_chat, AcmeChat;",
    ),
    ("tests/fakes.rs", "fakes! {", "    channels_adapter_acme_chat,"),
];

pub fn edits(root: &Path, name: &Name) -> Result<Files> {
    let (feature, package) = (name.feature(), name.package());
    let manifest = |path: &str| -> Result<_> { Ok((root.join(path), read(&root.join(path))?.parse::<DocumentMut>()?)) };
    let list = |entry: &str| Array::from_iter([entry]);

    let (workspace_path, mut workspace) = manifest("Cargo.toml")?;
    let version = workspace["workspace"]["package"]["version"].as_str().ok_or("the workspace has no version")?;
    let place = InlineTable::from_iter([("path", format!("crates/{package}")), ("version", version.to_owned())]);
    add(&mut workspace["workspace"]["dependencies"], &package, place, "channels-adapter-")?;

    let (facade_path, mut facade) = manifest("crates/channels-agent/Cargo.toml")?;
    let optional = InlineTable::from_iter([("workspace", true), ("optional", true)]);
    add(&mut facade["dependencies"], &package, optional, "channels-adapter-")?;
    add(&mut facade["features"], feature, list(&format!("dep:{package}")), "dep:channels-adapter-")?;

    let (binary_path, mut binary) = manifest("crates/channels-cli/Cargo.toml")?;
    add(&mut binary["features"], feature, list(&format!("channels-agent/{feature}")), "channels-agent/")?;
    let all = binary["features"]["adapters"].as_array_mut().ok_or("the binary has no feature `adapters`")?;
    let at = all.iter().take_while(|other| other.as_str() < Some(feature)).count();
    all.insert_formatted(at, Value::from(feature).decorated("\n    ", ""));

    let (tests_path, mut tests) = manifest("tests/Cargo.toml")?;
    let with_fake = InlineTable::from_iter([("workspace", Value::from(true)), ("features", list("fake").into())]);
    add(&mut tests["dev-dependencies"], &package, with_fake, "channels-adapter-")?;

    let manifests = [(workspace_path, workspace), (facade_path, facade), (binary_path, binary), (tests_path, tests)];
    let mut files = Files::from(manifests.map(|(path, document)| (path, document.to_string())));
    for (path, opening, new) in LISTS {
        let (text, new) = (read(&root.join(path))?, name.fill(new));
        let mut lines: Vec<_> = text.lines().collect();
        let start = lines.iter().position(|line| *line == opening);
        let start = start.ok_or(format!("{path} has no line with `{opening}` to add to"))? + 1;
        lines.insert(start + lines[start..].iter().take_while(|line| **line < new.as_str()).count(), &new);
        files.push((root.join(path), lines.join("\n")));
    }
    Ok(files)
}

/// Adds an entry among those of its kind, whose key or value holds `kind`. It never becomes the first of them, which
/// may carry their comment.
fn add(table: &mut Item, key: &str, new: impl Into<Value>, kind: &str) -> Result<()> {
    let table: &mut Table = table.as_table_mut().ok_or(format!("there is no table to add {key} to"))?;
    let mut order: Vec<String> = table.iter().map(|(key, _)| key.to_owned()).collect();
    let is_alike = |other: &String| other.contains(kind) || table[other].to_string().contains(kind);
    let start = order.iter().position(is_alike).map_or(order.len(), |first| first + 1);
    let earlier = order[start..].iter().take_while(|other| is_alike(other) && other.as_str() < key).count();
    order.insert(start + earlier, key.to_owned());
    if table.insert(key, value(new)).is_some() {
        return Err(format!("the name {key} is taken by an entry of a Cargo.toml").into());
    }
    let place = |key: &str| order.iter().position(|known| known == key);
    table.sort_values_by(|left, _, right, _| place(left).cmp(&place(right)));
    Ok(())
}
