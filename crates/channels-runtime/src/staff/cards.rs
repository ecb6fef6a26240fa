//! Approval cards that go to the agent's `approvals_to`.

use channels_core::adapter::transcript::Item;
use channels_core::adapter::{Role, SendKey};
use channels_core::display::ToolStage;
use channels_core::settings::ToolDisplayMode;
use channels_core::state::RecordKey;
use channels_core::{Action, Address, Author, Destination, MessageRef, PendingApproval};

use crate::limiter::backoff;
use crate::present::{Presenter, Scene, body_of};
use crate::route::decision_in;
use crate::run::label;
use crate::stored::{Errand, Note, Write, decode, space};
use crate::{Phrase, rooms, turn};

const TRIES: u32 = 3;

/// Where cards go. `None` if the platform will not say.
pub async fn locate(scene: &Scene, to: &Destination) -> Option<Address> {
    let conversation = &scene.conversation;
    for tries in 1..=TRIES {
        match rooms::address(&conversation.shared, &conversation.agent().id, to).await {
            Ok(address) => return Some(address),
            Err(_) if tries < TRIES => tokio::time::sleep(backoff(tries)).await,
            Err(error) => tracing::error!(channel = %conversation.channel.id, "no approver is reached: {error}"),
        }
    }
    None
}

/// Shows a stage of an approval on its card at `to`, and tells the requester what the model will not.
pub fn show(presenter: &mut Presenter<'_>, approval: &PendingApproval, stage: ToolStage<'_>, to: &Address) {
    let (conversation, PendingApproval { code, call, requester, .. }) = (&presenter.scene.conversation, approval);
    let there = conversation.shared.channel_of(&to.agent, &to.channel);
    let display = there.map_or(ToolDisplayMode::Cards, |channel| channel.tool_display(false));
    let who = format!("{} ({}, {})", label(&requester.name), conversation.place(), label(&requester.id));
    let asked_by = (conversation.say_to_staff(Phrase::AskedBy, &[]), who);
    let for_staff = Scene { author: Author::default(), ..presenter.scene.clone() };
    let (body, _) = body_of(for_staff.tool_card(call, stage, display, Some(asked_by)));
    let card = SendKey(code.clone());
    if let ToolStage::Approval { .. } = stage {
        let errand = Some(Box::new(Errand::Card { code: code.clone(), origin: approval.address.clone() }));
        let write = Write { track: true, errand, ..for_staff.approval_prompt(body, code) };
        conversation.post_at(presenter.ledger, to, Some(card), write, Some(&requester.id));
    } else {
        let write = Write::new(body, Role::Progress).replacing(MessageRef::Sent(card));
        conversation.post_at(presenter.ledger, to, None, write, Some(&requester.id));
    }
    match stage {
        // A page shows an outcome only for a call that it knows.
        ToolStage::Approved(_) => presenter.line(Item::ToolCall(call.clone())),
        _ if requester.is_service() => {}
        ToolStage::Approval { .. } => presenter.notice(Phrase::ApprovalSent, &[("tool", &call.name)]),
        ToolStage::Denied(None) => presenter.notice(Phrase::Expired, &[("tool", &call.name)]),
        _ => {}
    }
}

/// Has an approval that nobody can see count as denied, and says so.
pub fn give_up(presenter: &mut Presenter<'_>, code: &str) {
    let mut waiting = presenter.ledger.saved.waiting.iter_mut();
    let Some(waiting) = waiting.find(|waiting| waiting.approval.code == code) else { return };
    waiting.unseen = true;
    let tool = waiting.approval.call.name.clone();
    presenter.notice(Phrase::ApprovalUnsent, &[("tool", &tool)]);
}

/// Passes a decision on if its approval is another conversation's, which checks it. Says whether it was.
pub async fn pass_on(scene: &Scene, action: &Action, is_let_in: bool) -> bool {
    let (conversation, agent) = (&scene.conversation, scene.conversation.agent());
    let has_cards = agent.settings.approvals_to.as_ref().is_some_and(|to| to.adapter == conversation.channel.name);
    let Some((code, _)) = decision_in(action).filter(|_| has_cards) else { return false };
    let record = conversation.record(&RecordKey::new(space::APPROVAL, code)).await;
    let Some(Ok(PendingApproval { address, .. })) = record.map(|record| decode(&record.value)) else { return false };
    let at = conversation.address(&scene.thread);
    if address.agent != agent.id || rooms::is_same_thread(&address, &at) {
        return false;
    }
    let note = Note::Decide { by: scene.author.clone(), action: action.clone(), at, is_let_in };
    conversation.update(|ledger| {
        if turn::once(ledger, scene.number) {
            conversation.send_note(ledger, &address, note);
        }
    });
    true
}
