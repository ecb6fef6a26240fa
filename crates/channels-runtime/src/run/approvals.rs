//! Calls that wait: for a decision, or for the answer to a question. A wait is stored state, and holds no task.
//!
//! Providers refuse a call with no result beside it, so a waiting call gets an interim one at once. Its outcome is
//! appended later as a fresh call and result, and memory is never rewritten.

use channels_core::adapter::Role;
use channels_core::admin::AppEvent;
use channels_core::agent::{Answer, Interrupt, ToolCall};
use channels_core::display::ToolStage;
use channels_core::state::RecordKey;
use channels_core::{Address, Author, Decision, PendingApproval};

use super::calls::{conclude, show};
use super::speaker::label;
use super::{interrupts, sign_in};
use crate::conversation::Ledger;
use crate::present::{Presenter, Scene};
use crate::rooms::is_same_thread;
use crate::route::new_code;
use crate::staff::cards;
use crate::stored::{self, Body, Needs, PendingCall, Remembered, Run, Suspended, Waiting, encode, space};

/// What it takes a look-up to know before an approval can be asked for.
pub struct Ticket {
    code: String,
    /// Where its card goes, if the agent has `approvals_to` and that can be reached.
    card: Option<Box<Address>>,
}

pub async fn ticket(scene: &Scene) -> Ticket {
    let card = match &scene.conversation.agent().settings.approvals_to {
        Some(to) => cards::locate(scene, to).await.map(Box::new),
        None => None,
    };
    Ticket { code: free_code(scene).await, card }
}

/// A code that no approval has or had.
async fn free_code(scene: &Scene) -> String {
    loop {
        let code = new_code();
        let is_free = async |space| scene.conversation.record(&RecordKey::new(space, &code)).await.is_none();
        if is_free(space::APPROVAL).await && is_free(space::DECISION).await {
            return code;
        }
    }
}

pub struct Request<'a> {
    pub call: ToolCall,
    pub ticket: Ticket,
    pub source: Option<String>,
    /// What asked for it, if the call is the responder's own.
    pub interrupt: Option<&'a Interrupt>,
}

pub fn ask(presenter: &mut Presenter<'_>, pending: PendingCall, source: Option<String>, ticket: Ticket) {
    let interim = "Awaiting approval. The call has not run; you will be told the outcome. Do not call it again.";
    conclude(presenter, &pending, Remembered::result(&pending.remembered(), interim, false));
    request(presenter, Request { call: pending.call, ticket, source, interrupt: None });
}

/// Shows the prompt, and stores the wait.
pub fn request(presenter: &mut Presenter<'_>, Request { call, ticket, source, interrupt }: Request<'_>) {
    let (scene, conversation) = (presenter.scene, &presenter.scene.conversation);
    let Some((requester, step)) = presenter.ledger.saved.run.as_ref().map(|run| (run.sender.clone(), run.step)) else {
        return;
    };
    let Ticket { code, card } = ticket;
    let latest = conversation.now() + conversation.agent().settings.approval_ttl;
    let expires = interrupt.and_then(|interrupt| interrupt.expires).map_or(latest, |own| own.min(latest));
    let interrupt = interrupt.map(|interrupt| interrupt.id.clone());
    let approval =
        PendingApproval { code: code.clone(), address: conversation.address(&scene.thread), requester, call, expires };
    presenter.ledger.put(
        RecordKey::new(space::APPROVAL, &approval.code),
        encode(&approval),
        None,
        Some(&approval.requester.id),
    );
    presenter.ledger.emit(&AppEvent::ApprovalRequested(approval.clone()), Some(&approval.requester.id));
    let is_unreachable = card.is_none() && conversation.agent().settings.approvals_to.is_some();
    let mut waiting = Waiting { approval, source, step, view: None, unseen: false, interrupt, card };
    if !is_unreachable {
        show_stage(presenter, &mut waiting, ToolStage::Approval { code: &code });
    }
    presenter.ledger.saved.waiting.push(waiting);
    if is_unreachable {
        cards::give_up(presenter, &code);
    }
}

fn show_stage(presenter: &mut Presenter<'_>, Waiting { approval, card, view, .. }: &mut Waiting, stage: ToolStage<'_>) {
    match card.as_deref().filter(|card| !is_same_thread(card, &approval.address)) {
        Some(card) => cards::show(presenter, approval, stage, card),
        None => presenter.tool(&approval.call, stage, view),
    }
}

/// Keeps the decision for audit, and has the prompt say who made it.
fn record(presenter: &mut Presenter<'_>, waiting: &mut Waiting, approved: bool, by: Option<&Author>) {
    let approval = &waiting.approval;
    let decision =
        Decision { approval: approval.clone(), approved, by: by.cloned(), at: presenter.scene.conversation.now() };
    presenter.ledger.delete(RecordKey::new(space::APPROVAL, &approval.code));
    let expires = presenter.scene.conversation.agent().settings.retention.map(|retention| decision.at + retention);
    let newest_first = format!("{:016x}{}", u64::MAX - decision.at.0, approval.code);
    for key in [RecordKey::new(space::DECISION, &approval.code), RecordKey::new(space::DECIDED, newest_first)] {
        presenter.ledger.put(key, encode(&decision), expires, Some(&approval.requester.id));
    }
    presenter.ledger.emit(&AppEvent::ApprovalDecided(Box::new(decision)), Some(&approval.requester.id));
    tracing::info!(
        tool = approval.call.name,
        code = approval.code,
        approved,
        by = by.map(|by| &*by.id),
        "an approval is settled"
    );
    if !waiting.unseen {
        let stage = by.filter(|_| approved).map_or(ToolStage::Denied(by), ToolStage::Approved);
        show_stage(presenter, waiting, stage);
    }
}

/// Takes calls up again in the run that has just begun.
pub fn take_up(ledger: &mut Ledger, calls: Vec<ToolCall>, step: u64) -> Vec<PendingCall> {
    let afresh = |call| PendingCall { memory_id: format!("call_{}", stored::unique()), ..PendingCall::new(call) };
    let pending: Vec<_> = calls.into_iter().map(afresh).collect();
    ledger.remember(Remembered::step("", pending.iter().map(PendingCall::remembered).collect(), Vec::new()));
    if let Some(run) = &mut ledger.saved.run {
        run.step = step;
    }
    pending
}

/// Where memory is not kept, brings back the turn that made a step's calls.
pub fn recall(ledger: &mut Ledger, step: u64) {
    ledger.saved.shelved.get(&step).cloned().into_iter().flatten().for_each(|entry| ledger.remember(entry));
}

pub fn enlist(ledger: &mut Ledger, pending: PendingCall) {
    ledger.saved.run.iter_mut().for_each(|run| run.calls.push(pending.clone()));
}

/// Applies a decision that has been checked, and begins the run that acts on it with the requester's rights.
pub fn decide(presenter: &mut Presenter<'_>, code: &str, approved: bool) {
    let (scene, saved) = (presenter.scene, &mut presenter.ledger.saved);
    let Some(at) = saved.waiting.iter().position(|waiting| waiting.approval.code == code) else { return };
    let mut waiting = saved.waiting.remove(at);
    let sender = waiting.approval.requester.clone();
    saved.run = Some(Run { event: scene.number, sender, memory_after: saved.last_memory, ..Run::default() });
    record(presenter, &mut waiting, approved, Some(&scene.author));
    recall(presenter.ledger, waiting.step);
    if let Some(id) = &waiting.interrupt {
        let call = PendingCall { is_approved: true, view: waiting.view, ..PendingCall::new(waiting.approval.call) };
        let answer = if approved { Answer::Approved } else { Answer::Denied };
        return interrupts::settle(presenter.ledger, id, waiting.step, answer, approved.then_some(call));
    }

    let (name, by) = (&waiting.approval.call.name, label(&scene.author.name));
    let verb = if approved { "approved" } else { "denied" };
    presenter.ledger.remember(Remembered::remark(format!(
        "[The call to {name} was {verb} by {by} (@{}).]",
        label(&scene.author.id)
    )));
    for pending in take_up(presenter.ledger, vec![waiting.approval.call], waiting.step) {
        if approved {
            enlist(presenter.ledger, PendingCall { is_approved: true, ..pending });
        } else {
            let denied = "Denied: the call was not run. Do not try it again unless you are asked to.";
            presenter.ledger.remember(Remembered::result(&pending.remembered(), denied, true));
        }
    }
}

/// Denies a call without waking the model, which reads of it with the next message.
pub fn withdraw(presenter: &mut Presenter<'_>, mut waiting: Waiting, by: Option<&Author>) {
    record(presenter, &mut waiting, false, by);
    let how = if by.is_some() { "was cancelled" } else { "expired without approval" };
    if presenter.scene.conversation.agent().settings.memory {
        let remark = format!("[The call to {} {how}, and was not run.]", waiting.approval.call.name);
        presenter.ledger.remember_aside(Remembered::remark(remark));
    }
}

/// Puts a tool's question to the requester.
pub fn suspend(presenter: &mut Presenter<'_>, mut pending: PendingCall, question: String) {
    show(presenter, &mut pending, ToolStage::Result(&question));
    let interim = format!("Not finished: the tool has asked the user this, and needs the answer: {question}");
    conclude(presenter, &pending, Remembered::result(&pending.remembered(), interim, false));
    presenter.post(Body::Markdown(question), Role::Question);
    let after = presenter.ledger.seen;
    let saved = &mut presenter.ledger.saved;
    if let Some(run) = &saved.run {
        let (requester, step) = (run.sender.id.clone(), run.step);
        saved.suspended.push(Suspended {
            call: pending.call,
            requester,
            after,
            step,
            is_approved: pending.is_approved,
            needs: Needs::Answer,
        });
    }
}

/// Remembers the messages that start a run. They answer the oldest question that was put to their sender.
pub fn remember_answer(ledger: &mut Ledger, scene: &Scene, mut entries: Vec<Remembered>, answer: &str) {
    interrupts::drop_questions(ledger, scene);
    sign_in::drop_expired(ledger, scene);
    let is_answered = |call: &Suspended| {
        call.requester == scene.author.id && call.after < scene.number && !matches!(call.needs, Needs::SignIn { .. })
    };
    let asked = ledger.saved.suspended.iter().position(is_answered).map(|at| ledger.saved.suspended.remove(at));
    if let Some(asked) = &asked {
        recall(ledger, asked.step);
    }
    if let Some(Suspended { needs: Needs::Interrupt(id), step, .. }) = &asked {
        // As a message too, it would be answered twice.
        entries.pop_if(|entry| entry.files.is_empty());
        entries.into_iter().for_each(|entry| ledger.remember(entry));
        return interrupts::settle(ledger, id, *step, Answer::Text(answer.to_owned()), None);
    }
    entries.into_iter().for_each(|entry| ledger.remember(entry));
    if !scene.conversation.agent().settings.auto_resume_suspended_tools {
        ledger.saved.suspended.retain(|call| !is_answered(call) || call.needs != Needs::Answer);
    } else if let Some(Suspended { call, step, is_approved, .. }) = asked {
        for pending in take_up(ledger, vec![call], step) {
            enlist(ledger, PendingCall { is_approved, resumed_with: Some(answer.to_owned()), ..pending });
        }
    }
}
