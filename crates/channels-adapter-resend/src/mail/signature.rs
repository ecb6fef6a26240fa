//! A decision counts only if it is all of a message, and most clients add a signature without marking it.

const VERBS: [&str; 2] = ["approve", "deny"];
const CLOSINGS: [&str; 11] = [
    "thanks",
    "thank you",
    "many thanks",
    "cheers",
    "best",
    "regards",
    "best regards",
    "kind regards",
    "best wishes",
    "viele grüße",
    "mit freundlichen grüßen",
];
/// In the line with a name, which may go on with a title.
const MOST_WORDS: usize = 8;

fn words(line: &str) -> Vec<String> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The first line of a reply, if it is a decision and the sender only signs below it. Any other text could qualify the
/// decision or ask for more, so then the reply stays whole.
pub fn signed_decision<'a>(said: &'a str, sender: &str) -> Option<&'a str> {
    let mut lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().filter(|line| matches!(&words(line)[..], [verb, _] if VERBS.contains(&verb.as_str())))?;
    let mut below = lines.skip_while(|line| CLOSINGS.contains(&words(line).join(" ").as_str()));
    let Some(next) = below.next() else { return Some(first) };
    let (names, signer) = (words(sender), words(next));
    let is_rule = next.len() > 1 && next.chars().all(|c| "-_—".contains(c));
    // A name can also be a word that starts a sentence.
    let goes_on = |word: &str| word.starts_with(char::is_lowercase) && !names.iter().any(|name| name == word);
    let is_short = signer.len() <= MOST_WORDS && !next.split_whitespace().nth(1).is_some_and(goes_on);
    let is_name = is_short && signer.first().is_some_and(|word| names.contains(word));
    let has_postscript = below.any(|line| words(&line.replace('.', "")).first().is_some_and(|word| word == "ps"));
    ((is_rule || is_name) && !has_postscript).then_some(first)
}
