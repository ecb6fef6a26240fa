//! A Slack turn, whose calls come when those of Channels do by default.

use std::pin::pin;
use std::time::Duration;

use axum::body::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::model::{self, Step};
use crate::{Relay, Result, send};

const FIRST_WORDS: Duration = Duration::from_millis(10);
const STATUS: Duration = Duration::from_millis(200);
const UPDATES: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub struct Envelope {
    pub event: Event,
}

#[derive(Deserialize)]
pub struct Event {
    r#type: String,
    channel: String,
    team: String,
    user: String,
    ts: String,
    text: String,
}

impl Event {
    pub fn is_mention(&self) -> bool {
        self.r#type == "app_mention"
    }
}

struct Reply<'a> {
    relay: &'a Relay,
    event: Event,
    /// The `ts` of the stream, once it is open.
    stream: Option<String>,
}

pub async fn turn(relay: &Relay, event: Event) -> Result {
    let mut messages = model::prompt(relay, &event.text);
    let mut reply = Reply { relay, event, stream: None };
    let (mut status, mut has_status) = (pin!(sleep(STATUS)), false);
    let (mut update, mut has_words) = (pin!(sleep(UPDATES)), false);
    let mut chunks = Vec::new();
    let mut step = Step::start(relay, &messages).await?;
    loop {
        tokio::select! {
            biased;
            goes_on = step.read() => if !goes_on? {
                let Some(call) = step.call.take() else { break };
                let task = |status| json!({ "type": "task_update", "id": "1", "title": "Tool", "status": status });
                reply.append(vec![task("in_progress")]).await?;
                messages.extend(model::run_tool(relay, call).await?);
                chunks.push(task("complete"));
                step = Step::start(relay, &messages).await?;
            } else if !has_words && !step.text.is_empty() {
                has_words = true;
                update.as_mut().reset(Instant::now() + FIRST_WORDS);
            },
            () = &mut update, if !step.text.is_empty() => {
                chunks.push(words(&std::mem::take(&mut step.text)));
                reply.append(std::mem::take(&mut chunks)).await?;
                update.as_mut().reset(Instant::now() + UPDATES);
            }
            () = &mut status, if !has_status => {
                has_status = true;
                reply.set_status("is typing…").await?;
            }
        }
    }
    let Event { channel, ts, .. } = &reply.event;
    if let Some(stream) = &reply.stream {
        chunks.extend((!step.text.is_empty()).then(|| words(&step.text)));
        reply.call("chat.stopStream", json!({ "channel": channel, "ts": stream, "chunks": chunks })).await?;
    } else {
        let message = json!({ "channel": channel, "thread_ts": ts, "markdown_text": step.text });
        reply.call("chat.postMessage", message).await?;
    }
    if has_status { reply.set_status("").await } else { Ok(()) }
}

fn words(text: &str) -> Value {
    json!({ "type": "markdown_text", "text": text })
}

impl Reply<'_> {
    async fn call(&self, method: &str, body: Value) -> Result<Bytes> {
        let Relay { client, slack_url, slack_token, .. } = self.relay;
        send(client.post(format!("{slack_url}/{method}")).bearer_auth(slack_token), &body).await
    }

    async fn set_status(&self, status: &str) -> Result {
        let body = json!({ "channel_id": self.event.channel, "thread_ts": self.event.ts, "status": status });
        self.call("assistant.threads.setStatus", body).await.map(drop)
    }

    /// Opens the stream if it is not open.
    async fn append(&mut self, chunks: Vec<Value>) -> Result {
        #[derive(Deserialize)]
        struct Opened {
            ts: String,
        }
        let Event { channel, ts, user, team, .. } = &self.event;
        if let Some(stream) = &self.stream {
            let body = json!({ "channel": channel, "ts": stream, "chunks": chunks });
            return self.call("chat.appendStream", body).await.map(drop);
        }
        let body = json!({
            "channel": channel, "thread_ts": ts, "recipient_user_id": user, "recipient_team_id": team, "chunks": chunks,
        });
        self.stream = Some(serde_json::from_slice::<Opened>(&self.call("chat.startStream", body).await?)?.ts);
        Ok(())
    }
}
