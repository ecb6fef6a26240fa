//! Addresses.

const MAX_LENGTH: usize = 254;

/// One address in lower case, with nothing in it that could end it in a header.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(String);

fn ends_address(c: char) -> bool {
    c.is_whitespace() || c.is_control() || "<>()[],;:\\\"".contains(c)
}

impl Address {
    /// Reads `ann@example.com` or `Ann <ann@example.com>`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let bare = text.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).map_or(text, |(_, bare)| bare);
        let (user, domain) = bare.split_once('@')?;
        let is_plain = bare.len() <= MAX_LENGTH && !bare.contains(ends_address) && !domain.contains('@');
        (is_plain && !user.is_empty() && domain.contains('.')).then(|| Self(bare.to_ascii_lowercase()))
    }

    /// Every address in a header or a text.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        text.split(ends_address).filter_map(Self::parse)
    }

    pub fn user(&self) -> &str {
        self.0.split('@').next().unwrap_or_default()
    }

    pub fn domain(&self) -> &str {
        self.0.rsplit('@').next().unwrap_or_default()
    }

    /// Without its `+tag`.
    pub fn untagged(&self) -> Self {
        Self(format!("{}@{}", self.user().split('+').next().unwrap_or_default(), self.domain()))
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The name before an address in angle brackets, unless it is still encoded.
pub fn name(text: &str) -> Option<&str> {
    Some(text.rsplit_once('<')?.0.trim().trim_matches('"')).filter(|name| !name.is_empty() && !name.starts_with("=?"))
}
