//! The text of an email that has only HTML.

use channels_adapter_kit::content::{label, unreadable};
use html2text::RcDom;
use html2text::render::RichAnnotation;

/// Parsing takes time with the square of the nesting, which only the count of tags bounds beforehand.
const MOST_TAGS: usize = 8000;
const MAX_BYTES: usize = 1 << 20;
/// Real mail nests a few dozen deep.
const MAX_DEPTH: usize = 200;
/// Wider than a paragraph, so that lines end where the sender ended them.
const WIDTH: usize = 4000;

pub async fn to_text(html: &str) -> String {
    let end = html.match_indices('<').nth(MOST_TAGS).map_or(html.len(), |(at, _)| at);
    let kept = html[..html.floor_char_boundary(end.min(MAX_BYTES))].to_owned();
    let is_cut = kept.len() < html.len();
    match tokio::task::spawn_blocking(move || render(&kept)).await.ok().flatten() {
        Some(text) if is_cut => format!("{}\n{text}", label("This email is too long, and its end is left out", &[])),
        Some(text) => text,
        None => unreadable("HTML"),
    }
}

fn is_shallow(dom: &RcDom) -> bool {
    let mut level = vec![dom.document.clone()];
    for _ in 0..MAX_DEPTH {
        level = level.iter().flat_map(|node| node.children.borrow().clone()).collect();
    }
    level.is_empty()
}

fn render(html: &str) -> Option<String> {
    // Tables lay mail out more often than they hold data, so their cells are read in order.
    let config = html2text::config::rich().raw_mode(true).allow_width_overflow();
    let dom = config.parse_html(html.as_bytes()).ok().filter(is_shallow)?;
    let mut text = String::new();
    for line in config.render_to_lines(config.dom_to_render_tree(&dom).ok()?, WIDTH).ok()? {
        let mut last_link = None;
        for piece in line.tagged_strings() {
            text.push_str(&piece.s);
            let link =
                piece.tag.iter().find_map(|tag| if let RichAnnotation::Link(url) = tag { Some(url) } else { None });
            // A link's address is repeated for each of its lines, so the text could outgrow the HTML many times.
            let is_new = |url: &&String| last_link != Some(*url) && text.len() < 2 * html.len();
            if let Some(url) = link.filter(is_new).filter(|url| url.starts_with("http") && **url != piece.s) {
                text.extend([" (", url, ")"]);
            }
            last_link = link;
        }
        text.push('\n');
    }
    Some(text)
}
