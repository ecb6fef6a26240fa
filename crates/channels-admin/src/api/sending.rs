//! Posting, waking the agent, and opening direct threads.

use std::sync::Arc;

use axum::http::Method;
use channels_core::admin::{AdminError, ConversationId};
use channels_core::{Address, Author, InstallId, Postable, RoomId, ThreadKind, ThreadRef, UserId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cx, Receipt, accepted};
use crate::table::{Accepted, Answer, Body, Code, Json, Route};

const LONGEST_ID: usize = 512;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::POST, "/posts", post, "Post in the bot's name. The agent remembers it"),
        Route::new(Method::POST, "/wakes", wake, "Have the agent answer a prompt. Only the answer is posted"),
        Route::new(Method::POST, "/direct-threads", open_direct, "The direct thread with a person, opened if need be"),
    ]
}

/// Where to write. Give one of `thread`, `room` and `user`. A conversation's id is a valid target.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Target {
    /// The agent's id.
    agent: String,
    /// The channel's name.
    channel: String,
    /// The install. Empty for an adapter with one set of credentials.
    #[serde(default)]
    install: InstallId,
    /// A conversation that exists.
    thread: Option<String>,
    /// A room, as its platform names it. The agent need not have been there.
    room: Option<RoomId>,
    /// A thread or topic in `room`.
    topic: Option<String>,
    /// A person, whose direct thread is opened if need be.
    user: Option<UserId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Post {
    to: Target,
    /// What to say. It is split to fit the platform.
    text: String,
    /// Whether the text is literal, and not Markdown.
    #[serde(default)]
    plain: bool,
    /// Makes the call safe to repeat: the same key in the same thread does nothing for the channel's `dedupe_ttl`.
    key: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wake {
    to: Target,
    /// What the agent is asked. Nobody else sees it.
    prompt: String,
    /// Whose rights the turn has. It needs an `id`.
    sender: Author,
    /// Makes the call safe to repeat, as for a post.
    key: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Direct {
    /// The agent's id.
    agent: String,
    /// The channel's name.
    channel: String,
    /// The install. Empty for an adapter with one set of credentials.
    #[serde(default)]
    install: InstallId,
    /// The platform's id for the person.
    user: UserId,
}

async fn post(cx: Arc<Cx>, Body(Post { to, text, plain, key }): Body<Post>) -> Answer<Accepted<Receipt>> {
    check_text("text", &text)?;
    check_id("key", &key)?;
    let to = find(&cx, to).await?;
    cx.admin.post(&to, if plain { Postable::Plain(text) } else { Postable::Markdown(text) }, &key).await?;
    Ok(accepted(&to))
}

async fn wake(cx: Arc<Cx>, Body(Wake { to, prompt, sender, key }): Body<Wake>) -> Answer<Accepted<Receipt>> {
    check_text("prompt", &prompt)?;
    check_id("sender.id", &sender.id)?;
    check_id("key", &key)?;
    let to = find(&cx, to).await?;
    cx.admin.wake(&to, sender, &prompt, &key).await?;
    Ok(accepted(&to))
}

async fn open_direct(cx: Arc<Cx>, Body(with): Body<Direct>) -> Answer<Json<Address>> {
    check_id("user", &with.user)?;
    Ok(Json(cx.admin.open_direct(&with.agent, &with.channel, &with.install, &with.user).await?))
}

async fn find(cx: &Cx, Target { agent, channel, install, thread, room, topic, user }: Target) -> Answer<Address> {
    match (thread, room, topic, user) {
        (Some(thread), None, None, None) => {
            Ok(cx.admin.address(&ConversationId { agent, channel, install, thread }).await?)
        }
        (None, None, None, Some(user)) => {
            check_id("to.user", &user)?;
            Ok(cx.admin.open_direct(&agent, &channel, &install, &user).await?)
        }
        (None, Some(room), topic, None) => {
            check_id("to.room", &room)?;
            topic.as_deref().map_or(Ok(()), |topic| check_id("to.topic", topic))?;
            let thread = match topic {
                Some(topic) => ThreadRef::new(ThreadKind::Thread, room).with_topic(topic),
                None => ThreadRef::new(ThreadKind::Room, room),
            };
            let new = Address::new(agent, channel, thread.with_install(install));
            // A conversation that exists knows its true kind, and what its adapter needs to reach it.
            match cx.admin.address(&ConversationId::from(&new)).await {
                Err(AdminError::NotFound(_)) => Ok(new),
                known => Ok(known?),
            }
        }
        _ => Err(Code::Invalid.because("`to` needs one of `thread`, `room` and `user`; `topic` goes with `room`")),
    }
}

fn check_text(field: &str, text: &str) -> Answer<()> {
    if text.trim().is_empty() { Err(Code::Invalid.because(format!("`{field}` is empty"))) } else { Ok(()) }
}

fn check_id(field: &str, id: &str) -> Answer<()> {
    if id.len() > LONGEST_ID || id.contains(char::is_control) {
        return Err(
            Code::Invalid.because(format!("`{field}` takes up to {LONGEST_ID} bytes, and no control character"))
        );
    }
    check_text(field, id)
}
