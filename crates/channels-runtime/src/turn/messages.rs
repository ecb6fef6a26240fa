//! Message turns: starting a run, joining one, or only being remembered.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use channels_core::admin::Outcome;
use channels_core::{BoxFuture, EventKind, Message, Turn};

use super::{handle, new_turn, plan, voice};
use crate::present::Scene;
use crate::route::Route;
use crate::run::{self, SILENCE};
use crate::staff::{desk, hand_over};
use crate::stored::{Inbound, Input};

/// The turn for these events: the last message, with the earlier ones as skipped. Pieces of one message are merged.
fn turn_of(scene: &Arc<Scene>, events: Vec<Inbound>) -> Turn {
    let mut messages: Vec<Message> = Vec::new();
    for event in events {
        let Input::Event(EventKind::Message(piece)) = event.input else { continue };
        let whole = piece.group.as_ref().and_then(|_| messages.iter_mut().rfind(|whole| whole.group == piece.group));
        let Some(whole) = whole else {
            messages.push(piece);
            continue;
        };
        let separator = if whole.text.is_empty() || piece.text.is_empty() { "" } else { "\n" };
        whole.text.extend([separator, &piece.text]);
        whole.attachments.extend(piece.attachments);
        whole.is_mention |= piece.is_mention;
        whole.quote = whole.quote.take().or(piece.quote);
    }
    let mut turn = new_turn(scene, messages.pop().unwrap_or_default());
    turn.skipped = messages;
    turn
}

/// Transcribes the voice notes of messages that a handler or staff are about to get.
async fn hear(scene: &Scene, events: &mut [Inbound], route: Route) {
    let agent = scene.conversation.agent();
    let is_relayed = || route == Route::Context && scene.conversation.read(|ledger| ledger.saved.handed_over.is_some());
    if let Some(transcriber) =
        agent.transcriber.as_deref().filter(|_| route.slot(&agent.handlers).is_some() || is_relayed())
    {
        Box::pin(voice::transcribe(scene, transcriber, events)).await;
    }
}

pub async fn take(scene: &Arc<Scene>, mut events: Vec<Inbound>, route: Route) {
    hear(scene, &mut events, route).await;
    deliver(scene, turn_of(scene, events), route).await;
}

/// Gives a message to the handler that its route names.
pub async fn deliver(scene: &Arc<Scene>, turn: Turn, route: Route) {
    let (own, conversation) = (scene.clone(), &scene.conversation);
    if desk::is_here(scene) {
        return Box::pin(desk::take_messages(scene, &turn)).await;
    }
    if let Some(slot) = route.slot(&conversation.agent().handlers) {
        return handle(scene, slot, turn, move |turn| run::answer(own, turn)).await;
    }
    let why = conversation.read(|ledger| match route {
        Route::Context => plan::reason_for_quiet(ledger, &conversation.channel, &scene.author, scene.number),
        _ => ledger.saved.is_muted().then_some(Outcome::Muted),
    });
    scene.tell(|story| story.judge(why.unwrap_or(Outcome::NotAddressed), None));
    if route == Route::Context {
        Box::pin(hand_over::relay(scene, &turn)).await;
        Box::pin(run::overhear(scene, &turn, None)).await;
    }
}

/// The application has vouched for this prompt, so no handler sees it.
pub async fn wake(scene: &Arc<Scene>, prompt: String) {
    let turn = new_turn(scene, Message::new("", prompt));
    if scene.conversation.read(|ledger| ledger.saved.paused.is_some()) {
        scene.tell(|story| story.judge(Outcome::Paused, None));
        return run::overhear(scene, &turn, None).await;
    }
    let own = scene.clone();
    handle(scene, &crate::Slot::Default, turn, move |turn| run::answer(own, turn)).await;
}

/// A schedule's turn. Of several that have piled up, only the last runs.
pub async fn run_schedule(scene: &Arc<Scene>, name: &str, prompt: &str, opens_thread: bool) {
    let is_later = |event: &Inbound| {
        event.number > scene.number && matches!(&event.input, Input::Scheduled { name: other, .. } if other == name)
    };
    if scene.conversation.read(|ledger| ledger.saved.run.is_none() && ledger.inbox.iter().any(is_later)) {
        return scene.tell(|story| story.judge(Outcome::Handled, Some("a later turn of its schedule was waiting")));
    }
    scene.stage.opens_thread.store(opens_thread, Relaxed);
    wake(scene, format!("{prompt}\n\n[A scheduled task. If there is nothing to report, reply with only {SILENCE}.]"))
        .await;
}

/// At a step boundary, runs the handlers of the sender's follow-ups. Their default only adds them to the run.
pub fn join_follow_ups(scene: &Arc<Scene>) -> BoxFuture<'_, ()> {
    Box::pin(async move {
        let conversation = &scene.conversation;
        let next = || conversation.read(|ledger| plan::follow_up(ledger, &conversation.channel, conversation.now()));
        conversation.load_inbox().await;
        // What comes meanwhile waits for the next boundary, so that a flood cannot keep the model from being asked.
        let newest = conversation.read(|ledger| ledger.seen);
        while let Some((mut events, route)) = next().filter(|(events, _)| events[0].number <= newest) {
            super::enrich(conversation, &mut events).await;
            let numbers: Vec<_> = events.iter().map(|event| event.number).collect();
            let (Some(last), Some(slot)) = (events.last(), route.slot(&conversation.agent().handlers)) else { return };
            let joined = Scene::new(conversation, last, scene.stage.clone());
            conversation.update(|ledger| super::begin(ledger, &joined, last));
            hear(&joined, &mut events, route).await;
            let own = joined.clone();
            handle(&joined, slot, turn_of(&joined, events), move |turn| run::join(own, turn)).await;
            conversation.update(|ledger| super::finish(ledger, None, &numbers));
        }
    })
}
