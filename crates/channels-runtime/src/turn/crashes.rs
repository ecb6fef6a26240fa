//! Keeps an event that kills the process, or one that is long out of date, from being replayed for ever.

use std::time::Duration;

use channels_core::ParkedKind;
use channels_core::agent::ModelErrorKind;

use crate::conversation::Conversation;
use crate::present::Scene;
use crate::run::{self, Ending};
use crate::stored::{Inbound, Input};

/// From this many crashes on, turns start one at a time, so that the guilty one no longer takes others with it.
const SUSPECT: u32 = 3;
/// How long a suspect has the start to itself.
const HEAD_START: Duration = Duration::from_secs(1);
const MOST_CRASHES: u32 = 6;

/// Counts a crash against this turn, durably, before it can cause another. Gives the reason if it is to be parked.
pub async fn account(conversation: &Conversation, events: &[Inbound], was_interrupted: bool) -> Option<&'static str> {
    let oldest = conversation.now() - conversation.shared.settings.max_age;
    if events.iter().all(|event| {
        event.at < oldest && matches!(event.input, Input::Event(_) | Input::Wake(_) | Input::Scheduled { .. })
    }) {
        return Some("it has waited longer than `max_age`");
    }
    if !was_interrupted {
        return None;
    }
    let crashes = conversation.read(|ledger| ledger.saved.crashes) + 1;
    if crashes >= MOST_CRASHES {
        return Some("the process kept dying during its turn");
    }
    let alone = match crashes {
        SUSPECT.. => Some(conversation.shared.suspects.clone().lock_owned().await),
        _ => None,
    };
    conversation.update(|ledger| ledger.saved.crashes = crashes);
    let _ = conversation.commit().await;
    if let Some(alone) = alone {
        tokio::spawn(async move {
            tokio::time::sleep(HEAD_START).await;
            drop(alone);
        });
    }
    None
}

pub async fn park(scene: &Scene, events: Vec<Inbound>, reason: &str) {
    let conversation = &scene.conversation;
    let park = |presenter: &mut crate::present::Presenter<'_>| {
        run::end(presenter, Ending::Failed(ModelErrorKind::Interrupted.because(reason)));
        conversation.channel.count_parked();
        presenter.ledger.tell(scene.number, |story| story.park(reason));
        presenter.ledger.end_stories(&Vec::from_iter(events.iter().map(|event| event.number)));
        events.iter().for_each(|event| presenter.ledger.consume(event.number));
        presenter.ledger.saved.taken = None;
        presenter.ledger.park(
            conversation.address(&scene.thread),
            ParkedKind::Event,
            reason,
            events,
            conversation.now(),
        );
    };
    scene.present(park).await;
}
