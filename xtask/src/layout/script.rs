//! From a link map and the instructions that ran, to a linker script that puts those together.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

/// The bytes of code that did not run which one pattern less is worth. Short patterns also outlast renames.
const SLACK: u64 = 128;
/// In the paths of the binary's own object files, which are in no archive.
const OWN: &str = "/deps/channels-";

const HEAD: &str = "\
/* Written by `cargo xtask layout`. The functions that a server runs go together, so that the others are never paged
   in. A pattern that no longer matches costs memory and nothing else. */
SECTIONS { .text.hot : {
KEEP(*(.init)) KEEP(*(.fini)) *(.plt) *crt1.o(.text) *crtbegin*.o(.text) *libc_nonshared.a:*(.text)
";

/// What one pattern can name: a function, or all instances of a generic one.
#[derive(Default)]
struct Code {
    ran: bool,
    bytes: u64,
}

/// A line of lld's map, such as `1f00 1f00 1c 16 /libtokio-HASH.rlib(HASH-member.o):(.text.NAME)`.
struct Section<'a> {
    addresses: Range<u64>,
    /// A pattern for its crate's files.
    files: String,
    member: &'a str,
    /// Empty for assembly, which has one section to a file.
    name: &'a str,
}

impl<'a> Section<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let number = |at| u64::from_str_radix(line.split_whitespace().nth(at)?, 16).ok();
        let (place, name) = line.strip_suffix(')')?.split_once(":(.text")?;
        let addresses = number(0)?..number(0)? + number(2)?;
        let Some((archive, member)) = place.trim_end_matches(')').split_once(".rlib(") else {
            return place.contains(OWN).then(|| Self { addresses, files: format!("*{OWN}*"), member: "", name });
        };
        let files = format!("*lib{}-*:*", archive.rsplit_once("/lib")?.1.rsplit_once('-')?.0);
        Some(Self { addresses, files, member: member.split_once('-')?.1, name })
    }
}

/// The sets hold the addresses of instructions: those of a plain server, and those of all adapters and providers.
pub fn write(map: &str, plain: &BTreeSet<u64>, all: &BTreeSet<u64>) -> String {
    let sections = Vec::from_iter(map.lines().filter_map(Section::parse));
    // The first pattern that matches places a function. With another compiler the hashes differ, and it is the second.
    let first = place(&sections, plain, |name| format!("{name} "));
    [HEAD, &first, &place(&sections, all, without_hash), "} } INSERT BEFORE .text;\n"].concat()
}

/// Lines for the sections that ran, each crate's together.
fn place(sections: &[Section], ran: &BTreeSet<u64>, pattern: fn(&str) -> String) -> String {
    let (mut lines, mut crates) = (String::new(), BTreeMap::<&str, BTreeMap<String, Code>>::new());
    for Section { addresses, files, member, name } in sections {
        let has_run = ran.range(addresses.clone()).next().is_some();
        if !name.is_empty() {
            let code = crates.entry(files).or_default().entry(pattern(name)).or_default();
            code.ran |= has_run;
            code.bytes += addresses.end - addresses.start;
        } else if has_run {
            let _ = writeln!(lines, "{files}-{member}(.text)");
        }
    }
    for (files, functions) in &crates {
        let mut patterns = Vec::new();
        cover(&Vec::from_iter(functions), 0, &mut patterns);
        if !patterns.is_empty() {
            let _ = writeln!(lines, "{files}(.text{})", patterns.join(" .text"));
        }
    }
    lines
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
        let names = ["_ZN4acme4send17h0123456789abcdefE", "_ZN4acme4send17h1123456789abcdefE", "step", "step_back"];
        let map = String::from_iter(names.into_iter().enumerate().map(line))
            + "  4000 4000 1000 16  /deps/channels-0f.channels.0f-cgu.0.rcgu.o:(.text.main)\n";
        let script = super::write(&map, &[0x10, 0x4000].into(), &[0x10, 0x2fff].into());
        let lines = Vec::from_iter(script.lines().filter(|line| line.starts_with('*')));
        let first = ["*/deps/channels-*(.text*)", "*libacme-*:*(.text._ZN4acme4send17h0*)"];
        assert_eq!(lines, [first[0], first[1], "*libacme-*:*(.text._* .text.step)"]);
    }
}
