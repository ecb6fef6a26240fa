//! Threads, by the headers `References` and `In-Reply-To`.
//!
//! A conversation is one correspondent's part of a thread, so quoting somebody else's ids opens nothing of theirs.

use aws_lc_rs::digest::{SHA256, digest};
use channels_core::{ThreadKind, ThreadRef};

use crate::mail::address::Address;
use crate::mail::headers::{Headers, message_ids, one_line};

/// In a route: the subject of the next email.
pub(crate) const SUBJECT: &str = "subject";
/// In a route: the ids that the next email refers to. The last is the one that it answers.
pub(crate) const REFERENCES: &str = "references";
/// Starts the id of a sender who is not proved.
pub(crate) const UNVERIFIED: &str = "unverified:";
/// Starts the id that a thread which the agent began refers to. Resend chooses each email's own.
const OWN: &str = "<channels.";
/// Besides the first. A header's line holds 998 characters.
const MOST_REFERENCES: usize = 8;
const MAX_REFERENCES: usize = 980;

pub(crate) fn hash(text: &str) -> String {
    hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..16])
}

/// The id that stands for a thread that the agent began.
pub(crate) fn own_root(topic: &str, agent: &Address) -> String {
    format!("{OWN}{topic}@{}>", agent.domain())
}

/// The thread of an email, and whether it answers another. `fallback` stands in for a missing Message-ID.
pub(crate) fn of(sender: &str, headers: Headers<'_>, id: &str, subject: &str, fallback: &str) -> (ThreadRef, bool) {
    let [references, parent] = ["references", "in-reply-to"].map(|name| headers.all(name).join(" "));
    let mut chain: Vec<_> = message_ids(&references).collect();
    chain.extend(message_ids(&parent).take(1).filter(|parent| !references.contains(parent)));
    let is_reply = !chain.is_empty();
    let bracketed = format!("<{}>", id.trim().trim_matches(['<', '>']));
    chain.extend(message_ids(&bracketed).take(1));

    let root = chain.first().copied().unwrap_or(fallback);
    let own = root.strip_prefix(OWN).and_then(|rest| rest.split_once('@')).map(|(topic, _)| topic);
    let topic = own.filter(|topic| topic.bytes().all(|byte| byte.is_ascii_hexdigit()) && !topic.is_empty());
    let topic = topic.map_or_else(|| hash(root), str::to_owned);

    if chain.len() > MOST_REFERENCES + 1 {
        chain.drain(1..chain.len() - MOST_REFERENCES);
    }
    while chain.len() > 2 && chain.iter().map(|id| id.len() + 1).sum::<usize>() > MAX_REFERENCES {
        chain.remove(1);
    }
    let subject = one_line(subject);
    let has_prefix = subject.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("re:"));
    let subject = if has_prefix { subject } else { format!("Re: {subject}").trim_end().to_owned() };
    let thread = ThreadRef::new(ThreadKind::Direct, sender).with_topic(topic);
    (thread.with_route(SUBJECT, subject).with_route(REFERENCES, chain.join(" ")), is_reply)
}
