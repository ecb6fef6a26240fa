//! The steps `features` and `scaffold`.

use std::path::Path;

use super::archives;
use super::setup::{Setup, all, clone_head, run};
use crate::{Result, new_adapter};

const FACADE: &str = "channels-agent";
const BINARY: &str = "channels-cli";

/// The facade with no features and with each one alone, and the binary with one adapter.
pub fn features(setup: &Setup, _: &Path) -> Result<()> {
    let facade = setup.packages.iter().find(|package| package.name == FACADE).ok_or("there is no facade")?;
    let features = facade.features.keys().map(String::as_str).filter(|feature| *feature != "default");
    let cases = [""].into_iter().chain(features).map(|feature| (FACADE, feature)).chain([(BINARY, "web")]);
    all(cases.map(|(package, feature)| run(check_alone(setup, setup.head(), package, feature).arg("--locked"))))
}

fn check_alone(setup: &Setup, workspace: &Path, package: &str, feature: &str) -> std::process::Command {
    let selection = [format!("--package={package}"), format!("--features={feature}")];
    let mut cargo = setup.cargo(workspace, &["check", "--no-default-features"]);
    cargo.args(selection);
    cargo
}

pub fn scaffold(setup: &Setup, folder: &Path) -> Result<()> {
    all([outside(setup, &folder.join("outside")), inside(setup, &folder.join("inside"))])
}

/// As a stranger gets it: a crate of its own, on our published crates.
fn outside(setup: &Setup, folder: &Path) -> Result<()> {
    archives::unpack(setup, folder)?;
    let adapter = folder.join("adapter");
    new_adapter::run(setup.head(), &["outside", "--out", &adapter.to_string_lossy()])?;
    setup.lend_lock(&adapter)?;
    run(&mut setup.cargo(&adapter, &["test"]))
}

fn inside(setup: &Setup, copy: &Path) -> Result<()> {
    clone_head(setup.head(), copy)?;
    new_adapter::run(copy, &["inside"])?;
    run(&mut check_alone(setup, copy, BINARY, "inside"))
}
