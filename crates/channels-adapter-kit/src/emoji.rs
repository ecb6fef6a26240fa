//! Emoji and their names, for platforms that take one form only.

const TABLE: &str = include_str!(concat!(env!("OUT_DIR"), "/emoji.tsv"));

/// One of Unicode's emoji.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Emoji {
    /// Its fully qualified form.
    pub text: &'static str,
    /// Its skin tone, from 1 (light) to 5 (dark), if it has exactly one.
    pub tone: Option<u8>,
    /// Unicode's name for it without the tone.
    pub name: &'static str,
    codes: &'static str,
}

impl Emoji {
    /// The emoji that is written so, or that has this short code, with or without colons.
    pub fn find(given: &str) -> Option<Self> {
        // People's keyboards differ on the variation selector.
        let (text, code) = (given.replace('\u{fe0f}', ""), given.trim_matches(':'));
        let is_written_so = |emoji: &Self| emoji.text.chars().filter(|&c| c != '\u{fe0f}').eq(text.chars());
        TABLE.lines().filter_map(Self::parse).find(|emoji| is_written_so(emoji) || emoji.codes().any(|own| own == code))
    }

    /// Its short codes, such as `+1`, from gemoji.
    pub fn codes(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.codes.split_whitespace()
    }

    fn parse(line: &'static str) -> Option<Self> {
        let mut fields = line.split('\t');
        let (text, tone) = (fields.next()?, fields.next()?.parse().ok().filter(|tone| *tone > 0));
        Some(Self { text, tone, name: fields.next()?, codes: fields.next()? })
    }
}
