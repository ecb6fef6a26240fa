//! Whether an email is from whom it says. A webhook's signature proves only that Resend received it.
//!
//! Resend receives through Amazon SES, which puts its verdict in the topmost `Authentication-Results`. A sender can
//! add such headers below it, and chooses the envelope and the greeting that SES quotes within it. So only DMARC
//! counts: its clause comes last, and it alone is about the domain in `From`.

use super::address::Address;
use super::headers::Headers;

const HEADER: &str = "authentication-results";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Proved,
    /// The domain publishes no policy.
    Unknown,
    Failed,
}

pub fn of(headers: Headers<'_>, from: &Address) -> Proof {
    verdict(headers, from).unwrap_or(Proof::Failed)
}

fn verdict(headers: Headers<'_>, from: &Address) -> Option<Proof> {
    // With two of either, there is no telling which one the verdict belongs to.
    let authors = headers.all("from");
    let is_one = |author: &String| Address::parse(author).is_some_and(|author| author == *from);
    if headers.entries(HEADER).count() > 1 || authors.len() > 1 || !authors.iter().all(is_one) {
        return None;
    }
    let results = headers.all(HEADER).into_iter().next()?.to_ascii_lowercase();
    let (before, clause) = results.trim().strip_prefix("amazonses.com;")?.split_once("dmarc=")?;
    let before = before.trim_end();
    let [result, about] = clause.trim_end_matches(';').split_whitespace().collect::<Vec<_>>()[..] else { return None };
    if !(before.is_empty() || before.ends_with(';')) || about.strip_prefix("header.from=")? != from.domain() {
        return None;
    }
    match result {
        "pass" => Some(Proof::Proved),
        "none" => Some(Proof::Unknown),
        _ => None,
    }
}
