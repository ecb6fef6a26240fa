//! The comparison as an SVG: a small bar chart for each row, each on a linear scale of its own.

use super::comparison::{Comparison, Row};
use super::table::times;
use crate::options::options;
use crate::server::Side;

const MARGIN: usize = 24;
const PANEL: usize = 420;
const LINE: usize = 21;
/// Where the bars start in a panel, and the length of the longest.
const BARS: usize = 78;
const LONGEST: f64 = 200.0;

/// It paints its own ground, so that it is legible on a page whose theme is not the system's.
const STYLE: &str = "
svg { --ground: #fff; --ink: #1f2328; --soft: #59636e; --ours: #0969da; --floor: #8cb8ea; --peer: #afb8c1 }
@media (prefers-color-scheme: dark) {
  svg { --ground: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --ours: #4493f8; --floor: #2c5282; --peer: #59636e }
}
text { font: 13px system-ui, sans-serif; fill: var(--soft) }
.title, .label, text.ours { fill: var(--ink); font-weight: 600 }
.title { font-size: 17px }
.ground { fill: var(--ground) }
rect.ours { fill: var(--ours) }
rect.floor { fill: var(--floor) }
rect.peer { fill: var(--peer) }
";

fn text(class: &str, x: usize, y: usize, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{words}</text>\n")
}

pub fn chart(comparison: &Comparison, machine: &str) -> String {
    let rows: Vec<_> = comparison.rows().into_iter().filter(|row| row.goal.is_some()).collect();
    let (top, panel_height) = (MARGIN + 72, (comparison.sides.len() + 2) * LINE);
    let (width, height) = (2 * (MARGIN + PANEL), top + rows.len().div_ceil(2) * panel_height + 12);
    let title =
        format!("CPU, delay and memory: less is better{}", if options().is_quick { " (quick run)" } else { "" });
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         height=\"{height}\" role=\"img\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <rect class=\"ground\" width=\"100%\" height=\"100%\" rx=\"8\"/>\n"
    );
    svg += &text("title", MARGIN, MARGIN + 14, &title);
    let key = "Against fake platforms. The floor is a bare relay that stores nothing. Ratios are to Channels.";
    svg += &text("note", MARGIN, MARGIN + 36, key);
    for (at, row) in rows.into_iter().enumerate() {
        svg += &panel(comparison, row, MARGIN + at % 2 * PANEL, top + at / 2 * panel_height);
    }
    svg + &text("note", MARGIN, height - MARGIN + 4, machine) + "</svg>\n"
}

fn panel(comparison: &Comparison, row: &Row, x: usize, mut y: usize) -> String {
    let most = comparison.sides.iter().filter_map(|&side| comparison.value(side, row)).fold(0.0, f64::max);
    let mut svg = text("label", x, y, row.label);
    for &side in &comparison.sides {
        y += LINE;
        let (class, ratio) = match side {
            Side::Binary => ("ours", None),
            Side::Floor => ("floor", None),
            _ => ("peer", comparison.ratio(side, Side::Binary, row)),
        };
        svg += &text(class, x, y, side.name());
        let Some(value) = comparison.value(side, row) else {
            svg += &text(class, x + BARS, y, "failed");
            continue;
        };
        // A bar under two pixels would vanish.
        let (left, top, length) = (x + BARS, y - 12, (value / most * LONGEST).round().max(2.0) as usize);
        svg +=
            &format!("<rect class=\"{class}\" x=\"{left}\" y=\"{top}\" width=\"{length}\" height=\"15\" rx=\"1\"/>\n");
        let ratio = ratio.map(|ratio| format!(" ({})", times(ratio))).unwrap_or_default();
        svg += &text(class, left + length + 6, y, &(row.show(value) + &ratio));
    }
    svg
}
