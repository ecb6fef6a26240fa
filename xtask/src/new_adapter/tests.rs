//! What needs no build. `cargo xtask check-scaffold` does the rest.

use std::collections::BTreeMap;

use tempfile::TempDir;

use super::*;

fn checkout() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    check::copy_workspace(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), copy.path()).unwrap();
    copy
}

fn contents(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    files_under(root).unwrap().into_iter().map(|file| (file.clone(), fs::read(root.join(file)).unwrap())).collect()
}

#[test]
fn a_bad_or_taken_name_is_explained_and_changes_nothing() {
    let root = checkout();
    run(root.path(), &["first"]).unwrap();
    let before = contents(root.path());
    let malformed = ["", "Acme", "a_b", "9a", "a--b", "a-", "../a", "a b", "é", &"a".repeat(33)];
    let taken = ["first", "kit", "guide", "sqlite", "default", "prelude", "tools", "card", "profile", "string", "type"];
    for (names, reason) in [(&malformed[..], "cannot name an adapter"), (&taken, "is taken by")] {
        for name in names {
            let error = run(root.path(), &[name]).unwrap_err().to_string();
            assert!(error.contains(reason), "{name}: {error}");
        }
    }
    let docs = root.path().join("docs");
    for (args, reason) in [
        (&["a", "--out", docs.to_str().unwrap()][..], "new or empty folder"),
        (&["a", "--out"], "needs a value"),
        (&["a", "--git", "url"], "go with --out"),
        (&["a", "--path", docs.to_str().unwrap()], "a checkout of Channels"),
        (&["a", "--title", "B"], "a title is the name"),
        (&["a", "b"], "unexpected b"),
        (&["a", "--force"], "unexpected --force"),
    ] {
        let error = run(root.path(), args).unwrap_err().to_string();
        assert!(error.contains(reason), "{args:?}: {error}");
    }
    assert!(before == contents(root.path()));
}

#[test]
fn a_workspace_that_cannot_be_wired_is_left_as_it_was() {
    let root = checkout();
    fs::write(root.path().join("crates/channels-agent/src/adapters.rs"), "").unwrap();
    let before = contents(root.path());
    assert!(run(root.path(), &["first"]).unwrap_err().to_string().contains("has no line with"));
    assert!(before == contents(root.path()));
}

#[test]
fn the_name_is_spelled_for_each_place() {
    let root = checkout();
    run(root.path(), &["tin-can2"]).unwrap();
    run(root.path(), &["ecan", "--title", "eCan"]).unwrap();
    let text = |path: &str| read(&root.path().join(path)).unwrap();
    assert!(text("crates/channels-agent/src/adapters.rs").contains(" as tin_can2, TinCan2;\n"));
    assert!(text("crates/channels-agent/src/adapters.rs").contains(" as ecan, ECan;\n"));
    assert!(text("tests/fakes.rs").contains("    channels_adapter_discord,\n    channels_adapter_ecan,\n"));
    assert!(text("crates/channels-cli/Cargo.toml").contains("tin-can2 = [\"channels-agent/tin-can2\"]"));
    assert!(text("docs/tin-can2.md").starts_with("# Tin Can2\n"));
    for (file, bytes) in contents(&root.path().join("crates/channels-adapter-tin-can2")) {
        let text = format!("{} {}", file.display(), String::from_utf8(bytes).unwrap());
        assert!(!text.to_lowercase().contains("acme"), "{}", file.display());
    }
}

#[test]
fn a_crate_of_its_own_gets_ours_from_where_it_is_told() {
    let (root, out) = (checkout(), tempfile::tempdir().unwrap());
    let (before, version) = (contents(root.path()), env!("CARGO_PKG_VERSION"));
    let checkout = root.path().canonicalize().unwrap();
    let core = checkout.join("crates/channels-core");
    for (folder, flags, place) in [
        ("registry", &[][..], None),
        ("git", &["--git", "file:///a \"b\""], Some(("git", "file:///a \"b\""))),
        ("path", &["--path", checkout.to_str().unwrap()], Some(("path", core.to_str().unwrap()))),
    ] {
        let out = out.path().join(folder);
        run(root.path(), &[&["first", "--out", out.to_str().unwrap()], flags].concat()).unwrap();
        let text = read(&out.join("Cargo.toml")).unwrap();
        assert!(!text.contains("workspace = true"), "{text}");
        let manifest: toml_edit::DocumentMut = text.parse().unwrap();
        let entry = manifest["dependencies"]["channels-core"].as_inline_table().unwrap();
        let entry: Vec<_> = entry.iter().map(|(key, value)| (key, value.as_str().unwrap())).collect();
        assert_eq!(entry, Vec::from_iter([("version", version)].into_iter().chain(place)));
    }
    assert!(before == contents(root.path()));
}
