//! Presses of buttons, and the decisions on approvals that they carry.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use channels_core::adapter::transcript::Item;
use channels_core::agent::FinishReason;
use channels_core::state::RecordKey;
use channels_core::tools::Approvers;
use channels_core::{Action, Decision, PendingApproval, Result, Turn, UserId};
use tokio_util::sync::CancellationToken;

use super::{handle, is_done, new_turn, once};
use crate::conversation::Conversation;
use crate::present::{Mode, Presenter, Scene, Stage};
use crate::route::decision_in;
use crate::stored::{Waiting, decode, space};
use crate::{Phrase, Slot, deliver, run, shield};

/// A press, and whether the person has had an answer to it.
struct Press {
    scene: Arc<Scene>,
    action: Action,
    /// The application decides, in the name of the scene's author.
    is_trusted: bool,
    is_answered: AtomicBool,
}

pub async fn take(scene: &Arc<Scene>, mut action: Action) {
    let is_known = deliver::restore_action(&scene.conversation, &mut action).await;
    let press = Arc::new(Press { scene: scene.clone(), action, is_trusted: false, is_answered: false.into() });
    if !is_known {
        press.answer(Some(Phrase::UnknownRequest)).await;
    } else if decision_in(&press.action).is_some() {
        press.hand_over().await;
        press.answer(None).await;
    } else {
        // The button waits for its answer, and the handler may take long.
        tokio::join!(press.answer(None), press.hand_over());
    }
}

pub async fn take_trusted(scene: &Arc<Scene>, code: String, approved: bool) {
    let action = Action::decision(code, approved);
    Arc::new(Press { scene: scene.clone(), action, is_trusted: true, is_answered: false.into() }).hand_over().await;
}

/// Takes up the calls that waited for a sign-in. The handler sees it, so that it can fill the request context.
pub async fn take_sign_in(scene: &Arc<Scene>, source: String) {
    let action = Action { id: Action::SIGNED_IN.to_owned(), value: Some(source.clone()), ..Action::default() };
    let own = scene.clone();
    let default = async move |turn: Turn<Action>| {
        // After a crash the calls are already part of the run.
        if !is_done(&own) && own.conversation.read(|ledger| ledger.saved.run.is_none()) {
            own.conversation.update(|ledger| run::resume_after_sign_in(ledger, &own, &source));
        }
        run::drive(&own, turn.request_context).await;
        Ok(())
    };
    handle(scene, slot_of(scene), new_turn(scene, action), default).await;
}

/// Presses are dropped earlier when the handler is disabled. What comes another way still counts.
fn slot_of(scene: &Scene) -> &Slot<Action> {
    match &scene.conversation.agent().handlers.action {
        Slot::Disabled => &Slot::Default,
        slot => slot,
    }
}

impl Press {
    async fn hand_over(self: &Arc<Self>) {
        let slot = slot_of(&self.scene);
        let (own, mut turn) = (self.clone(), new_turn(&self.scene, self.action.clone()));
        // The call runs as the requester, so a handler that fills its context has to know who that is.
        if let (true, Some((code, _))) = (slot.is_custom(), decision_in(&self.action)) {
            let approval = match self.waiting(code) {
                Some(waiting) => Some(waiting.approval),
                None => self.settled(code).await,
            };
            if let Some(approval) = approval {
                turn.request_context.insert(approval);
            }
        }
        handle(&self.scene, slot, turn, move |turn| own.default(turn)).await;
    }

    fn waiting(&self, code: &str) -> Option<Waiting> {
        self.scene
            .conversation
            .read(|ledger| ledger.saved.waiting.iter().find(|call| call.approval.code == code).cloned())
    }

    /// The approval with this code, if it was this conversation's and has been decided.
    async fn settled(&self, code: &str) -> Option<PendingApproval> {
        let conversation = &self.scene.conversation;
        let record = conversation.record(&RecordKey::new(space::DECISION, code)).await?;
        let Decision { approval, .. } = decode(&record.value).ok()?;
        let (there, here) = (&approval.address, conversation.address(&self.scene.thread));
        let is_here = (&there.agent, &there.channel, &there.thread.id) == (&here.agent, &here.channel, &here.thread.id);
        is_here.then_some(approval)
    }

    fn is_let_in(&self) -> bool {
        let allow = self.scene.conversation.channel.settings.allow.as_ref();
        self.is_trusted || allow.is_none_or(|allow| allow.permits(&self.scene.author, &self.scene.thread))
    }

    /// Answers once: privately where the platform can, else with a notice in the thread.
    async fn answer(&self, note: Option<Phrase>) {
        if self.is_answered.swap(true, Relaxed) {
            return;
        }
        let (scene, action) = (&self.scene, &self.action);
        let is_typed = action.message.is_none() && action.receipt.is_empty();
        if let Some(acknowledger) = scene.conversation.channel.adapter.acknowledger().filter(|_| !is_typed) {
            let text = note.map(|phrase| scene.say(phrase, &[]));
            match shield::platform(acknowledger.acknowledge(&scene.thread, &scene.author, action, text.as_deref()))
                .await
            {
                Ok(()) => return,
                Err(error) => tracing::debug!("a press was not acknowledged: {error}"),
            }
        }
        // Someone who may not talk to the agent cannot make it post either.
        if let Some(phrase) = note.filter(|_| self.is_let_in()) {
            scene
                .present(|presenter| once(presenter.ledger, scene.number).then(|| presenter.notice(phrase, &[])))
                .await;
        }
    }

    async fn default(self: Arc<Self>, turn: Turn<Action>) -> Result<()> {
        let (scene, conversation) = (&self.scene, &self.scene.conversation);
        let Some((code, approved)) = decision_in(&turn.input).filter(|_| !is_done(scene)) else { return Ok(()) };
        // After a crash the decision is already part of the run.
        if conversation.read(|ledger| ledger.saved.run.is_none()) {
            if let Err(why) = self.check(code, approved).await {
                tracing::info!(channel = %conversation.channel.id, by = %scene.author.id, "a decision is refused: {why:?}");
                self.answer(Some(why)).await;
                return Ok(());
            }
            scene.present(|presenter| run::decide(presenter, code, approved)).await;
        }
        let Some(requester) = conversation.read(|ledger| Some(ledger.saved.run.as_ref()?.sender.clone())) else {
            return Ok(());
        };
        // From here on it is the requester's turn: their language, their files, their notes.
        let theirs = Arc::new(Scene { author: requester, ..Scene::clone(scene) });
        tokio::join!(self.answer(None), run::drive(&theirs, turn.request_context));
        Ok(())
    }

    async fn check(&self, code: &str, approved: bool) -> Result<(), Phrase> {
        let (author, channel) = (&self.scene.author, &self.scene.conversation.channel);
        let Some(Waiting { approval, source, unseen, interrupt, .. }) = self.waiting(code) else {
            return Err(self.settled(code).await.map_or(Phrase::UnknownRequest, |_| Phrase::AlreadySettled));
        };
        if unseen || approval.expires <= self.scene.conversation.now() {
            return Err(Phrase::AlreadySettled);
        }
        let tools = match interrupt {
            Some(_) => Vec::new(),
            None => run::tools_for(&self.scene.conversation, &approval.requester, &approval.address.thread).await,
        };
        let tool = tools.iter().find(|tool| tool.spec.name == approval.call.name && tool.source == source);
        match tool {
            // Its server may be back soon, and its approvers may be stricter than the agent's.
            None if approved && interrupt.is_none() => return Err(Phrase::ToolUnavailable),
            None if !approved && author.id == approval.requester.id => return Ok(()),
            _ if self.is_trusted => return Ok(()),
            _ => {}
        }
        let approvers = tool.and_then(|tool| tool.approvers.as_ref()).or(channel.agent.settings.approvers.as_ref());
        let approvers = approvers.unwrap_or(&Approvers::Requester);
        let is_let_in = matches!(approvers, Approvers::Only(_) | Approvers::Rule(_)) || self.is_let_in();
        let permits =
            shield::call("the approvers' rule", || approvers.permit(author, &approval.requester, &approval.call));
        if is_let_in && permits == Some(true) && !author.is_bot { Ok(()) } else { Err(Phrase::NotAnApprover) }
    }
}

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

/// Denies an approval that nobody decided in time, or that could not be shown.
pub async fn expire_approvals(conversation: Arc<Conversation>) {
    conversation.load_memory().await;
    let is_over = |waiting: &Waiting| waiting.unseen || waiting.approval.expires <= conversation.now();
    let Some(over) = conversation.read(|ledger| ledger.saved.waiting.iter().find(|waiting| is_over(waiting)).cloned())
    else {
        return;
    };
    let scene = Scene {
        conversation: conversation.clone(),
        number: 0,
        key: format!("expired:{}", over.approval.code),
        thread: over.approval.address.thread.clone(),
        author: over.approval.requester.clone(),
        message: None,
        stage: Stage::new(Mode::Off, CancellationToken::new()),
    };
    let expire = |presenter: &mut Presenter<'_>| {
        // A stop may have withdrawn it meanwhile.
        let waiting = &mut presenter.ledger.saved.waiting;
        let Some(at) = waiting.iter().position(|waiting| waiting.approval.code == over.approval.code) else { return };
        let waiting = waiting.remove(at);
        presenter.ledger.saved.tidy_shelf();
        run::withdraw(presenter, waiting, None);
        presenter.line(Item::End(FinishReason::Stop));
    };
    scene.present(expire).await;
}
