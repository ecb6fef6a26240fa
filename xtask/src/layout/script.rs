//! From a link map and the instructions that ran, to a linker script that puts those together.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

/// The bytes of code that did not run which one pattern less is worth. Short patterns also outlast renames.
const SLACK: u64 = 128;

const HEAD: &str = "\
/* Written by `cargo xtask layout`. Each crate's functions that a server runs go together, so that the others are
   never paged in. A pattern that no longer matches costs memory and nothing else. */
SECTIONS { .text.hot : {
";

/// The functions of one name, which may be several instances of a generic one.
#[derive(Default)]
struct Code {
    ran: bool,
    bytes: u64,
}

/// A line of lld's map, such as `1f00 1f00 1c 16 /libtokio-HASH.rlib(HASH-member.o):(.text.NAME)`.
struct Section<'a> {
    addresses: Range<u64>,
    owner: &'a str,
    member: &'a str,
    /// Empty for assembly, which has one section to a file.
    name: &'a str,
}

impl<'a> Section<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let number = |at| u64::from_str_radix(line.split_whitespace().nth(at)?, 16).ok();
        let (place, name) = line.strip_suffix(')')?.split_once("):(.text")?;
        let (archive, member) = place.split_once(".rlib(")?;
        let (owner, start) = (archive.rsplit_once("/lib")?.1.rsplit_once('-')?.0, number(0)?);
        Some(Self { addresses: start..start + number(2)?, owner, member: member.split_once('-')?.1, name })
    }
}

/// `ran` holds the addresses of instructions.
pub fn write(map: &str, ran: &BTreeSet<u64>) -> String {
    let (mut script, mut crates) = (HEAD.to_owned(), BTreeMap::<&str, BTreeMap<String, Code>>::new());
    for Section { addresses, owner, member, name } in map.lines().filter_map(Section::parse) {
        let has_run = ran.range(addresses.clone()).next().is_some();
        if !name.is_empty() {
            let code = crates.entry(owner).or_default().entry(without_hash(name)).or_default();
            (code.ran, code.bytes) = (code.ran || has_run, code.bytes + addresses.end - addresses.start);
        } else if has_run {
            let _ = writeln!(script, "*lib{owner}-*:*-{member}(.text)");
        }
    }
    for (owner, functions) in &crates {
        let mut patterns = Vec::new();
        cover(&Vec::from_iter(functions), 0, &mut patterns);
        if !patterns.is_empty() {
            let _ = writeln!(script, "*lib{owner}-*:*(.text{})", patterns.join(" .text"));
        }
    }
    script + "} } INSERT BEFORE .text;\n"
}

/// A pattern for the section that holds in every build. No such pattern is the start of another.
fn without_hash(section: &str) -> String {
    let hash = section.rfind("17h").filter(|at| section.as_bytes().get(at + 19) == Some(&b'E'));
    hash.map_or_else(|| format!("{section} "), |at| format!("{}17h*", &section[..at]))
}

/// Patterns for those of the sorted functions that ran. All have the same first `depth` bytes.
fn cover(functions: &[(&String, &Code)], depth: usize, patterns: &mut Vec<String>) {
    let Some(spared) = functions.iter().filter(|(_, code)| code.ran).count().checked_sub(1) else { return };
    let others: u64 = functions.iter().filter(|(_, code)| !code.ran).map(|(_, code)| code.bytes).sum();
    if others <= SLACK * spared as u64 {
        let start = &functions[0].0[..depth];
        return patterns.push(if start.ends_with([' ', '*']) {
            start.trim_end().to_owned()
        } else {
            format!("{start}*")
        });
    }
    for alike in functions.chunk_by(|(a, _), (b, _)| a.as_bytes().get(depth) == b.as_bytes().get(depth)) {
        cover(alike, depth + 1, patterns);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_take_in_what_ran_and_leave_out_the_rest() {
        let line = |(at, name)| format!("  {at}000 {at}000 1000 16  /lib/libacme-0f.rlib(0f-acme.o):(.text.{name})\n");
        let names = ["_ZN4acme4send17h0123456789abcdefE", "_ZN4acme4sent17h0123456789abcdefE", "step", "step_back"];
        let map: String = names.into_iter().enumerate().map(line).collect();
        let script = super::write(&map, &[0x10, 0x2fff].into());
        assert!(script.contains("\n*libacme-*:*(.text._ZN4acme4send* .text.step)\n"), "{script}");
    }
}
