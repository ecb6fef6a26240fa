//! How a message enters memory: to start a run, to join one, or as context.

use std::sync::Arc;
use std::time::Duration;

use channels_core::admin::Outcome;
use channels_core::agent::ModelErrorKind;
use channels_core::display::Activity;
use channels_core::state::{Expect, Record};
use channels_core::{Author, Message, Result, Turn};
use serde_json::{Map, Value};
use tokio::time::Instant;

use super::{Ending, approvals, budget, history, interrupts, media, speaker};
use crate::present::{Presenter, Scene};
use crate::route::Standing;
use crate::stored::{self, Identity, Input, Remembered, Run, Said};
use crate::turn::{is_done, once};
use crate::{Resolve, Resolver, rooms, shield};

/// The answer waits no longer than this for a turn's files.
const FILE_PATIENCE: Duration = Duration::from_secs(180);

/// The default for a message: remember it and run the agent.
pub async fn answer(scene: Arc<Scene>, turn: Turn) -> Result<()> {
    if is_done(&scene) {
        return Ok(());
    }
    scene.report(Activity::Thinking);
    if scene.conversation.read(|ledger| ledger.saved.run.is_none()) {
        Box::pin(start(&scene, &turn)).await?;
    }
    let Turn { request_context, .. } = { turn };
    // A run under a service identity has none of its author's sign-ins, files or notes.
    let service = |run: &Run| Some(&run.sender).filter(|sender| sender.id != scene.author.id).cloned();
    let scene = match scene.conversation.read(|ledger| ledger.saved.run.as_ref().and_then(service)) {
        Some(author) => Arc::new(Scene { author, ..Scene::clone(&scene) }),
        None => scene,
    };
    super::drive(&scene, request_context).await;
    Ok(())
}

async fn start(scene: &Scene, turn: &Turn) -> Result<()> {
    let conversation = &scene.conversation;
    if let Some(step) = conversation.read(|ledger| interrupts::holding(ledger, scene)) {
        let (entries, is_addressed) =
            (entries_of(scene, turn).await, scene.thread.is_direct() || turn.input.is_mention);
        scene.present(|presenter| interrupts::hold(presenter, step, entries, is_addressed)).await;
        return Ok(());
    }
    let admitted = async {
        // A guess would be stored for good, and could give the conversation to the wrong owner.
        let failed = |error| Ending::Failed(ModelErrorKind::Rejected.because(format!("a resolver failed: {error}")));
        let identity = identify(scene, turn).await.map_err(failed)?;
        budget::check(scene, &scene.author).await.map(|()| identity)
    };
    let identity = match scene.stage.cancel.run_until_cancelled(admitted).await.unwrap_or(Err(Ending::Cancelled)) {
        Ok(identity) => identity,
        Err(ending) => {
            Box::pin(overhear(scene, turn, Some(ending))).await;
            return Ok(());
        }
    };
    let earlier = history::fetch(scene, turn.skipped.first().unwrap_or(&turn.input)).await;
    let entries = entries_of(scene, turn).await;
    let has_files = earlier.iter().flatten().chain(&entries).any(|entry| !entry.files.is_empty());
    conversation.update(|ledger| {
        if !ledger.saved.handling.contains_key(&scene.number) {
            return;
        }
        ledger.saved.identity = Some(identity);
        ledger.saved.has_history |= earlier.is_some();
        if ledger.saved.standing == Standing::Outside && conversation.channel.rules().subscribes(&scene.thread) {
            ledger.saved.standing = Standing::Subscribed;
        }
        earlier.into_iter().flatten().for_each(|entry| ledger.remember(entry));
        let memory_after = ledger.saved.last_memory;
        let sender = rooms::sender(&conversation.channel.settings, &scene.author, turn);
        ledger.saved.run = Some(Run { event: scene.number, sender, memory_after, ..Run::default() });
        approvals::remember_answer(ledger, scene, entries, &turn.input.text);
    });
    // Large files are written before the prompt copies them, which keeps the peak of memory down.
    if has_files {
        conversation.commit().await?;
    }
    Ok(())
}

/// The default for a message that comes during its sender's run.
pub async fn join(scene: Arc<Scene>, turn: Turn) -> Result<()> {
    if !is_done(&scene) {
        let entries = entries_of(&scene, &turn).await;
        scene.conversation.update(|ledger| {
            if once(ledger, scene.number) {
                entries.into_iter().for_each(|entry| ledger.remember(entry));
                let turn = ledger.saved.run.as_ref().map(|run| run.event);
                ledger.tell(scene.number, |story| (story.verdict, story.joined) = (Some(Outcome::Joined), turn));
            }
        });
    }
    Ok(())
}

/// Keeps a message as context, with no answer. `ending` says why, if it was to have had one.
pub async fn overhear(scene: &Scene, turn: &Turn, ending: Option<Ending>) {
    let settings = &scene.conversation.agent().settings;
    let entries = if settings.memory && !is_done(scene) { entries_of(scene, turn).await } else { Vec::new() };
    let keep = |presenter: &mut Presenter<'_>| {
        if !once(presenter.ledger, scene.number) {
            return;
        }
        entries.into_iter().for_each(|entry| presenter.ledger.remember_aside(entry));
        presenter.ledger.fit_window(settings.last_messages);
        if let Some(ending) = ending {
            *scene.stage.outcome.lock() = super::announce(presenter, ending, 0);
        }
    };
    scene.present(keep).await;
}

async fn entries_of(scene: &Scene, turn: &Turn) -> Vec<Remembered> {
    let (mut entries, deadline) = (Vec::with_capacity(turn.skipped.len() + 1), Instant::now() + FILE_PATIENCE);
    for message in &turn.skipped {
        entries.push(entry(scene, &scene.author, message, None, Map::new(), deadline).await);
    }
    entries.push(entry(scene, &scene.author, &turn.input, None, turn.signal_metadata.clone(), deadline).await);
    entries
}

/// A person's message as the model reads it. Files that are not there by `deadline` are described.
pub async fn entry(
    scene: &Scene,
    author: &Author,
    message: &Message,
    source: Option<&str>,
    metadata: Map<String, Value>,
    deadline: Instant,
) -> Remembered {
    let quote = message.quote.iter().flat_map(|quote| quote.lines()).map(|line| format!("> {line}\n"));
    let mut text: String = quote.collect();
    text.extend([if text.is_empty() { "" } else { "\n" }, &message.text]);
    if message.is_transcribed {
        text += "\n[Transcribed from speech]";
    }
    let files = media::gather(scene, author, message, &mut text, deadline).await;
    if text.trim().is_empty() && files.is_empty() {
        text = "[A message with no text]".to_owned();
    }
    if !scene.thread.is_direct() {
        text = speaker::prefixed(author, &text);
    }
    let id = Some(message.id.clone()).filter(|id| !id.is_empty());
    let said = Said::User { author: Some(author.clone()), id, source: source.map(str::to_owned), metadata };
    Remembered { files, ..Remembered::new(said, text) }
}

/// The conversation's ids. The resolvers run only when it has none yet, or no owner but whoever woke the agent.
async fn identify(scene: &Scene, turn: &Turn) -> Result<Identity> {
    let (conversation, agent) = (&scene.conversation, scene.conversation.agent());
    let (known, is_provisional) = conversation.read(|ledger| {
        let event = ledger.inbox.iter().find(|event| event.number == scene.number);
        (
            ledger.saved.identity.clone(),
            event.is_some_and(|event| matches!(event.input, Input::Wake(_) | Input::Scheduled { .. })),
        )
    });
    let known = match known {
        Some(identity) if is_provisional || !identity.is_provisional => return Ok(identity),
        known => known,
    };
    let platform = conversation.channel.adapter.profile().kind;
    let resolve = async |resolver: Option<&Resolver>, resource_id: &str, default: &str| -> Result<String> {
        let Some(resolver) = resolver else { return Ok(default.to_owned()) };
        let (thread, author, message) = (scene.thread.clone(), scene.author.clone(), turn.input.clone());
        let (request_context, resource_id, default) =
            (turn.request_context.clone(), resource_id.to_owned(), default.to_owned());
        let id = shield::caught(async {
            resolver(Resolve { platform, thread, author, message, request_context, resource_id, default }).await
        });
        Some(id.await??).filter(|id| !id.is_empty()).ok_or_else(|| "the id is empty".into())
    };
    let own = format!("{platform}:{}", scene.author.id);
    let resource_id = resolve(agent.resolve_resource_id.as_ref(), &own, &own).await?;
    let is_resolved = resource_id != own;
    if let Some(Identity { thread_id, .. }) = known {
        return Ok(Identity { thread_id, resource_id, is_resolved, is_provisional });
    }
    let generated = uuid::Uuid::new_v4().to_string();
    let mut thread_id = resolve(agent.resolve_thread_id.as_ref(), &resource_id, &generated).await?;
    if thread_id != generated && !reserve(scene, &thread_id).await {
        tracing::warn!(
            agent = agent.id,
            "the thread id {thread_id:?} is taken, so the conversation gets a generated one"
        );
        thread_id = generated;
    }
    Ok(Identity { thread_id, resource_id, is_resolved, is_provisional })
}

/// Claims a thread id for this event, which may have done so before a crash.
async fn reserve(scene: &Scene, thread_id: &str) -> bool {
    let conversation = &scene.conversation;
    let key = stored::thread_record(&conversation.agent().id, thread_id);
    let claim = Record::new(stored::scoped(conversation.key(), &scene.key));
    conversation.patiently(|| conversation.shared.state.put(&key, Some(claim.clone()), Expect::Absent)).await
        || conversation.record(&key).await.is_some_and(|record| record.value == claim.value)
}
