//! Writes the text of a block, opening and closing the spans around it.

use std::mem::{discriminant, take};
use std::ops::Range;

use super::Writer;
use crate::tree::{Kind, Piece, SpanKind, Style, covers};
use crate::{Span, Text};

/// Where inline text stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub bold: bool,
    /// The text's surroundings are not the source's, so what was no markup there may be markup here.
    pub guard_all: bool,
    pub one_line: bool,
    pub keep_space: bool,
    /// In a table made of pipes.
    pub in_cell: bool,
}

/// A span with its index in the tree. One that the layout adds has none.
type Open<'r> = (Option<usize>, Span<'r>);

#[derive(Default)]
pub(super) struct State<'r> {
    place: Place,
    open: Vec<Open<'r>>,
    wanted: Vec<Open<'r>>,
    /// Text is gathered until its style changes, because an escape can depend on the characters around it.
    text: String,
    guarded: Vec<bool>,
    is_code: bool,
}

impl<'r> Writer<'r> {
    pub(super) fn inline(&mut self, range: Range<usize>, place: Place) {
        let tree = self.with.tree;
        let Some(shown) = (if place.keep_space { Some(range.clone()) } else { tree.visible(range.clone()) }) else {
            return;
        };
        self.inline.place = place;
        let mut last = None;
        for piece in tree.pieces(shown.clone()) {
            if last.is_some_and(|last: Style| last.cell != piece.style.cell) {
                self.restyle(None, false, &range);
                self.gather(" | ", true);
            }
            self.restyle(piece.style.span, piece.style.kind == Kind::Code, &range);
            self.piece(&piece);
            last = Some(piece.style);
        }

        let next = tree.pieces(shown.end..tree.source.len()).next().map(|piece| piece.style);
        let next = next.filter(|next| last.is_some_and(|last| (last.block, last.cell) == (next.block, next.cell)));
        let next = next.filter(|_| range.end == self.window.end);
        self.flush(self.inline.open.is_empty(), next.is_some_and(|next| next.kind == Kind::Code));
        while let Some((id, span)) = self.inline.open.pop() {
            if next.is_some_and(|next| id.is_none_or(|id| tree.spans_around(next.span).any(|around| around == id))) {
                self.cut_short();
            }
            self.with.dialect.close(&mut self.out, span);
        }
    }

    fn piece(&mut self, piece: &Piece<'_>) {
        let Place { guard_all, one_line, .. } = self.inline.place;
        match piece.style.kind {
            Kind::Mark if !self.with.bare => {}
            Kind::HardBreak if self.with.layout.markdown && !one_line => self.gather("  \n", false),
            Kind::Target => {
                let link = piece.style.span.and_then(|span| self.with.tree.link(span));
                let is_written = self.inline.open.iter().any(|(id, _)| *id == piece.style.span);
                let Some(link) = link.filter(|_| !is_written) else { return };
                let parentheses = link.has_label() && !self.with.bare;
                if link.has_label() && piece.range.start == link.target && self.window.start < link.target {
                    self.gather(" ", false);
                }
                if parentheses && piece.range.start == link.target {
                    self.gather("(", true);
                }
                self.gather(piece.text, true);
                if parentheses && piece.range.end == link.extent.end {
                    self.gather(")", true);
                }
            }
            kind => {
                // Links in an image's description are not written, which frees the brackets around them.
                let in_image = self.inline.open.iter().any(|(_, span)| matches!(span, Span::Image(_)));
                self.gather(piece.text, guard_all || in_image || kind != Kind::Text);
            }
        }
    }

    fn gather(&mut self, text: &str, guarded: bool) {
        let state = &mut self.inline;
        if state.place.one_line && text.contains(['\n', '\r']) {
            state.text.push_str(&text.replace(['\n', '\r'], " "));
        } else {
            state.text.push_str(text);
        }
        state.guarded.resize(state.text.len(), guarded);
    }

    /// Opens and closes spans for text whose innermost span is `span`.
    fn restyle(&mut self, span: Option<usize>, is_code: bool, range: &Range<usize>) {
        if self.with.bare {
            return;
        }
        let mut wanted = take(&mut self.inline.wanted);
        self.writable_spans(span, range, &mut wanted);
        let mut is_code = is_code;
        if is_code && !self.with.layout.code_in_spans {
            // A link matters more than the look of its label.
            is_code = !wanted.iter().any(|(_, span)| is_link(*span));
            if is_code {
                wanted.clear();
            }
        }
        if wanted != self.inline.open || is_code != self.inline.is_code {
            self.flush(false, false);
            let kept = wanted.iter().zip(&self.inline.open).take_while(|(new, old)| new == old).count();
            let before = self.out.len();
            for (_, span) in self.inline.open.drain(kept..).rev() {
                self.with.dialect.close(&mut self.out, span);
            }
            for &(id, span) in &wanted[kept..] {
                self.with.dialect.open(&mut self.out, span);
                self.inline.open.push((id, span));
            }
            self.at_line_start &= self.out.len() == before;
            self.inline.is_code = is_code;
        }
        self.inline.wanted = wanted;
    }

    /// Fills `spans` with those around `innermost` that the dialect can write, outermost first.
    fn writable_spans(&self, innermost: Option<usize>, range: &Range<usize>, spans: &mut Vec<Open<'r>>) {
        let (tree, layout, place) = (self.with.tree, &self.with.layout, self.inline.place);
        spans.clear();
        spans.extend(tree.spans_around(innermost).filter_map(|id| {
            let span = match &tree.spans[id].kind {
                SpanKind::Bold(marker) => Span::Bold(marker),
                SpanKind::Italic(marker) => Span::Italic(marker),
                SpanKind::Strike(marker) => Span::Strike(marker),
                SpanKind::Link(link) if !covers(range, &link.extent) || !self.with.dialect.can_link(&link.url) => {
                    return None;
                }
                SpanKind::Link(link) if link.image && layout.images => Span::Image(&link.url),
                SpanKind::Link(link) if link.auto => Span::Autolink(&link.url),
                SpanKind::Link(link) if link.has_label() => Span::Link(&link.url),
                SpanKind::Link(_) => return None,
            };
            Some((Some(id), span))
        }));
        spans.extend(place.bold.then_some((None, Span::Bold("**"))));
        spans.reverse();

        let nests_freely = layout.markdown && !place.guard_all;
        let mut kept = 0;
        for index in 0..spans.len() {
            let span = spans[index].1;
            let repeats = |&(_, outer): &Open<'_>| match is_link(span) {
                true => is_link(outer),
                false => !nests_freely && discriminant(&outer) == discriminant(&span),
            };
            if !spans[..kept].iter().any(repeats) {
                spans.swap(kept, index);
                kept += 1;
            }
        }
        spans.truncate(kept);
    }

    /// Writes the gathered text. `code_goes_on` says that the window ends inside it.
    fn flush(&mut self, ends_line: bool, code_goes_on: bool) {
        if self.inline.text.is_empty() {
            return;
        }
        let mut text = take(&mut self.inline.text);
        let marks = if self.inline.is_code { self.with.dialect.code_span(&text) } else { None };
        if let Some(marks) = marks {
            self.neutralise();
            self.out.push_str(&marks.open);
            let start = self.out.len();
            self.with.dialect.code(&mut self.out, &text);
            self.escape_pipes(start);
            self.checked = self.out.len();
            if code_goes_on {
                self.cut_short();
            }
            self.out.push_str(&marks.close);
            self.at_line_start = false;
        } else {
            self.lines(&text, ends_line);
        }
        text.clear();
        self.inline.text = text;
        self.inline.guarded.clear();
    }

    fn lines(&mut self, text: &str, ends_line: bool) {
        let mut at = 0;
        for line in text.split('\n') {
            if at > 0 {
                self.break_line(line.is_empty() && at < text.len());
            }
            let (start, end) = (self.out.len(), at + line.len());
            let line = Text {
                text: line,
                guarded: &self.inline.guarded[at..end],
                starts_line: self.at_line_start,
                ends_line: ends_line || end < text.len(),
                span: self.inline.open.last().map(|&(_, span)| span),
            };
            self.with.dialect.text(&mut self.out, line);
            self.escape_pipes(start);
            self.at_line_start &= at == end;
            at = end + 1;
        }
    }

    fn break_line(&mut self, ends_paragraph: bool) {
        let interrupted = if self.with.layout.lines_in_spans { 0 } else { self.inline.open.len() };
        for &(_, span) in self.inline.open[..interrupted].iter().rev() {
            self.with.dialect.close(&mut self.out, span);
        }
        if self.with.layout.joins_lines && !ends_paragraph && !self.at_line_start && !self.out.ends_with("  ") {
            self.out.push_str("  ");
        }
        self.new_line(false);
        for &(_, span) in &self.inline.open[..interrupted] {
            self.with.dialect.open(&mut self.out, span);
        }
    }

    /// A table is cut into cells before anything else is read, so this holds for code too.
    fn escape_pipes(&mut self, start: usize) {
        if self.inline.place.in_cell && self.out[start..].contains('|') {
            let escaped = self.out[start..].replace('|', "\\|");
            self.out.replace_range(start.., &escaped);
        }
    }
}

fn is_link(span: Span<'_>) -> bool {
    matches!(span, Span::Link(_) | Span::Autolink(_) | Span::Image(_))
}
