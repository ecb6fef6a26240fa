//! Posts that a platform accepts, and later reports as failed.
//!
//! A copy of each post rides on a commit that is made anyway, and expires. A report parks that copy.

use std::time::Duration;

use channels_core::adapter::{Content, Failure, LateFailures, PlatformResult, Role, SendKey};
use channels_core::settings::TextFormat;
use channels_core::state::{RecordKey, StateResult};
use channels_core::{Author, Event, EventKind, File, InstallId, MessageId, MessageRef, Undelivered};
use serde::{Deserialize, Serialize};

use super::{Delivery, parking};
use crate::conversation::{Conversation, Ledger};
use crate::server::{LiveChannel, Shared};
use crate::stored::{self, Body, Op, Outgoing, Write, space};

/// One message that went out, as an entry of the outbox that would send it again.
#[derive(Serialize, Deserialize)]
struct Posted {
    /// It has the key of the entry that it was part of.
    send: Outgoing,
    /// How much of that entry was out before it.
    after: Option<usize>,
}

/// Not the conversation's own, since a report need not say which that is.
fn record_key(channel: &str, install: &InstallId, post: &MessageRef) -> RecordKey {
    let (MessageRef::Id(MessageId(name)) | MessageRef::Sent(SendKey(name))) = post;
    RecordKey::new(space::POSTED, stored::digest(&[channel, install, name]))
}

impl Delivery<'_> {
    /// How long a report may take, if one can come.
    fn report_time(&self) -> Option<Duration> {
        let (LateFailures::ByKey(time) | LateFailures::ById(time)) =
            self.conversation.channel.adapter.profile().late_failures?;
        Some(time)
    }

    /// Makes a post, and keeps what `copy` gives under the name that a report would use.
    pub(super) async fn watched(
        &self,
        key: &SendKey,
        copy: impl Fn() -> Option<Op>,
        post: impl Future<Output = PlatformResult<Option<MessageId>>>,
    ) -> PlatformResult<Option<MessageId>> {
        let reports = self.conversation.channel.adapter.profile().late_failures;
        if let Some(LateFailures::ByKey(time)) = reports {
            self.keep(&MessageRef::Sent(key.clone()), copy(), time);
        }
        let id = post.await?;
        if let (Some(LateFailures::ById(time)), Some(id)) = (reports, &id) {
            self.keep(&MessageRef::Id(id.clone()), copy(), time);
        }
        Ok(id)
    }

    fn keep(&self, name: &MessageRef, op: Option<Op>, time: Duration) {
        let (Some(op), Outgoing { key, at, turn, owner, .. }) = (op, self.outgoing) else { return };
        let (key, thread) = (key.clone(), self.thread.clone());
        let send = Outgoing { key, at: *at, turn: *turn, thread, op, owner: owner.clone(), resumes: None };
        self.conversation.update(|ledger| {
            let record = record_key(&ledger.key.channel, &ledger.key.install, name);
            let posted = stored::encode(&Posted { send, after: ledger.saved.sending.sent });
            ledger.put(record, posted, Some(ledger.now() + time), owner.as_ref());
        });
    }

    /// What sends this one message of `write` again. A tool's progress is not worth it.
    pub(super) fn copy(&self, write: &Write, content: Content<'_>, is_whole: bool) -> Option<Op> {
        let body = match content {
            _ if write.role == Role::Progress => return None,
            Content::File(File { name, mime_type, .. }) => {
                Body::File { id: self.file_copy(), name: name.clone(), mime_type: mime_type.clone() }
            }
            Content::Text(text) if !is_whole || matches!(write.body, Body::File { .. }) => match text.format {
                TextFormat::Plain => Body::Plain(text.body.to_owned()),
                TextFormat::Markdown => Body::Rendered(text.body.to_owned()),
            },
            _ => write.body.clone(),
        };
        Some(Op::Write(Write { approval: write.approval.clone(), ..Write::new(body, write.role) }))
    }

    fn file_copy(&self) -> String {
        stored::digest(&[&self.outgoing.key.0, "copy"])
    }

    /// The file's own record goes once it is sent.
    pub(super) fn keep_file(&self, file: &File) {
        let Some(time) = self.report_time() else { return };
        let record = stored::record_of(self.conversation.key(), space::FILE, &self.file_copy());
        let (expires, owner) = (self.conversation.now() + time, self.outgoing.owner.as_ref());
        self.conversation.update(|ledger| ledger.put(record, file.bytes.clone(), Some(expires), owner));
    }
}

/// Gives a report the thread and person of its post. False if it is surely about no post that is kept.
pub async fn aim_report(shared: &Shared, channel: &LiveChannel, event: &mut Event) -> StateResult<bool> {
    let EventKind::Undelivered(report) = &event.kind else { return Ok(true) };
    let record = shared.state.get(&record_key(&channel.id, &event.thread.id.install, &report.post)).await?;
    let Some(Ok(Posted { send, .. })) = record.map(|record| stored::decode(&record.value)) else {
        // A key is stored before its post is made, and an id only after.
        return Ok(matches!(report.post, MessageRef::Id(_)));
    };
    (event.thread, event.author) = (send.thread, Author::new(send.owner.unwrap_or_default(), ""));
    Ok(true)
}

/// Parks the post that a report names.
pub async fn take_report(conversation: &Conversation, report: Undelivered) {
    // The report may have outrun the answer to its post.
    let is_posting = |ledger: &Ledger| {
        let sending = &ledger.saved.sending;
        sending.doubt.is_some() && sending.retry_at.is_none_or(|at| at <= ledger.now())
    };
    if conversation.wait_until(|ledger| !is_posting(ledger)).await.is_err() {
        return;
    }
    let key = record_key(&conversation.key().channel, &conversation.key().install, &report.post);
    let Some(Ok(Posted { send, after })) = conversation.record(&key).await.map(|record| stored::decode(&record.value))
    else {
        tracing::warn!(channel = %conversation.channel.id, "a message that is not kept did not arrive: {}", report.reason);
        return;
    };
    let mut file = None;
    if let Some(Body::File { id, .. }) = send.body() {
        let key = stored::record_of(conversation.key(), space::FILE, id);
        file = conversation.record(&key).await.map(|record| (key, record.value));
    }
    conversation.recall_story(send.turn).await;
    let adapter = &conversation.channel.adapter;
    let repeats = adapter.read_back().is_none() && !adapter.profile().idempotent_sends;
    conversation.update(|ledger| {
        // If the answer to the post was lost, it is about to be made again, unless the failed one will count as sent.
        let is_next = ledger.outbox.front().is_some_and(|(_, next)| next.key == send.key);
        if repeats && is_next && ledger.saved.sending.sent == after {
            return;
        }
        ledger.delete(key);
        if let Some((key, bytes)) = file {
            ledger.put(key, bytes, None, send.owner.as_ref());
        }
        ledger.note_undelivered(send.turn, &report.reason);
        let failure = if report.window_closed { Failure::WindowClosed } else { Failure::Rejected };
        // A platform with idempotency keys would take the old key for a repeat.
        let send = Outgoing { key: SendKey(stored::unique()), ..send };
        parking::park(conversation, ledger, vec![send], &failure.because(report.reason));
    });
}
