//! Ends waits that nobody else will: approvals that are withdrawn or run out, and hand-overs that time out.

use std::sync::Arc;

use channels_core::adapter::transcript::Item;
use channels_core::agent::FinishReason;
use channels_core::{Author, ThreadRef, UserId};
use tokio_util::sync::CancellationToken;

use crate::conversation::Conversation;
use crate::present::{Mode, Presenter, Scene, Stage};
use crate::run;
use crate::staff::hand_over::{self, End};
use crate::stored::Waiting;

/// Denies all that waits for these requesters, in the name of the scene's author. Says whether anything did.
pub fn withdraw_approvals(presenter: &mut Presenter<'_>, of: impl Fn(&UserId) -> bool) -> bool {
    let (scene, saved) = (presenter.scene, &mut presenter.ledger.saved);
    let questions = saved.suspended.extract_if(.., |call| of(&call.requester)).count();
    let waiting: Vec<_> = saved.waiting.extract_if(.., |call| of(&call.approval.requester.id)).collect();
    saved.tidy_shelf();
    let any = questions + waiting.len() > 0;
    waiting.into_iter().for_each(|waiting| run::withdraw(presenter, waiting, Some(&scene.author)));
    any
}

/// A scene in which the runtime acts by itself.
fn own_scene(conversation: &Arc<Conversation>, name: &str, thread: ThreadRef, author: Author) -> Scene {
    let (key, stage) = (format!("expired:{name}"), Stage::new(Mode::Off, CancellationToken::new()));
    Scene { conversation: conversation.clone(), number: 0, key, thread, author, message: None, stage }
}

/// Ends one wait whose time is up.
pub async fn expire(conversation: Arc<Conversation>) {
    conversation.load_memory().await;
    let now = conversation.now();
    let is_over = |waiting: &&Waiting| waiting.unseen || waiting.approval.expires <= now;
    if let Some(over) = conversation.read(|ledger| ledger.saved.waiting.iter().find(is_over).cloned()) {
        return deny(&conversation, over).await;
    }
    let timed_out = conversation.read(|ledger| {
        hand_over::expiry(ledger).filter(|until| *until <= now)?;
        Some((ledger.saved.handed_over.as_ref()?.info.clone(), ledger.saved.latest.as_ref()?.thread.clone()))
    });
    let Some((info, thread)) = timed_out else { return };
    let end = |presenter: &mut Presenter<'_>| {
        hand_over::end(presenter, End::TimedOut);
        presenter.line(Item::End(FinishReason::Stop));
    };
    own_scene(&conversation, &info.id, thread, info.person).present(end).await;
}

/// Denies an approval that nobody decided in time, or that could not be shown.
async fn deny(conversation: &Arc<Conversation>, Waiting { approval, .. }: Waiting) {
    let scene = own_scene(conversation, &approval.code, approval.address.thread, approval.requester);
    let expire = |presenter: &mut Presenter<'_>| {
        // A stop may have withdrawn it meanwhile.
        let waiting = &mut presenter.ledger.saved.waiting;
        let Some(at) = waiting.iter().position(|waiting| waiting.approval.code == approval.code) else { return };
        let waiting = waiting.remove(at);
        presenter.ledger.saved.tidy_shelf();
        run::withdraw(presenter, waiting, None);
        presenter.line(Item::End(FinishReason::Stop));
    };
    scene.present(expire).await;
}
