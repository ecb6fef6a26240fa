//! A `useChat` client, as the suite and the benchmark drive it. It reads its replies from the server.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};

/// The bearer token of the one user.
pub const TOKEN: &str = "fake-web-token";

/// A client with no conversation yet.
pub async fn platform() -> std::io::Result<Platform> {
    Ok(Platform::default())
}

/// One user's client.
#[derive(Default)]
pub struct Platform {
    messages: AtomicUsize,
}

fn post(token: &str, body: &str) -> Request {
    webhook(&[("authorization", &format!("Bearer {token}")), ("content-type", "application/json")], body.to_owned())
}

async fn replies(server: &Wire, conversation: usize) -> Vec<Value> {
    let path = format!("webhook/c{conversation}/messages");
    let (_, body) =
        server.fetch(Request { method: http::Method::GET, path, ..post(TOKEN, "") }).await.unwrap_or_default();
    let page: Value = serde_json::from_slice(&body).unwrap_or_default();
    page.list("messages").iter().filter(|message| message["role"] == "assistant").cloned().collect()
}

impl Platform {
    fn submit(&self, conversation: usize, part: Value) -> Payload {
        let id = format!("m{}", self.messages.fetch_add(1, Ordering::Relaxed));
        let message = json!({ "id": id, "role": "user", "parts": [part] });
        json!({ "id": format!("c{conversation}"), "messages": [message], "trigger": "submit-message" }).into()
    }
}

#[async_trait]
impl FakePlatform for Platform {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "users": { "ann": TOKEN } })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.submit(conversation, json!({ "type": "text", "text": text }))
    }

    fn share(&self, conversation: usize, File { name, mime_type, bytes }: &File) -> Option<Payload> {
        let url = format!("data:{mime_type};base64,{}", STANDARD.encode(bytes));
        Some(self.submit(conversation, json!({ "type": "file", "filename": name, "mediaType": mime_type, "url": url })))
    }

    async fn press(&self, server: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        let mut reply = replies(server, conversation).await.pop()?;
        let part = reply["parts"].as_array_mut()?.iter_mut().find(|part| part["state"] == "approval-requested")?;
        part["state"] = "approval-responded".into();
        part["approval"]["approved"] = (label == "Approve").into();
        Some(json!({ "id": format!("c{conversation}"), "messages": [reply] }).into())
    }

    fn unknown(&self) -> Option<Payload> {
        None
    }

    fn echo(&self, _: usize) -> Option<Payload> {
        None
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(post(TOKEN, &payload.body))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        ["wrong", "", "ann", &format!("{TOKEN}0")].map(|forged| post(forged, &payload.body)).into()
    }

    async fn seen(&self, server: &Wire, conversation: usize) -> Vec<Shown> {
        let text = |reply: &Value| reply.list("parts").iter().map(|part| part.string("text")).collect::<String>();
        replies(server, conversation).await.iter().map(text).map(Shown::from).collect()
    }

    fn inject(&self, _: Trouble) {
        unreachable!("nothing is sent");
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.into()]
    }

    fn calls(&self) -> usize {
        0
    }
}
