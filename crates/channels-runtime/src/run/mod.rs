//! The agent's run: steps and tool calls, from the question to the end. Its state is in the ledger after each, so
//! going on after a crash is the same path as starting.

mod approvals;
mod attempt;
mod begin;
mod budget;
mod calls;
mod history;
mod interrupts;
mod media;
mod notes;
mod own_calls;
mod prompt;
mod replaced;
mod sign_in;
mod speaker;
mod step;
mod toolset;

use std::sync::Arc;

use channels_core::adapter::Role;
use channels_core::admin::Outcome;
use channels_core::agent::{FinishReason, ModelError, RunInfo};
use channels_core::display::Activity;
use channels_core::{AgentTool, RequestContext};

pub use approvals::{decide, withdraw};
pub use attempt::SILENCE;
pub use begin::{answer, join, overhear};
pub use media::{download, in_time};
pub use sign_in::resume as resume_after_sign_in;
pub use speaker::{label, unprefixed};
pub use toolset::tools_for;

use self::attempt::Step;
use crate::present::{Presenter, Scene};
use crate::stored::{self, Body, PendingCall, Remembered};
use crate::{Phrase, rooms, shield, staff, turn};

/// How a run ends.
pub enum Ending {
    Finished(FinishReason),
    OutOfSteps,
    /// The flag says whether this is the first the sender hears of it today.
    OutOfTokens(bool),
    Failed(ModelError),
    Cancelled,
}

impl Ending {
    fn verdict(&self, is_paused: bool) -> (Outcome, Option<&str>) {
        match self {
            Self::Finished(FinishReason::ToolCalls) => (Outcome::Asked, None),
            Self::Finished(FinishReason::Blocked) => (Outcome::ModelFailed, Some("the provider blocked the answer")),
            // The story knows if anything was said.
            Self::Finished(FinishReason::Length) => (Outcome::Silent, Some("the model reached its limit on output")),
            Self::Finished(_) => (Outcome::Silent, None),
            Self::OutOfSteps => (Outcome::ModelFailed, Some("the run reached `max_steps`")),
            Self::OutOfTokens(_) => (Outcome::OverBudget, None),
            Self::Failed(error) => (Outcome::ModelFailed, Some(&error.detail)),
            Self::Cancelled if is_paused => (Outcome::Paused, None),
            Self::Cancelled => (Outcome::Stopped, None),
        }
    }
}

/// What holds for all of a run's steps.
struct Runner<'a> {
    scene: &'a Arc<Scene>,
    info: Arc<RunInfo>,
    tools: Vec<AgentTool>,
    system: String,
}

/// Takes the conversation's run to its end.
pub async fn drive(scene: &Arc<Scene>, request_context: RequestContext) {
    let steps = async {
        let Some(runner) = Runner::new(scene, request_context).await else { return };
        while runner.advance().await {}
    };
    let ending = tokio::select! {
        biased;
        () = scene.stage.cancel.cancelled() => Ending::Cancelled,
        outcome = shield::caught(steps) => match outcome {
            Ok(()) => return,
            Err(panic) => Ending::Failed(channels_core::agent::ModelErrorKind::Rejected.because(format!("the run {panic}"))),
        },
    };
    scene.present(|presenter| end(presenter, ending)).await;
}

impl<'a> Runner<'a> {
    async fn new(scene: &'a Arc<Scene>, request_context: RequestContext) -> Option<Self> {
        let (conversation, agent) = (&scene.conversation, scene.conversation.agent());
        let (run, identity) = conversation.read(|ledger| (ledger.saved.run.clone(), ledger.saved.identity.clone()));
        let (run, identity) = (run.filter(|run| run.event == scene.number)?, identity?);
        scene.stage.reply.restore(&run.unsent);
        if conversation.channel.settings.placeholder.is_some() {
            scene.stage.reply.show_placeholder();
        }
        let mut info = RunInfo::default();
        (info.agent, info.channel) = (agent.id.clone(), conversation.channel.name.clone());
        (info.platform, info.thread) = (conversation.channel.adapter.profile().kind, scene.thread.clone());
        (info.thread_id, info.resource_id) = (identity.thread_id, identity.resource_id);
        (info.sender, info.request_context) = (run.sender, request_context);
        info.run_id = stored::scoped(conversation.key(), &scene.key);
        info.patience = agent.settings.model_timeout;
        let mut tools = tools_for(conversation, &info.sender, &info.thread).await;
        let room = conversation.channel.settings.room_of(&scene.thread);
        if let Some(hand_over) = staff::hand_over::tool(scene).filter(|tool| rooms::offers(room, tool)) {
            tools.retain(|tool| tool.spec.name != hand_over.spec.name);
            tools.push(hand_over);
        }
        tools.extend(notes::tool(scene).filter(|notes| tools.iter().all(|tool| tool.spec.name != notes.spec.name)));
        Some(Self { scene, system: prompt::system(scene, &info), info: Arc::new(info), tools })
    }

    /// Settles the last step's calls and makes one more step. Says whether the run goes on.
    async fn advance(&self) -> bool {
        let (scene, conversation) = (self.scene, &self.scene.conversation);
        if conversation.read(|ledger| ledger.saved.run.as_ref().is_some_and(|run| !run.calls.is_empty())) {
            Box::pin(self.run_calls()).await;
        }
        let outcome = async {
            self.may_go_on().await?;
            turn::join_follow_ups(scene).await;
            scene.report(Activity::Thinking);
            let mut step = self.step().await.map_err(Ending::Failed)?;
            for (_, ticket) in step.interrupts.iter_mut().filter(|(interrupt, _)| interrupt.question.is_none()) {
                *ticket = Some(Box::pin(approvals::ticket(scene)).await);
            }
            budget::spend(scene, &self.info.sender, step.tokens).await;
            Ok(step)
        };
        let outcome = outcome.await;
        let keep = |presenter: &mut Presenter<'_>| match outcome.and_then(|step| keep_step(presenter, step)) {
            Ok(()) => true,
            Err(ending) => {
                end(presenter, ending);
                false
            }
        };
        scene.present(keep).await
    }

    async fn may_go_on(&self) -> Result<(), Ending> {
        let conversation = &self.scene.conversation;
        conversation.read(|ledger| {
            let (saved, run) = (&ledger.saved, ledger.saved.run.as_ref().ok_or(Ending::Cancelled)?);
            match () {
                () if saved.waits_on(run.step) => Err(Ending::Finished(FinishReason::ToolCalls)),
                () if saved.handed_over.is_some() => Err(Ending::Finished(FinishReason::Stop)),
                () if saved.paused.is_some() => Err(Ending::Cancelled),
                () if run.steps >= conversation.agent().settings.max_steps => Err(Ending::OutOfSteps),
                () => Ok(()),
            }
        })?;
        budget::check(self.scene, &self.info.sender).await
    }
}

/// Remembers a finished step. It ends the run unless it made calls or interrupts.
fn keep_step(presenter: &mut Presenter<'_>, mut step: Step) -> Result<(), Ending> {
    // A name that the model made up is shown to people, and goes back to the provider in every later prompt.
    step.calls.iter_mut().for_each(|call| call.name = toolset::safe_name(&call.name));
    own_calls::end_step(presenter, &step.interrupts);
    let ledger = &mut *presenter.ledger;
    let number = ledger.saved.last_memory + 1;
    let run = ledger.saved.run.as_mut().ok_or(Ending::Cancelled)?;
    (run.steps, run.stepping, run.step) = (run.steps + 1, false, number);
    run.calls = step.calls.iter().cloned().map(PendingCall::new).collect();
    let goes_on = !(step.calls.is_empty() && step.interrupts.is_empty());
    if goes_on || !step.text.trim().is_empty() || !step.opaque.is_empty() {
        ledger.remember(Remembered::step(step.text, step.calls, step.opaque));
    }
    if !goes_on {
        return Err(Ending::Finished(step.reason));
    }
    presenter.end_step();
    interrupts::ask(presenter, step.interrupts);
    Ok(())
}

/// Ends the scene's run, if it has one, and hands what it wrote to the outbox.
pub fn end(presenter: &mut Presenter<'_>, ending: Ending) {
    let (scene, agent) = (presenter.scene, presenter.scene.conversation.agent());
    let is_unfinished = |run: &stored::Run| run.event == scene.number && !matches!(ending, Ending::Finished(_));
    if presenter.ledger.saved.run.as_ref().is_some_and(is_unfinished) {
        own_calls::abandon(presenter);
    }
    let Some(mut run) = presenter.ledger.saved.run.take_if(|run| run.event == scene.number) else {
        // A handler may have dropped a stream half-way.
        return presenter.seal();
    };
    // After an approval the rest is the requester's, whoever decided.
    presenter.ledger.speaker = Some(run.sender.id.clone());
    scene.stage.reply.restore(&run.unsent);
    std::mem::take(&mut run.calls).into_iter().for_each(|call| calls::abandon(presenter, call));
    match (&ending, scene.stage.reply.unsettled()) {
        (Ending::Failed(_), _) => presenter.rewind(),
        (Ending::Cancelled, text) if !text.trim().is_empty() => presenter.ledger.remember(Remembered::answer(text)),
        _ => {}
    }
    presenter.seal();
    *scene.stage.outcome.lock() = announce(presenter, ending, run.steps);

    let ledger = &mut *presenter.ledger;
    run.deferred.into_iter().for_each(|entry| ledger.remember(entry));
    turn::once(ledger, scene.number);
    if !agent.settings.memory || agent.responder.keeps_memory() {
        let turn = ledger.erase_window();
        ledger.saved.shelved.insert(run.step, turn);
        ledger.saved.tidy_shelf();
    }
}

/// Says why the run ended, unless it simply finished.
fn announce(presenter: &mut Presenter<'_>, ending: Ending, steps: u32) -> FinishReason {
    let (verdict, detail) = ending.verdict(presenter.ledger.saved.paused.is_some());
    presenter.ledger.tell(presenter.scene.number, |story| story.judge(verdict, detail));
    let (reason, phrase) = match ending {
        Ending::Finished(reason @ FinishReason::Length) => (reason, Some(Phrase::CutShort)),
        Ending::Finished(reason @ FinishReason::Blocked) => (reason, Some(Phrase::Blocked)),
        Ending::Finished(reason) => (reason, None),
        Ending::OutOfSteps => (FinishReason::Length, Some(Phrase::MaxSteps)),
        Ending::OutOfTokens(is_news) => (FinishReason::Blocked, is_news.then_some(Phrase::BudgetSpent)),
        Ending::Cancelled => (FinishReason::Cancelled, None),
        Ending::Failed(error) => {
            report_failure(presenter, &error);
            (FinishReason::Error, None)
        }
    };
    if let Some(phrase) = phrase {
        presenter.notice(phrase, &[("steps", &steps.to_string())]);
    }
    reason
}

fn report_failure(presenter: &mut Presenter<'_>, error: &ModelError) {
    let (scene, channel) = (presenter.scene, &presenter.scene.conversation.channel);
    tracing::error!(channel = %channel.id, "a run failed ({:?}): {}", error.kind, error.detail);
    let body = match channel.format_error.as_ref().and_then(|format| shield::call("format_error", || format(error))) {
        Some(content) => presenter.body(content),
        None => Body::Markdown(scene.say(Phrase::Error, &[("message", &scene.say(error.kind.into(), &[]))])),
    };
    presenter.post(body, Role::Error);
}
