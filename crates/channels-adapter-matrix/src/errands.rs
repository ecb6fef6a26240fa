//! What a sync asks of the bot itself: to answer an invite, and to say that it cannot read a room.
//!
//! A sync tells of each only once, so they are stored with the cursor until they are done.

use std::time::Duration;

use channels_adapter_kit::api::Method;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::vault::store_error;
use channels_core::adapter::{Failure, PlatformResult};
use channels_core::{Author, ThreadKind, ThreadRef, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::adapter::Account;
use crate::{Matrix, decode};

const UNREADABLE: &str = "I cannot read messages in this room, because it is encrypted. \
                          Please invite me to a room without encryption.";
/// Messages wait meanwhile. A join over federation can take longer, and goes on without us.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_secs(60);
const MOST_TRIES: u32 = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    /// With the inviter, if the room is to be a direct one.
    Join(Option<String>),
    Decline,
    SayUnreadable,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Errand {
    pub room: String,
    pub task: Task,
    due: Timestamp,
    tries: u32,
}

impl Errand {
    pub fn new(room: &str, task: Task) -> Self {
        Self { room: room.to_owned(), task, due: Timestamp::default(), tries: 0 }
    }
}

impl Account {
    /// Whether `allow` lets this person in, in this room.
    pub fn allows(&self, author: &Author, room: &str) -> bool {
        self.cx.permits(author, &ThreadRef::new(ThreadKind::Room, room))
    }

    /// What to do about an invite.
    pub fn answer_to(&self, room: &str, invite: &Value) -> Option<Task> {
        let is_ours = |event: &&Value| event["type"] == "m.room.member" && event["state_key"] == self.me.as_str();
        let invites: Vec<_> = invite["invite_state"].list("events").iter().filter(is_ours).collect();
        // The inviter's server supplies this state, and could add an invite in another's name to the real one.
        let is_allowed = |event: &&Value| decode::author(event, &self.me).is_some_and(|who| self.allows(&who, room));
        let last = invites.last()?;
        if !invites.iter().all(is_allowed) {
            tracing::info!(room, inviter = last.string("sender"), "an invite is declined: neither is on `allow`");
            return Some(Task::Decline);
        }
        Some(Task::Join(last.given("sender").filter(|_| last["content"]["is_direct"] == true).map(str::to_owned)))
    }
}

impl Matrix {
    /// Tries those that are due, and says whether there were any.
    pub(crate) async fn run_errands(&self, account: &Account, errands: &mut Vec<Errand>) -> bool {
        let (now, began) = (Timestamp::now(), tokio::time::Instant::now());
        let mut tried = false;
        for mut errand in std::mem::take(errands) {
            if errand.due > now || began.elapsed() > PATIENCE {
                errands.push(errand);
                continue;
            }
            tried = true;
            let Err(error) = self.run(account, &errand).await else { continue };
            errand.tries += 1;
            if error.failure.may_pass() && errand.tries < MOST_TRIES {
                errand.due = now + if let Failure::RateLimited { wait, .. } = error.failure { wait } else { PAUSE };
                errands.push(errand);
            } else {
                tracing::warn!(room = errand.room, task = ?errand.task, "it could not be done: {error}");
            }
        }
        tried
    }

    async fn run(&self, account: &Account, Errand { room, task, .. }: &Errand) -> PlatformResult<()> {
        let change = |verb| self.server.v3(Method::POST, &["rooms", room, verb]).json(&json!({})).timeout(PATIENCE);
        match task {
            Task::Join(direct_with) => {
                if let Some(user) = direct_with {
                    self.note_direct(user, room).await?;
                }
                change("join").send().await?;
            }
            Task::Decline => drop(change("leave").send().await?),
            Task::SayUnreadable => {
                // As the transaction's id, the key covers a crash before it is stored.
                let key = format!("unreadable:{room}");
                if account.cx.get(&key).await.map_err(store_error)?.is_none() {
                    let content = json!({ "msgtype": "m.notice", "body": UNREADABLE, "m.mentions": {} });
                    self.emit(room, "m.room.message", &key, &content).await?;
                    account.cx.set(&key, Some("said".into()), None).await.map_err(store_error)?;
                }
            }
        }
        Ok(())
    }
}

/// How long until the next of them is due.
pub(crate) fn next_due(errands: &[Errand]) -> Option<Duration> {
    errands.iter().map(|errand| errand.due.since(Timestamp::now())).min()
}
