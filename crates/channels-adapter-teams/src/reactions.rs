//! Reactions, which Teams knows by names of its own.

use channels_adapter_kit::api::Method;
use channels_adapter_kit::emoji::Emoji;
use channels_core::adapter::{Failure, PlatformResult, Reactions};
use channels_core::{MessageId, ThreadRef, async_trait};

use crate::Teams;

const NAMES: [(&str, &str); 10] = [
    ("👍", "like"),
    ("❤️", "heart"),
    ("😆", "laugh"),
    ("😮", "surprised"),
    ("🙁", "sad"),
    ("😠", "angry"),
    ("👀", "1f440_eyes"),
    ("✅", "2705_whiteheavycheckmark"),
    ("🚀", "launch"),
    ("📌", "1f4cc_pushpin"),
];

/// The emoji that a name stands for, or else the name. Most start with their code point.
pub(crate) fn emoji(name: &str) -> String {
    let listed = NAMES.iter().find(|(_, known)| *known == name).map(|(emoji, _)| emoji.to_string());
    let coded = || char::from_u32(u32::from_str_radix(name.split_once('_')?.0, 16).ok()?).map(String::from);
    listed.or_else(coded).unwrap_or_else(|| name.to_owned())
}

fn name(given: &str) -> Option<&str> {
    let emoji = Emoji::find(given).map(|emoji| emoji.text);
    let listed = NAMES.iter().find(|(known, _)| Some(*known) == emoji).map(|(_, name)| *name);
    listed.or(given.is_ascii().then(|| given.trim_matches(':')))
}

#[async_trait]
impl Reactions for Teams {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let unknown = || Failure::Rejected.because("give this reaction by Teams' id for it, such as `1f440_eyes`");
        let (method, name) = (if add { Method::PUT } else { Method::DELETE }, name(emoji).ok_or_else(unknown)?);
        self.activities(method, thread, &[message, "reactions", name]).send().await?;
        Ok(())
    }
}
