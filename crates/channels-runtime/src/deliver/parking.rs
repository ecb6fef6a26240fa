//! Parks sends, and holds those that wait for the person to write.

use std::time::Duration;

use channels_core::adapter::{Call, Failure, PlatformError, PlatformResult};
use channels_core::state::RecordKey;
use channels_core::{Author, ParkedKind};

use super::Delivery;
use crate::conversation::{Conversation, Ledger};
use crate::staff::errands;
use crate::stored::{self, Held, Inbound, Input, Op, Outgoing, ParkedWork, Write, space};

/// Invitations cost money, and the person's patience.
const BETWEEN_INVITATIONS: Duration = Duration::from_secs(24 * 3600);
/// Every commit writes their ids. Older ones stay parked, for the application to retry.
const MOST_HELD: usize = 64;

/// Parks sends of one thread as one piece of work.
pub(super) fn park(conversation: &Conversation, ledger: &mut Ledger, sends: Vec<Outgoing>, error: &PlatformError) {
    let Some(first) = sends.first() else { return };
    let (at, thread, owner) = (conversation.now(), first.thread.clone(), first.owner.clone());
    let is_held = error.failure == Failure::WindowClosed
        && conversation.channel.adapter.invitations().is_some()
        && matches!(&first.op, Op::Write(write) if write.is_answer());
    for send in sends.iter().filter(|_| !is_held) {
        send.errand().into_iter().for_each(|errand| errands::failed(conversation, ledger, errand));
        let Op::Write(Write { approval: Some(code), .. }) = &send.op else { continue };
        let asked = ledger.saved.waiting.iter_mut().filter(|waiting| waiting.approval.code == *code);
        asked.for_each(|waiting| waiting.unseen = true);
    }
    let author = Author::new(owner.clone().unwrap_or_default(), "");
    let retry =
        Inbound { number: 0, at, key: String::new(), thread: thread.clone(), author, input: Input::Resend(sends) };
    conversation.channel.count_parked();
    let id = ledger.park(conversation.address(&thread), ParkedKind::Send, &error.detail, vec![retry], at);
    if !is_held {
        return;
    }
    let held = &mut ledger.saved.held;
    if held.waiting.len() == MOST_HELD {
        held.waiting.remove(0);
    }
    held.waiting.push(id);
    if held.invited.is_none_or(|invited| at > invited + BETWEEN_INVITATIONS) {
        held.invited = Some(at);
        ledger.queue(Outgoing { owner, ..Outgoing::new(at, 0, &thread, Op::Invite) });
    }
}

impl Held {
    /// Whether this is the person's answer to the invitation.
    pub fn is_ended_by(&self, event: &Inbound) -> bool {
        event.writer().is_some() && self.invited.is_some_and(|invited| event.at >= invited)
    }

    /// Whether the retry with this key is still to be done.
    pub fn allows_retry(&mut self, key: &str) -> bool {
        let is_it = |id: &String| stored::retry_key(id, 0) == key;
        self.waiting.retain(|id| !is_it(id));
        !self.released.iter().any(is_it)
    }
}

/// Queues what was held, unless it has been retried or discarded since.
pub async fn release_held(conversation: &Conversation) {
    let mut found = Vec::new();
    for id in conversation.read(|ledger| ledger.saved.held.waiting.clone()) {
        let record = conversation.record(&RecordKey::new(space::PARKED, &id)).await;
        found.push((id, record.and_then(|record| stored::decode::<ParkedWork>(&record.value).ok())));
    }
    conversation.update(|ledger| {
        let Held { mut waiting, .. } = std::mem::take(&mut ledger.saved.held);
        for (id, work) in found {
            waiting.retain(|other| *other != id);
            let Some(work) = work else { continue };
            for event in work.retry {
                let Input::Resend(sends) = event.input else { continue };
                sends.into_iter().for_each(|send| ledger.queue(Outgoing { at: conversation.now(), ..send }));
            }
            ledger.delete(RecordKey::new(space::PARKED, &id));
            ledger.saved.held.released.push(id);
        }
        // A send may have been held during the reads. The person's next message releases it.
        ledger.saved.held.invited = waiting.first().map(|_| conversation.now());
        ledger.saved.held.waiting = waiting;
    });
}

impl Delivery<'_> {
    pub(super) async fn invite(&self) -> PlatformResult<()> {
        let Some(invitations) = self.conversation.channel.adapter.invitations() else { return Ok(()) };
        let key = &self.outgoing.key;
        let call = self.attempt(Call::Post, invitations.invite(self.thread, key));
        self.watched(key, || Some(Op::Invite), call).await.map(drop)
    }
}
