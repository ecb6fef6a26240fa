//! Telling what a reply says from what it quotes. Where there is doubt, the text stays.

use std::ops::Range;

/// How clients end "On such a day, somebody wrote:", in lower case.
const WROTE: [&str; 10] =
    ["wrote", "schrieb", "écrit", "escribió", "escreveu", "scritto", "schreef", "skrev", "написал", "写道"];
/// The names in the block of headers that Outlook puts above a quote, which it does not mark otherwise.
const FROM: [&str; 7] = ["from", "von", "de", "da", "van", "发件人", "差出人"];
const SENT: [&str; 10] =
    ["sent", "date", "gesendet", "envoyé", "enviado", "enviado el", "inviato", "verzonden", "发送时间", "送信日時"];
const FORWARD: [&str; 8] = ["fwd", "fw", "wg", "tr", "rv", "enc", "转发", "転送"];
const MOST_SIGNATURE_LINES: usize = 12;

pub struct Parts {
    pub said: String,
    pub quoted: String,
}

impl Parts {
    pub fn whole(lines: &[&str]) -> Self {
        Self { said: join(lines), quoted: String::new() }
    }
}

fn join(lines: &[&str]) -> String {
    lines.join("\n").trim_start_matches('\n').trim_end().to_owned()
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

/// Whether a line starts with one of these words and a colon.
fn is_field(line: &str, names: &[&str]) -> bool {
    let name = line.split_once([':', '：']).map(|(name, _)| name.trim_matches(['*', ' ', '\u{a0}']));
    name.is_some_and(|name| name.len() < 16 && names.contains(&&*name.to_lowercase()))
}

/// What is forwarded is the point of the email, though it looks like a quote.
pub fn is_forward(subject: &str) -> bool {
    is_field(subject, &FORWARD)
}

/// Where a block of headers starts, with the rule above it.
fn header_block(lines: &[&str]) -> Option<usize> {
    let is_block =
        |at: &usize| is_field(lines[*at], &FROM) && lines[at + 1..].iter().take(3).any(|line| is_field(line, &SENT));
    let at = (0..lines.len()).find(is_block)?;
    let rule = lines[..at].iter().rposition(|line| !is_blank(line));
    Some(
        rule.filter(|above| ["-----", "_____", "─────"].iter().any(|rule| lines[*above].starts_with(rule)))
            .unwrap_or(at),
    )
}

/// Where the sentence that introduces the quote at `quote` starts. Clients wrap it, so it goes back to its date.
fn attribution(lines: &[&str], quote: usize) -> Option<usize> {
    let last = lines[..quote].iter().rposition(|line| !is_blank(line))?;
    let mut starts = (last.saturating_sub(2)..=last).rev().take_while(|at| !is_blank(lines[*at]));
    let has_date = |line: &str| {
        let words = line.split_whitespace().filter(|word| !word.contains('@'));
        words.flat_map(str::chars).filter(char::is_ascii_digit).count() >= 4
    };
    let start = starts.find(|at| has_date(lines[*at]));
    let sentence = lines[start.unwrap_or(last)..=last].join(" ").to_lowercase();
    let (has_verb, has_address) = (WROTE.iter().any(|verb| sentence.contains(verb)), sentence.contains('@'));
    let signs = [start.is_some(), has_verb, has_address].into_iter().filter(|sign| *sign).count();
    (sentence.trim_end().ends_with([':', '：']) && signs >= 2).then_some(start.unwrap_or(last))
}

/// The quote that is no part of the answer: one at the end, or the only one if a client introduced it. Quotes that
/// are answered one by one stay.
fn marked_quote(lines: &[&str]) -> Option<Range<usize>> {
    let is_quoted = |line: &&str| line.starts_with('>');
    let end = lines.iter().rposition(is_quoted)? + 1;
    let start = lines[..end].iter().rposition(|line| !is_quoted(line) && !is_blank(line)).map_or(0, |at| at + 1);
    let (introduced, is_only) = (attribution(lines, start), !lines[..start].iter().any(is_quoted));
    let is_last = unsigned(&lines[end..]).iter().all(|line| is_blank(line));
    (is_last || (is_only && introduced.is_some())).then(|| introduced.unwrap_or(start)..end)
}

/// Without a signature that is marked as one, or that a phone added.
fn unsigned<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let lines = &lines[..lines.iter().rposition(|line| !is_blank(line)).map_or(0, |at| at + 1)];
    let mark = lines.iter().rposition(|line| *line == "-- ").filter(|at| lines.len() - at <= MOST_SIGNATURE_LINES);
    let is_boast = |line: &str| {
        let device = line.trim().strip_prefix("Sent from my ").or(line.trim().strip_prefix("Get Outlook for "));
        device.is_some_and(|device| {
            ["iPhone", "iPad", "Galaxy", "Android", "iOS"].iter().any(|one| device.starts_with(one))
        })
    };
    &lines[..mark.unwrap_or(lines.len() - usize::from(lines.last().is_some_and(|line| is_boast(line))))]
}

/// A reply's own words, and the earlier mail that it carries along.
pub fn split(lines: &[&str]) -> Parts {
    let (above, below) = lines.split_at(header_block(lines).unwrap_or(lines.len()));
    let quote = marked_quote(above).unwrap_or(above.len()..above.len());
    let said = join(unsigned(&[&above[..quote.start], &above[quote.end..]].concat()));
    if said.is_empty() {
        return Parts::whole(lines);
    }
    Parts { said, quoted: join(&[&above[quote], below].concat()) }
}
