//! The rules that keep platforms out of shared code, and out of each other's builds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;

const FACADE: &str = "channels-agent";
const RUNTIME: &str = "channels-runtime";
const KIT: &str = "channels-adapter-kit";
const ADAPTER: &str = "channels-adapter-";

/// An adapter, as `[package.metadata.channels]` in its manifest describes it.
struct Platform<'a> {
    /// The facade's feature, and the end of the adapter's crate name.
    feature: &'a str,
    /// What shared code may not say. None for a name that is an everyday word.
    brand: Option<&'a str>,
    /// The crate that only this adapter may pull in.
    client: Option<&'a str>,
    /// The feature of another adapter that this one offers under its own name.
    builds_on: Option<&'a str>,
}

impl<'a> Platform<'a> {
    fn of(package: &'a Value) -> Option<Self> {
        let feature = package["name"].as_str().filter(|name| *name != KIT)?.strip_prefix(ADAPTER)?;
        let stated = &package["metadata"]["channels"];
        let [brand, client, builds_on] = ["brand", "client", "builds_on"].map(|key| stated[key].as_str());
        Some(Self { feature, brand, client, builds_on })
    }

    fn crates(&self) -> impl Iterator<Item = String> {
        self.client.map(String::from).into_iter().chain([format!("{ADAPTER}{}", self.feature)])
    }
}

pub fn check(root: &Path) -> Result<()> {
    let metadata = crate::abilities::metadata(root)?;
    let packages = metadata["packages"].as_array().ok_or("cargo metadata lists no packages")?;
    let platforms: Vec<_> = packages.iter().filter_map(Platform::of).collect();
    let brands: Vec<_> = platforms.iter().filter_map(|platform| platform.brand).collect();
    // Those that are not published are tests, examples and this tool.
    let names = packages.iter().filter(|package| package["publish"].is_null()).filter_map(|it| it["name"].as_str());

    let mut faults = Vec::new();
    for name in names {
        let is_adapter = name.starts_with(ADAPTER) && name != KIT;
        let is_back_end = name.starts_with(ADAPTER) || name.starts_with("channels-state-");
        if is_back_end && dependencies(root, name, &["--all-features"])?.contains(RUNTIME) {
            faults.push(format!("{name} depends on {RUNTIME}"));
        }
        if !is_adapter && name != FACADE {
            find_brands(root, &Path::new("crates").join(name).join("src"), &brands, &mut faults)?;
        }
    }
    for platform in &platforms {
        if let Err(error) = find_other_clients(root, platform.feature, &platforms, &mut faults) {
            faults.push(error.to_string());
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn find_other_clients(root: &Path, feature: &str, platforms: &[Platform<'_>], faults: &mut Vec<String>) -> Result<()> {
    let built = dependencies(root, FACADE, &["--features", feature])?;
    let base = platforms.iter().find(|platform| platform.feature == feature).and_then(|platform| platform.builds_on);
    for (owner, name) in platforms.iter().flat_map(|owner| owner.crates().map(|name| (owner.feature, name))) {
        match (owner == feature || Some(owner) == base, built.contains(&name)) {
            (false, true) => faults.push(format!("the feature {feature} pulls in {name}")),
            (true, false) => {
                faults.push(format!("the feature {feature} does not use {name}, which its manifest names as `client`"))
            }
            _ => {}
        }
    }
    Ok(())
}

fn find_brands(root: &Path, path: &Path, brands: &[&str], faults: &mut Vec<String>) -> Result<()> {
    if root.join(path).is_dir() {
        let mut entries = fs::read_dir(root.join(path))?;
        return entries.try_for_each(|entry| find_brands(root, &path.join(entry?.file_name()), brands, faults));
    }
    for (line, number) in String::from_utf8_lossy(&fs::read(root.join(path))?).lines().zip(1..) {
        let found = brands.iter().filter(|name| mentions(line, name));
        faults.extend(found.map(|name| format!("{}:{number}: shared code names {name}", path.display())));
    }
    Ok(())
}

/// Whether the name is there with its capital, or as part of an identifier, path or string. Alone in another letter
/// case it may be an ordinary noun.
fn mentions(line: &str, name: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    let joints = ["_", "-", "\"", "/", "::", ".com", ".org"];
    let is_joined = |(at, _)| {
        joints.iter().any(|joint| lower[..at].ends_with(joint) || lower[at + name.len()..].starts_with(joint))
    };
    line.contains(name) || lower.match_indices(&name.to_ascii_lowercase()).any(is_joined)
}

/// Every crate that a user of this package builds.
fn dependencies(root: &Path, package: &str, features: &[&str]) -> Result<BTreeSet<String>> {
    let tree = cargo(root, &[&["tree", "--edges=no-dev", "--prefix=none", "--package", package], features].concat())?;
    Ok(tree.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect())
}

pub fn cargo(root: &Path, args: &[&str]) -> Result<String> {
    let output = Command::new(env!("CARGO")).current_dir(root).args(args).output()?;
    if !output.status.success() {
        return Err(format!("cargo {}: {}", args.join(" "), String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_platform_is_told_from_a_noun() {
        for line in ["// as on Slack", "kind == \"slack\"", "SLACK_BOT_TOKEN", "is_slack()", "slack::post", "SlackId"] {
            assert!(super::mentions(line, "Slack"), "{line}");
        }
        for line in ["const SLACK: usize = 128;", "// leave some slack."] {
            assert!(!super::mentions(line, "Slack"), "{line}");
        }
    }
}
