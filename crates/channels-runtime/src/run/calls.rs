//! Runs a step's tool calls. A call is committed as started before it runs, so it never runs twice by accident.

use channels_core::adapter::Role;
use channels_core::display::{Activity, ToolStage};
use channels_core::tools::{Audience, Output};
use channels_core::{AgentTool, Postable, ToolCx, ToolOutcome};
use futures_util::future::join_all;
use tokio::time::Instant;
use tracing::Instrument;

use super::{Runner, approvals, media, sign_in};
use crate::observe::SPANS;
use crate::present::Presenter;
use crate::stored::{self, Body, PendingCall, Remembered};
use crate::{Phrase, shield, turn};

const UNKNOWN: &str = "Outcome unknown: the call was cut off, and may or may not have had its effect. \
    Check before you try it again.";
/// The most text of one result that the model gets.
pub const LONGEST_RESULT: usize = 200_000;

/// What to do with a call.
enum Course<'a> {
    Run(&'a AgentTool),
    /// Ask for approval, with this ticket.
    Ask(&'a AgentTool, approvals::Ticket),
    Fail(String),
    /// It only stood for a sign-in to this source, which has been made.
    SignedIn(String),
}

impl Runner<'_> {
    pub(super) async fn run_calls(&self) {
        let (scene, conversation) = (self.scene, &self.scene.conversation);
        let pending =
            conversation.read(|ledger| ledger.saved.run.as_ref().map(|run| run.calls.clone())).unwrap_or_default();
        let mut courses = Vec::new();
        for call in pending {
            courses.push((self.course(&call).await, call));
        }
        let start = |presenter: &mut Presenter<'_>| {
            let start = |(course, mut call): (Course<'_>, PendingCall)| match course {
                Course::Run(tool) => {
                    if !std::mem::replace(&mut call.started, true) {
                        show(presenter, &mut call, ToolStage::Running);
                    }
                    let calls = presenter.ledger.saved.run.iter_mut().flat_map(|run| &mut run.calls);
                    calls.filter(|known| known.memory_id == call.memory_id).for_each(|known| *known = call.clone());
                    Some((tool.clone(), call))
                }
                Course::Ask(tool, ticket) => {
                    approvals::ask(presenter, call, tool.source.clone(), ticket);
                    None
                }
                Course::SignedIn(source) => {
                    let text = format!("Signed in. This tool is no longer offered; use those of {source} that are.");
                    conclude(presenter, &call, Remembered::result(&call.remembered(), text, false));
                    None
                }
                Course::Fail(why) => {
                    fail(presenter, call, &why);
                    None
                }
            };
            courses.into_iter().filter_map(start).collect::<Vec<_>>()
        };
        let started = scene.present(start).await;
        if started.is_empty() || conversation.commit().await.is_err() {
            return;
        }
        let calls = started.into_iter().map(|(tool, call)| self.call(tool, call));
        tokio::join!(scene.show_tasks(), join_all(calls.collect::<Vec<_>>()));
    }

    async fn course(&self, pending: &PendingCall) -> Course<'_> {
        let call = &pending.call;
        let is_from_there = |tool: &&AgentTool| pending.signed_in_to.is_none() || pending.signed_in_to == tool.source;
        let tool = self.tools.iter().find(|tool| tool.spec.name == call.name).filter(is_from_there);
        if pending.started {
            return tool
                .filter(|tool| tool.is_idempotent)
                .map_or_else(|| Course::Fail(UNKNOWN.to_owned()), Course::Run);
        }
        if let (None, Some(source)) = (tool, &pending.signed_in_to) {
            return Course::SignedIn(source.clone());
        }
        let Some(tool) = tool else { return Course::Fail(format!("The tool {} is not available.", call.name)) };
        if !call.arguments.is_object() {
            return Course::Fail("invalid arguments: they must be one JSON object".to_owned());
        }
        if let Some(Err(error)) = shield::call("a tool's check", || tool.tool.check(&call.arguments)) {
            return Course::Fail(error.to_string());
        }
        // A rule that panics is taken to say yes.
        let needs_approval = |rule: &channels_core::tools::ApprovalRule| {
            shield::call("an approval rule", || rule(&call.arguments)) != Some(false)
        };
        if !pending.is_approved && tool.approval.as_ref().is_some_and(needs_approval) {
            self.scene.report(Activity::Approval(call));
            return Course::Ask(tool, approvals::ticket(self.scene).await);
        }
        Course::Run(tool)
    }

    async fn call(&self, tool: AgentTool, pending: PendingCall) {
        let (scene, conversation) = (self.scene, &self.scene.conversation);
        scene.report(Activity::Tool(&pending.call));
        let step = conversation.read(|ledger| ledger.saved.run.as_ref().map_or(0, |run| run.step));
        let cx = ToolCx {
            run: self.info.clone(),
            thread: Some(turn::thread_of(scene)),
            message: scene.message.clone().filter(|id| !id.is_empty()),
            key: stored::digest(&[&self.info.run_id, &step.to_string(), &pending.memory_id]),
            resumed_with: pending.resumed_with.clone(),
        };
        let limit = tool.time_limit.unwrap_or(conversation.agent().settings.tool_timeout);
        let (span, start) = (tracing::debug_span!(target: SPANS, "tool", tool = tool.spec.name), Instant::now());
        scene.tell(|story| story.tool_calls += 1);
        let call = shield::caught(tool.tool.call(pending.call.arguments.clone(), cx)).instrument(span);
        let mut outcome = match tokio::time::timeout(limit, call).await {
            Ok(Ok(result)) => result.map_err(|error| error.to_string()),
            Ok(Err(panic)) => {
                tracing::error!(tool = pending.call.name, "a tool {panic}");
                Err("The tool crashed.".to_owned())
            }
            Err(_) => Err(format!("The call timed out after {limit:?}, and may or may not have had its effect.")),
        };
        conversation.channel.meter.tool_call(start.elapsed(), outcome.is_ok());
        if outcome.as_ref().is_ok_and(|outcome| outcome.needs_sign_in) {
            let (source, step_key) = (tool.source.unwrap_or_default(), format!("{}/{step}", self.info.run_id));
            match Box::pin(sign_in::offer(scene, &source, &step_key)).await {
                Ok(offer) => {
                    let wait = |presenter: &mut Presenter<'_>| {
                        sign_in::wait(presenter, pending, &source, offer);
                        presenter.ledger.want_commit();
                    };
                    return scene.present(wait).await;
                }
                Err(error) => outcome = Err(error.to_string()),
            }
        }
        let keep = |presenter: &mut Presenter<'_>| {
            match outcome {
                Ok(ToolOutcome { question: Some(question), .. }) => approvals::suspend(presenter, pending, question),
                Ok(outcome) => succeed(presenter, pending, outcome),
                Err(why) => fail(presenter, pending, &why),
            }
            presenter.ledger.want_commit();
        };
        scene.present(keep).await;
    }
}

pub fn show(presenter: &mut Presenter<'_>, pending: &mut PendingCall, stage: ToolStage<'_>) {
    if pending.is_approved && pending.resumed_with.is_none() {
        presenter.approved_call(&pending.call, stage, &mut pending.view);
    } else {
        presenter.tool(&pending.call, stage, &mut pending.view);
    }
}

/// Gives a call its result in memory.
pub fn conclude(presenter: &mut Presenter<'_>, pending: &PendingCall, mut result: Remembered) {
    if result.text.len() > LONGEST_RESULT {
        let (cut, whole) = (result.text.floor_char_boundary(LONGEST_RESULT), result.text.len());
        result.text.replace_range(cut.., &format!("\n[… cut off here; the whole result has {whole} bytes]"));
    }
    if let Some(run) = &mut presenter.ledger.saved.run {
        run.calls.retain(|call| call.memory_id != pending.memory_id);
    }
    presenter.ledger.remember(result);
}

pub fn fail(presenter: &mut Presenter<'_>, mut pending: PendingCall, why: &str) {
    tracing::warn!(tool = pending.call.name, "a tool call failed");
    tracing::debug!(tool = pending.call.name, "its error: {why}");
    if !pending.started && presenter.scene.conversation.channel.is_tailed() {
        show(presenter, &mut pending, ToolStage::Running);
    }
    show(presenter, &mut pending, ToolStage::Error(&presenter.scene.say(Phrase::ToolError, &[])));
    conclude(presenter, &pending, Remembered::result(&pending.remembered(), why, true));
}

/// Closes a call that its run leaves behind.
pub fn abandon(presenter: &mut Presenter<'_>, pending: PendingCall) {
    let why = if pending.started { UNKNOWN } else { "Not run: the turn was stopped." };
    fail(presenter, pending, why);
}

fn succeed(presenter: &mut Presenter<'_>, mut pending: PendingCall, outcome: ToolOutcome) {
    let (scene, agent) = (presenter.scene, presenter.scene.conversation.agent());
    let (mut lines, mut files, mut posts) = (Vec::new(), Vec::new(), Vec::new());
    for (output, audience) in outcome.outputs {
        match (&output, audience) {
            (_, Audience::User) => {}
            (Output::Text(text), _) => lines.push(text.clone()),
            (Output::Card(card), _) => lines.push(card.to_markdown()),
            (Output::File(file), _) => {
                let fits = file.bytes.len() as u64 <= agent.settings.max_attachment_bytes;
                if fits && media::is_inlined(agent, &file.mime_type) {
                    files.push(media::keep(presenter.ledger, &stored::unique(), &scene.author, file.clone()));
                } else {
                    lines.push(media::describe(&file.name, &file.mime_type, "which is not shown to you"));
                }
            }
        }
        if audience != Audience::Model {
            posts.push(match output {
                Output::Text(text) => Postable::Markdown(text),
                Output::Card(card) => Postable::Card(card),
                Output::File(file) => Postable::File(file),
            });
        }
    }
    let mut text = lines.join("\n");
    show(presenter, &mut pending, ToolStage::Result(&text[..text.floor_char_boundary(LONGEST_RESULT)]));
    if text.is_empty() {
        text = if posts.is_empty() { "Done." } else { "Done. The result was shown to the user." }.to_owned();
    }
    for post in posts {
        let body: Body = presenter.body(post);
        presenter.post(body, Role::Answer);
    }
    conclude(presenter, &pending, Remembered { files, ..Remembered::result(&pending.remembered(), text, false) });
}
