//! Reactions, one of which is the status.

use channels_core::adapter::{Failure, PlatformResult, Reactions, Status};
use channels_core::http::Method;
use channels_core::{MessageId, ThreadRef, async_trait};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::GitHub;
use crate::adapter::Running;
use crate::decode::Item;
use crate::limits::PAGE;
use crate::target::{ASKED, Said, Target};

/// All that GitHub has: the names in REST and in GraphQL, then what else people call each.
const REACTIONS: [(&str, &str, &[&str]); 8] = [
    ("+1", "THUMBS_UP", &["👍", "thumbsup"]),
    ("-1", "THUMBS_DOWN", &["👎", "thumbsdown"]),
    ("laugh", "LAUGH", &["😄", "😆", "😂", "smile", "laughing", "joy"]),
    ("confused", "CONFUSED", &["😕"]),
    ("heart", "HEART", &["❤"]),
    ("hooray", "HOORAY", &["🎉", "tada"]),
    ("rocket", "ROCKET", &["🚀"]),
    ("eyes", "EYES", &["👀"]),
];

fn names(emoji: &str) -> PlatformResult<(&'static str, &'static str)> {
    let is_modifier = |c| matches!(c, '\u{FE0F}' | '\u{1F3FB}'..='\u{1F3FF}');
    let emoji = emoji.trim().trim_matches(':').trim_end_matches(is_modifier);
    let is_it = |name: &&str| name.eq_ignore_ascii_case(emoji);
    let known = REACTIONS.iter().find(|(rest, graph, others)| [*rest, *graph].iter().chain(*others).any(is_it));
    let known = known.ok_or_else(|| Failure::Rejected.because("GitHub's reactions are 👍 👎 😄 😕 ❤️ 🎉 🚀 👀"))?;
    Ok((known.0, known.1))
}

/// The id of our reaction, when another process made it.
async fn find_own(live: &Running, thread: &ThreadRef, path: &str, content: &str) -> PlatformResult<Option<u64>> {
    let path = format!("{path}?content={}&per_page={PAGE}", content.replace('+', "%2B"));
    let mut page = 1;
    loop {
        let answer = live.api.repo(thread, Method::GET, &format!("{path}&page={page}"), None).await?;
        let own = answer.json::<Vec<Item>>()?.into_iter().find(|reaction| live.me.writer(reaction).is_self);
        if own.is_some() || answer.last_page().is_none_or(|last| last <= page) {
            return Ok(own.and_then(|reaction| reaction.id));
        }
        page += 1;
    }
}

#[async_trait]
impl Reactions for GitHub {
    async fn react(&self, thread: &ThreadRef, message: &MessageId, emoji: &str, add: bool) -> PlatformResult<()> {
        let (live, said, (content, graph_content)) = (self.live.get()?, Said::parse(message)?, names(emoji)?);
        let Some(path) = said.path().map(|path| path + "/reactions") else {
            let variables = json!({ "id": said.node, "content": graph_content });
            let operation = if add { "React" } else { "Unreact" };
            return live.api.graph(thread, operation, variables).await.map(|_: IgnoredAny| ());
        };
        let key = (Target::of(thread)?.repository_id, path.clone(), content);
        if add {
            let answer = live.api.repo(thread, Method::POST, &path, Some(&json!({ "content": content }))).await?;
            answer.json::<Item>()?.id.into_iter().for_each(|id| self.reacted.insert(key.clone(), id));
            return Ok(());
        }
        let id = match self.reacted.remove(&key) {
            Some((_, id)) => Some(id),
            None => find_own(&live, thread, &path, content).await?,
        };
        let Some(id) = id else { return Ok(()) };
        match live.api.repo(thread, Method::DELETE, &format!("{path}/{id}"), None).await {
            Err(error) if error.failure != Failure::MessageGone => Err(error),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Status for GitHub {
    async fn set(&self, thread: &ThreadRef, text: Option<&str>) -> PlatformResult<()> {
        let Some(asked) = thread.route(ASKED) else { return Ok(()) };
        self.react(thread, &asked.into(), "eyes", text.is_some()).await
    }
}
