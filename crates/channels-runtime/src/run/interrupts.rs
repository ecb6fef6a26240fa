//! What a responder asks of people before it can go on. The waits are those of any approval or question; their
//! outcomes stay in the state until a step has taken them.

use channels_core::adapter::Role;
use channels_core::admin::Outcome;
use channels_core::agent::{Answer, Interrupt};

use super::approvals::{self, Request, Ticket};
use crate::Phrase;
use crate::conversation::Ledger;
use crate::present::{Presenter, Scene};
use crate::stored::{Asked, Body, Needs, PendingCall, Remembered, Suspended};
use crate::turn::once;

/// Puts a step's interrupts to people. An approval comes with its ticket.
pub fn ask(presenter: &mut Presenter<'_>, interrupts: Vec<(Interrupt, Option<Ticket>)>) {
    let Some((requester, step)) = presenter.ledger.saved.run.as_ref().map(|run| (run.sender.id.clone(), run.step))
    else {
        return;
    };
    for (interrupt, ticket) in interrupts {
        let (id, call) = (interrupt.id.clone(), interrupt.call.clone());
        if let Some(ticket) = ticket {
            approvals::request(presenter, Request { call, ticket, source: None, interrupt: Some(&interrupt) });
        } else {
            presenter.post(Body::Markdown(interrupt.question.clone().unwrap_or_default()), Role::Question);
            let (requester, after, needs) = (requester.clone(), presenter.ledger.seen, Needs::Interrupt(id));
            presenter.ledger.saved.suspended.push(Suspended {
                call,
                requester,
                after,
                step,
                is_approved: false,
                needs,
            });
        }
        let asked = Asked { interrupt, requester: requester.clone(), answer: Answer::Withdrawn, approved: None };
        presenter.ledger.saved.asked.push(asked);
    }
}

/// Records how an interrupt ended, in the run that has just begun. `approved` is its call, if that is now to run.
pub fn settle(ledger: &mut Ledger, id: &str, step: u64, answer: Answer, approved: Option<PendingCall>) {
    if let Some(asked) = ledger.saved.asked.iter_mut().find(|asked| asked.interrupt.id == id) {
        (asked.answer, asked.approved) = (answer, approved);
    }
    if let Some(run) = &mut ledger.saved.run {
        run.step = step;
    }
}

/// Drops the questions that nobody may answer any more: those that have expired, and all if someone else speaks first.
pub fn drop_questions(ledger: &mut Ledger, scene: &Scene) {
    let (saved, now) = (&mut ledger.saved, scene.conversation.now());
    let has_expired = |id: &str| {
        let mut asked = saved.asked.iter().map(|asked| &asked.interrupt);
        asked.any(|interrupt| interrupt.id == id && interrupt.expires.is_some_and(|expires| expires <= now))
    };
    saved.suspended.retain(|call| match &call.needs {
        Needs::Interrupt(id) => call.requester == scene.author.id && !has_expired(id),
        _ => true,
    });
}

/// The step whose interrupts keep the responder from reading the scene's message, if that does not answer one.
pub fn holding(ledger: &Ledger, scene: &Scene) -> Option<u64> {
    let questions = || ledger.saved.suspended.iter().filter(|call| matches!(call.needs, Needs::Interrupt(_)));
    if questions().any(|call| call.requester == scene.author.id && call.after < scene.number) {
        return None;
    }
    let approval = ledger.saved.waiting.iter().find(|call| call.interrupt.is_some()).map(|call| call.step);
    approval.or_else(|| questions().find(|call| call.after >= scene.number).map(|call| call.step))
}

/// Keeps a message for the step after the wait.
pub fn hold(presenter: &mut Presenter<'_>, step: u64, entries: Vec<Remembered>, is_addressed: bool) {
    let (ledger, number) = (&mut *presenter.ledger, presenter.scene.number);
    if !once(ledger, number) {
        return;
    }
    match ledger.saved.shelved.get_mut(&step) {
        Some(turn) => turn.extend(entries),
        None => entries.into_iter().for_each(|entry| ledger.remember(entry)),
    }
    ledger.tell(number, |story| story.judge(Outcome::Asked, Some("the agent waits for an earlier request")));
    if is_addressed && ledger.saved.waiting.iter().any(|call| call.interrupt.is_some()) {
        presenter.notice(Phrase::StillWaiting, &[]);
    }
}
