//! Times parsing, rendering and splitting, on ordinary and on hostile input, at the sizes in its arguments.
//!
//! Each line of its output is JSON: an input's name, and the milliseconds of its slowest use at each size.

use std::hint::black_box;
use std::time::{Duration, Instant};

use channels_markdown::{CommonMark, Cut, Dialect, Document, Html, Limit, Options};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const REPLY: &str = "## Getting started\n\nThe **quick** way is to run `setup` and read [the guide](https://example.com/guide). \
    It takes a minute or two, and nothing else needs to change on your machine.\n\n- One thing to *check*\n- Another\n\n\
    ```sh\nsetup --all\n```\n\n";

/// A name, a start, what is repeated before the middle, and what is repeated as often after it.
const INPUTS: [[&str; 4]; 16] = [
    ["A usual reply", "", REPLY, ""],
    ["Prose", "", "A plain sentence of some length, as most replies have. ", ""],
    ["One word", "", "語", ""],
    ["Flags", "", "🇫🇷", ""],
    ["Code", "```\n", "let x = y + 1;\n", ""],
    ["A table", "| a | b |\n|---|---|\n", "| one | two |\n", ""],
    ["Many lists", "", "- - - - a\n", ""],
    ["Many images", "", "![a](b)", ""],
    ["Unclosed links", "", "[a](", ""],
    ["Unclosed emphasis", "", "*a **b _c* ", ""],
    ["Unclosed tags", "", "<a @here &", ""],
    ["Nested quotes", "", "> ", ""],
    ["Nested lists in quotes", "", "> - 1. ", ""],
    ["Nested emphasis", "", "*a **a ", " a** a*"],
    ["Nested brackets", "", "[", "]"],
    ["Nested images", "", "![", "](b)"],
];

fn main() -> Result<(), std::num::ParseIntError> {
    let sizes = std::env::args().skip(1).map(|size| size.parse()).collect::<Result<Vec<usize>, _>>()?;
    for [name, start, before, after] in INPUTS {
        let times = sizes.iter().map(|size| {
            let count = size / (before.len() + after.len());
            let source = format!("{start}{}end{}", before.repeat(count), after.repeat(count));
            let markdown = fastest(|| split(&Document::parse(&source), &CommonMark::FULL, Limit::chars(12_000)));
            let html = fastest(|| split(&Document::parse(&source), &Html::BASIC, Limit::utf16(4096)));
            let unfinished = fastest(|| split(&Document::unfinished(&source), &CommonMark::FULL, Limit::chars(12_000)));
            markdown.max(html).max(unfinished).as_secs_f64() * 1000.0
        });
        println!("{}", serde_json::json!([name, times.collect::<Vec<_>>()]));
    }
    Ok(())
}

fn split(document: &Document<'_>, dialect: &dyn Dialect, limit: Limit) {
    let mut cut = Cut { dialect, options: Options::default(), limit, from: 0, not_before: 0 };
    while let Some(part) = black_box(document.part(cut)) {
        cut.from = part.end;
    }
}

/// The fastest of the runs that start within 20 ms.
fn fastest(run: impl Fn()) -> Duration {
    let (start, mut best) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(20) {
        let lap = Instant::now();
        run();
        best = best.min(lap.elapsed());
    }
    best
}
