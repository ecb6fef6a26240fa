//! An agent in another process, reached over AG-UI.

mod config;
mod history;
mod interrupts;
mod protocol;
mod run;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use async_stream::try_stream;
use channels_adapter_kit::http::{client, read_capped, retry_after};
use channels_core::agent::{AgentStream, Answer, FinishReason, ModelError, ModelErrorKind as Kind, Usage};
use channels_core::{AgentEvent, ConfigError, Prompt, Responder};
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::Url;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use serde_json::{Value, json};
use sse_stream::SseByteStream;

pub use config::RemoteConfig;
use history::History;
use protocol::Message;
use run::Run;

use crate::secrets::Secrets;
use crate::{context, failure, wire};

/// A call shows as running once the agent has been quiet for this long. One that it only proposes is followed at once
/// by its interrupt, and shows as the approval alone.
const CALL_GRACE: Duration = Duration::from_millis(300);
/// A larger state is not stored, so the next run starts without it.
const MAX_STATE_BYTES: usize = 256 << 10;
const MAX_EVENT_BYTES: usize = 16 << 20;
const MAX_ERROR_BYTES: u64 = 64 << 10;

/// An agent behind an AG-UI URL, as LangGraph, Mastra, Pydantic AI and others serve one.
#[derive(Clone)]
pub struct RemoteAgent(Arc<Remote>);

struct Remote {
    url: Url,
    headers: HeaderMap,
    keeps_memory: bool,
    repeatable: bool,
    client: reqwest::Client,
    secrets: Secrets,
}

impl RemoteAgent {
    /// Checks the settings. It makes no request.
    pub fn new(config: impl Into<RemoteConfig>) -> Result<Self, ConfigError> {
        let (RemoteConfig { url, headers, keeps_memory, repeatable }, mut secrets) =
            (config.into(), Secrets::default());
        let (url, headers) = (secrets.url(&url)?, secrets.headers(&headers)?);
        Ok(Self(Arc::new(Remote { url, headers, keeps_memory, repeatable, client: client()?, secrets })))
    }
}

// It never says that it keeps memory: the runtime's is how it knows which messages are new.
impl Responder for RemoteAgent {
    fn step(&self, prompt: Prompt) -> AgentStream {
        let remote = self.0.clone();
        Box::pin(step(self.0.clone(), prompt).map_err(move |error| remote.secrets.report("the remote agent", error)))
    }

    fn repeatable(&self) -> bool {
        self.0.repeatable
    }

    fn has_tools(&self) -> bool {
        true
    }
}

/// One run, or two: a run that resumes may not read new messages, so those get a run of their own after it.
fn step(remote: Arc<Remote>, prompt: Prompt) -> impl Stream<Item = Result<AgentEvent, ModelError>> {
    try_stream! {
        let History { mut known, mut new, mut state } = History::of(&prompt, remote.keeps_memory);
        let (mut written, mut usage, mut is_mid_text) = (Vec::new(), Usage::default(), false);
        let mut resumes = !prompt.answers.is_empty();
        loop {
            if !resumes {
                known.append(&mut new);
            }
            let has_more = new.iter().any(|message| message.role == "user");
            let resumed: Vec<_> = prompt.answers.iter().map(|(interrupt, _)| &*interrupt.call.id).collect();
            let mut run = Run::default();
            run.input = history::arrange(known.clone(), resumes.then_some(&resumed));
            (run.offered, run.state, run.is_mid_text, run.usage) = (prompt.tools.clone(), state, is_mid_text, usage);

            let body = input(&prompt, &run, resumes);
            let mut outcome = Ok(());
            for await event in remote.follow(body, &mut run) {
                match event {
                    Ok(event) => yield event,
                    Err(error) => outcome = Err(error),
                }
            }
            // The agent may have dropped its interrupts itself, and that must not block the thread for good.
            let only_cancels = resumes && prompt.answers.iter().all(|(_, answer)| *answer == Answer::Withdrawn);
            let mut added = Vec::new();
            match outcome {
                Ok(()) => added = run.finish(),
                Err(error) if only_cancels && has_more => tracing::debug!("a cancellation failed: {:?}", error.kind),
                Err(error) => Err(error)?,
            }
            let waits = run.news.iter().any(|event| matches!(event, AgentEvent::ToolCall(_) | AgentEvent::Interrupt(_)));
            for event in run.news {
                yield event;
            }
            (state, is_mid_text, usage) = (run.state, run.is_mid_text, run.usage);
            written.extend_from_slice(&added);
            if waits || !has_more {
                break;
            }
            known.extend(added);
            resumes = false;
        }
        yield AgentEvent::Opaque(json!({ history::MESSAGES: written }));
        if let Some(state) = worth_keeping(state) {
            yield AgentEvent::Opaque(json!({ history::STATE: state }));
        }
        yield AgentEvent::Finish { reason: FinishReason::Stop, usage };
    }
}

fn input(prompt: &Prompt, run: &Run, resumes: bool) -> Value {
    let info = &prompt.run;
    let tools = prompt.tools.iter();
    let tools = tools.map(|it| json!({ "name": it.name, "description": it.description, "parameters": it.parameters }));
    // Servers drop a system message, and `context` is the protocol's place for what the model should know.
    let context = (!prompt.system.is_empty()).then(|| json!({ "description": "This chat", "value": prompt.system }));
    let mut verified = context::verified(info);
    verified["resource_id"] = info.resource_id.as_str().into();
    let newest = run.input.last().map_or("", |message: &Message| &message.id);
    let mut input = json!({
        "protocolVersion": protocol::VERSION,
        "threadId": info.thread_id,
        "runId": history::id_from(&[&info.run_id, newest, if resumes { "resume" } else { "" }]),
        "messages": run.input,
        "state": run.state,
        "tools": tools.collect::<Vec<_>>(),
        "context": Vec::from_iter(context),
        "forwardedProps": { "channels": verified },
    });
    if resumes {
        input["resume"] = prompt.answers.iter().map(interrupts::resume).collect();
    }
    input
}

fn worth_keeping(mut state: Value) -> Option<Value> {
    // LangGraph repeats the whole thread here, and ignores it when it comes back.
    if let Some(fields) = state.as_object_mut().filter(|fields| fields.get("messages").is_some_and(Value::is_array)) {
        fields.remove("messages");
    }
    if state.to_string().len() > MAX_STATE_BYTES {
        tracing::warn!("a remote agent's state is larger than 256 KiB, and is not kept");
        return None;
    }
    Some(state).filter(|state| !state.is_null() && *state != json!({}))
}

/// The data of each event. Comments do not count, since a server whose agent hangs still sends them.
fn event_data(response: reqwest::Response) -> impl Stream<Item = Result<String, ModelError>> {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counted = unparsed.clone();
    let chunks = response.bytes_stream().map(move |chunk| match chunk {
        Ok(chunk) if counted.fetch_add(chunk.len(), Relaxed) <= MAX_EVENT_BYTES => Ok(chunk),
        Ok(_) => Err(std::io::Error::other("an event is larger than 16 MiB")),
        Err(error) => Err(std::io::Error::other(failure::of_transport(error).detail)),
    });
    let events = SseByteStream::new(chunks).map_err(|error| Kind::Unavailable.because(error.to_string()));
    events.try_filter_map(move |event| {
        unparsed.store(0, Relaxed);
        std::future::ready(Ok(event.data.filter(|data| !data.trim().is_empty())))
    })
}

impl Remote {
    /// Posts a run, and passes on what it says until it has finished.
    fn follow(&self, body: Value, run: &mut Run) -> impl Stream<Item = Result<AgentEvent, ModelError>> {
        try_stream! {
            let response = self.post(body).await?;
            let mut events = std::pin::pin!(event_data(response));
            while !run.is_finished {
                let next = match run.has_unshown_calls() {
                    true => tokio::time::timeout(CALL_GRACE, events.next()).await.ok(),
                    false => Some(events.next().await),
                };
                match next {
                    Some(data) => run.read(wire::event::parse(&data.ok_or_else(failure::cut)??)?)?,
                    None => run.show_calls(),
                }
                if run.news.is_empty() {
                    yield AgentEvent::Reasoning(String::new());
                }
                for event in run.news.drain(..) {
                    yield event;
                }
            }
        }
    }

    /// Only a status says that a run did not begin. Words in a body may be about the agent's own model, half-way.
    async fn post(&self, body: Value) -> Result<reqwest::Response, ModelError> {
        let request = self.client.post(self.url.clone()).header(ACCEPT, "text/event-stream").json(&body);
        drop(body);
        let response = request.headers(self.headers.clone()).send().await.map_err(failure::of_transport)?;
        let (status, headers) = (response.status().as_u16(), response.headers());
        let is_stream = headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let kind = match status {
            200..300 if is_stream => return Ok(response),
            200..300 => return Err(Kind::Rejected.because("the answer is not a stream of events; check `url`")),
            401 | 403 => Kind::Credentials,
            413 => Kind::PromptTooLong,
            429 => Kind::RateLimited(retry_after(headers)),
            500.. => Kind::Unavailable,
            _ => Kind::Rejected,
        };
        // The body may quote the messages.
        let body = read_capped(response, MAX_ERROR_BYTES).await.unwrap_or_default();
        tracing::debug!("the remote agent said: {}", self.secrets.hide(&String::from_utf8_lossy(&body)));
        Err(kind.because(format!("HTTP {status}")))
    }
}
