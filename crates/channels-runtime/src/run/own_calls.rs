//! Shows the calls that a responder runs itself, and closes those that it leaves without a result.

use channels_core::agent::{Answer, Interrupt, ToolCall};
use channels_core::display::ToolStage;

use super::approvals::Ticket;
use super::calls::show;
use crate::Phrase;
use crate::present::Presenter;
use crate::stored::{PendingCall, Remembered};

/// The most names of tools that a responder is reminded of after a run was cut off.
const MOST_NAMES: usize = 32;

pub fn begin(presenter: &mut Presenter<'_>, call: ToolCall) {
    let mut pending = PendingCall::new(call);
    show(presenter, &mut pending, ToolStage::Running);
    if let Some(run) = &mut presenter.ledger.saved.run {
        if run.own_tools.len() < MOST_NAMES && !run.own_tools.contains(&pending.call.name) {
            run.own_tools.push(pending.call.name.clone());
        }
        run.own_calls.push(pending);
    }
}

pub fn finish(presenter: &mut Presenter<'_>, id: &str, result: &str) {
    let saved = &mut presenter.ledger.saved;
    let is_it = |pending: &mut PendingCall| pending.call.id == id;
    let running = saved.run.as_mut().and_then(|run| run.own_calls.extract_if(.., is_it).next());
    if let Some(mut pending) = running.or_else(|| saved.asked.iter_mut().find_map(|it| it.approved.take_if(is_it))) {
        show(presenter, &mut pending, ToolStage::Result(result));
    }
}

fn fail(presenter: &mut Presenter<'_>, mut pending: PendingCall) {
    show(presenter, &mut pending, ToolStage::Error(&presenter.scene.say(Phrase::ToolError, &[])));
}

/// Closes the calls that an attempt left running. Those that `interrupts` are about have not failed.
pub fn close(presenter: &mut Presenter<'_>, interrupts: &[(Interrupt, Option<Ticket>)]) {
    let running = presenter.ledger.saved.run.as_mut().map(|run| std::mem::take(&mut run.own_calls));
    for mut pending in running.unwrap_or_default() {
        if interrupts.iter().all(|(interrupt, _)| interrupt.call.id != pending.call.id) {
            fail(presenter, pending);
        } else if !presenter.scene.conversation.channel.is_tailed() {
            show(presenter, &mut pending, ToolStage::Result(&presenter.scene.say(Phrase::ToolOnHold, &[])));
        }
    }
}

/// After a step that finished: it has taken the answers, and all of its calls are over.
pub fn end_step(presenter: &mut Presenter<'_>, interrupts: &[(Interrupt, Option<Ticket>)]) {
    close(presenter, interrupts);
    presenter.ledger.saved.run.iter_mut().for_each(|run| run.own_tools.clear());
    // A card goes on saying who approved, but a page waits for the outcome of each call.
    for mut pending in std::mem::take(&mut presenter.ledger.saved.asked).into_iter().filter_map(|asked| asked.approved)
    {
        if presenter.scene.conversation.channel.is_tailed() {
            show(presenter, &mut pending, ToolStage::Result(""));
        }
    }
}

/// Before the end of a run that did not finish. An approval may have been acted on, so it is never given again.
pub fn abandon(presenter: &mut Presenter<'_>) {
    close(presenter, &[]);
    let asked = presenter.ledger.saved.asked.iter_mut();
    let approved = asked.filter_map(|asked| {
        asked.answer = Answer::Withdrawn;
        asked.approved.take()
    });
    let approved: Vec<_> = approved.collect();
    let has_tools = presenter.scene.conversation.agent().responder.has_tools();
    let cut_off = presenter.ledger.saved.run.as_mut().filter(|run| run.stepping && has_tools);
    if let Some(mut names) = cut_off.map(|run| std::mem::take(&mut run.own_tools)) {
        names.extend(approved.iter().map(|pending| pending.call.name.clone()));
        let called = if names.is_empty() { String::new() } else { format!(" You had called {}.", names.join(", ")) };
        presenter.ledger.remember_aside(Remembered::remark(format!(
            "[Your last run was cut off, and some of its work may have been done.{called} Check before you do any of \
             it again.]"
        )));
    }
    approved.into_iter().for_each(|pending| fail(presenter, pending));
}
