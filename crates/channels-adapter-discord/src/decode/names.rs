//! Mentions, channel links, emoji and times, as a person sees them.

use channels_adapter_kit::json::Fields;
use serde_json::Value;
use serenity::all::Timestamp;

use crate::directory::{Directory, Roles};
use crate::setup::Running;

/// Longer than anything that Discord writes between angle brackets.
const MAX_TAG: usize = 128;

pub(super) fn display_name<'a>(user: &'a Value, member: &'a Value) -> &'a str {
    member.given("nick").or(user.given("global_name")).unwrap_or(user.string("username"))
}

pub(super) struct Names<'a> {
    pub live: &'a Running,
    pub directory: &'a Directory,
    pub roles: Option<&'a Roles>,
}

impl Names<'_> {
    /// Discord's picker offers the bot's role beside the bot, under the same name.
    pub fn is_own_role(&self, id: &str) -> bool {
        self.roles.and_then(|roles| roles.get(id)?.bot.as_ref()) == Some(&self.live.id)
    }

    /// What is not known stays as it was written.
    pub fn resolve(&self, text: &str, message: &Value) -> String {
        let mut pieces = text.split('<');
        let mut out = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let tag = piece.split_once('>').filter(|(tag, _)| tag.len() <= MAX_TAG);
            match tag.and_then(|(tag, rest)| Some((self.shown(tag, message)?, rest))) {
                Some((shown, rest)) => out.extend([&shown, rest]),
                None => out.extend(["<", piece]),
            }
        }
        out
    }

    fn shown(&self, tag: &str, message: &Value) -> Option<String> {
        if let Some(id) = tag.strip_prefix('@') {
            let (id, role) = (id.trim_start_matches('!'), id.strip_prefix('&'));
            let name = match role {
                _ if id == self.live.id || role.is_some_and(|role| self.is_own_role(role)) => &self.live.handle,
                Some(role) => self.roles?.get(role)?.name.as_str(),
                None => {
                    let user = message.list("mentions").iter().find(|user| user["id"] == id)?;
                    display_name(user, &user["member"])
                }
            };
            return Some(format!("@{name}"));
        }
        if let Some(id) = tag.strip_prefix('#') {
            return Some(format!("#{}", self.directory.channels.get(id)?.name));
        }
        match tag.split(':').collect::<Vec<_>>()[..] {
            ["t", seconds, ..] => Some(Timestamp::from_unix_timestamp(seconds.parse().ok()?).ok()?.to_string()),
            ["" | "a", name, id] if id.parse::<u64>().is_ok() => Some(format!(":{name}:")),
            [command, id] if command.starts_with('/') && id.parse::<u64>().is_ok() => Some(command.to_owned()),
            _ => None,
        }
    }
}
