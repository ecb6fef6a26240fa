//! The built-in commands, and pausing.

use std::sync::Arc;

use channels_core::adapter::Role;
use channels_core::admin::{AppEvent, HandOver};
use channels_core::{Command, EventKind, Message, Result, Turn};

use super::{handle, messages, new_turn, once, plan, withdraw_approvals};
use crate::conversation::Ledger;
use crate::present::{Presenter, Scene};
use crate::route::Standing;
use crate::staff::hand_over::{self, End};
use crate::stored::{self, Body, Inbound, Input};
use crate::{Phrase, run};

/// A command as the person typed it.
pub fn as_message(command: &Command) -> Message {
    let text = format!("/{} {}", command.name, command.text);
    let mut message = Message::new(command.message.clone().unwrap_or_default(), text.trim_end());
    message.is_mention = true;
    message
}

pub async fn take(scene: &Arc<Scene>, command: Command) {
    let own = scene.clone();
    handle(scene, &scene.conversation.agent().handlers.command, new_turn(scene, command), move |turn| {
        default(own, turn)
    })
    .await;
}

async fn default(scene: Arc<Scene>, turn: Turn<Command>) -> Result<()> {
    match turn.input.name.as_str() {
        "stop" => stop(&scene, true).await,
        "new" => present_once(&scene, start_afresh).await,
        "mute" => present_once(&scene, mute).await,
        "help" => help(&scene).await,
        _ => as_text(&scene, turn).await,
    }
    Ok(())
}

async fn present_once(scene: &Scene, show: impl FnOnce(&mut Presenter<'_>)) {
    scene.present(|presenter| once(presenter.ledger, scene.number).then(|| show(presenter))).await;
}

/// Any other command goes the way of a message, so that it cannot get past a message handler's checks.
async fn as_text(scene: &Arc<Scene>, command: Turn<Command>) {
    let (conversation, message) = (&scene.conversation, as_message(&command.input));
    let event = Inbound {
        number: scene.number,
        at: conversation.now(),
        key: String::new(),
        thread: scene.thread.clone(),
        author: scene.author.clone(),
        input: Input::Event(EventKind::Message(message.clone())),
    };
    let route = conversation.read(|ledger| plan::route_of(ledger, &conversation.channel, &[&event], false));
    let mut turn = Turn::new(command.thread, command.author, message, command.key);
    (turn.request_context, turn.signal_metadata) = (command.request_context, command.signal_metadata);
    messages::deliver(scene, turn, route).await;
}

/// Cancels the turn that came before `scene`'s event, and waits for its end. Says if there was one.
async fn cancel_turn(scene: &Scene) -> bool {
    let cancel = |ledger: &mut Ledger| {
        let taken = ledger.saved.taken.as_mut().filter(|taken| !taken.events.contains(&scene.number))?;
        taken.cancelled = true;
        ledger.active.as_ref().map(|turn| turn.cancel()).or(Some(()))
    };
    let was_running = scene.conversation.update(cancel).is_some();
    if was_running {
        let _ = scene.conversation.wait_until(|ledger| ledger.active.is_none()).await;
    }
    was_running
}

/// Anyone in the thread may stop its run. Of what only waits, a stop ends its sender's own.
///
/// A typed command is always confirmed. A stop button is its own confirmation.
pub async fn stop(scene: &Scene, confirms: bool) {
    let was_running = cancel_turn(scene).await;
    present_once(scene, |presenter| {
        let ledger = &mut *presenter.ledger;
        let is_queued = |event: &Inbound| {
            let asks = matches!(event.input, Input::Event(EventKind::Message(_) | EventKind::Command(_)));
            asks && event.number < scene.number && event.author.id == scene.author.id
        };
        let was_queued = ledger.inbox.iter().any(is_queued);
        if was_queued {
            ledger.saved.stopped.insert(scene.author.id.clone(), scene.number);
        }
        let was_waiting = withdraw_approvals(presenter, |requester| *requester == scene.author.id);
        if confirms {
            let stopped = was_running || was_queued || was_waiting;
            presenter.notice(if stopped { Phrase::Stopped } else { Phrase::NothingToStop }, &[]);
        }
    })
    .await;
}

/// Pauses the conversation at this event, or ends its pause. The application is told if that is news.
pub fn set_paused(ledger: &mut Ledger, at: Option<u64>, news: HandOver) {
    let record = stored::paused_record(&ledger.key);
    match at {
        Some(_) => ledger.put(record, stored::encode(&stored::conversation_id(&ledger.key)), None, None),
        None => ledger.delete(record),
    }
    if std::mem::replace(&mut ledger.saved.paused, at).is_some() != at.is_some() {
        let person = news.by.as_ref().map(|by| &by.id).or(ledger.saved.direct_user()).cloned();
        let event = if at.is_some() { AppEvent::HandOverStarted(news) } else { AppEvent::HandOverEnded(news) };
        ledger.emit(&event, person.as_ref());
    }
}

pub async fn pause(scene: &Scene) {
    let news = HandOver::of(scene.conversation.address(&scene.thread));
    scene.conversation.update(|ledger| set_paused(ledger, Some(scene.number), news));
    // Only a run is stopped: a post that the operator sent just before must still go out.
    if scene.conversation.read(|ledger| {
        ledger.saved.run.is_some() || ledger.saved.taken.as_ref().is_some_and(|taken| taken.route.is_some())
    }) {
        cancel_turn(scene).await;
    }
}

/// It waits its turn, so that what was written during the pause is not answered. A later pause may have overtaken it.
pub async fn resume(scene: &Scene) {
    let resume = |presenter: &mut Presenter<'_>| {
        let Some(paused) = presenter.ledger.saved.paused.filter(|at| *at < scene.number) else { return };
        if let Some(held) = &mut presenter.ledger.saved.handed_over {
            // The end of the hand-over then ends an operator's pause too.
            held.event = paused;
            hand_over::end(presenter, End::Released);
        } else {
            set_paused(presenter.ledger, None, HandOver::of(scene.conversation.address(&scene.thread)));
        }
    };
    scene.present(resume).await;
}

fn start_afresh(presenter: &mut Presenter<'_>) {
    withdraw_approvals(presenter, |_| true);
    let ledger = &mut *presenter.ledger;
    ledger.fit_window(0);
    ledger.saved.asked.clear();
    (ledger.saved.identity, ledger.saved.has_history) = (None, true);
    presenter.notice(Phrase::Fresh, &[]);
}

fn mute(presenter: &mut Presenter<'_>) {
    if presenter.scene.thread.is_direct() {
        return presenter.notice(Phrase::CannotMute, &[]);
    }
    presenter.ledger.saved.standing = Standing::Muted;
    presenter.notice(Phrase::Muted, &[]);
}

async fn help(scene: &Scene) {
    let agent = scene.conversation.agent();
    let mut text = scene.say(Phrase::Help, &[("name", agent.user_name())]);
    let tools = run::tools_for(&scene.conversation, &scene.author, &scene.thread).await;
    if !tools.is_empty() {
        let names: Vec<_> = tools.iter().map(|tool| format!("`{}`", tool.spec.name)).collect();
        text.extend(["\n\n", &scene.say(Phrase::HelpTools, &[("tools", &names.join(", "))])]);
    }
    present_once(scene, |presenter| presenter.post(Body::Markdown(text), Role::Notice)).await;
}
