//! The fake as the suite and the benchmark use it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Fault, Payload, Reply, Server, Shown, Trouble, Wire};
use serde_json::{Value, json};

use super::{AGENT, API_KEY, SECRET, World, signed};

/// Starts a fake on which each conversation is one person's thread.
pub async fn platform() -> std::io::Result<FakeResend> {
    Ok(FakeResend { server: Server::start(World::new).await?, roots: Mutex::default() })
}

/// A running fake. It stops when it is dropped.
pub struct FakeResend {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    /// The Message-ID of each conversation's first email.
    roots: Mutex<HashMap<usize, String>>,
}

fn person(conversation: usize) -> String {
    format!("ann{conversation}@home.example")
}

impl FakeResend {
    /// Writes as a mail client does: a reply names the agent's last email and quotes the start of it.
    fn write(&self, conversation: usize, text: &str, files: &[File]) -> Payload {
        let (mut roots, mut world) = (self.roots.lock().unwrap_or_else(PoisonError::into_inner), self.server.world());
        let (from, mut email) = (person(conversation), json!({ "text": text }));
        if let Some(root) = roots.get(&conversation) {
            (email["subject"], email["headers"]) =
                (json!("Re: Order"), json!({ "references": root, "in-reply-to": root }));
        }
        if let Some(last) = world.sent.in_place(&from).next_back() {
            let id = format!("<{}@email.amazonses.com>", last.string("id"));
            let references = [last["headers"].string("References"), &id].join(" ");
            email["headers"] = json!({ "references": references, "in-reply-to": id });
            let quoted: String = last.string("text").lines().take(5).map(|line| format!("> {line}\r\n")).collect();
            email["text"] = format!("{text}\r\n\r\nOn 1 Jan 2026 at 10:00, Help <{AGENT}> wrote:\r\n{quoted}").into();
        }
        let event = world.receive(&from, email, files);
        roots.entry(conversation).or_insert_with(|| event["data"].string("message_id").to_owned());
        event.into()
    }
}

#[async_trait]
impl FakePlatform for FakeResend {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "api_key": API_KEY, "webhook_secret": SECRET, "from_address": AGENT, "api_url": self.server.url() })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, text, &[])
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        Some(self.write(conversation, "Here it is.", std::slice::from_ref(file)))
    }

    fn unknown(&self) -> Option<Payload> {
        Some(json!({ "type": "contact.created", "data": { "id": "c1" } }).into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        let mut world = self.server.world();
        let text = world.sent.in_place(&person(conversation)).next_back()?["text"].clone();
        Some(world.receive(AGENT, json!({ "text": text }), &[]).into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(&payload.body, SECRET, 0))
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let changed = Request { body: body.replace("Order", "Other").into(), ..signed(body, SECRET, 0) };
        vec![signed(body, "whsec_b3RoZXI=", 0), signed(body, SECRET, 3600), changed]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |email: &Value| {
            let files =
                email.list("attachments").iter().filter_map(|file| STANDARD.decode(file.string("content")).ok());
            Shown::from(email.string("text")).with_files(files.map(Into::into))
        };
        self.server.world().sent.in_place(&person(conversation)).map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let refusal = |status, name, message| Reply::new(status, json!({ "name": name, "message": message }));
        let fault: Fault = match trouble {
            Trouble::RateLimit => {
                refusal(429, "rate_limit_exceeded", "Too many requests.").header("retry-after", 1).into()
            }
            Trouble::Revoked => refusal(400, "validation_error", "API key is invalid").into(),
            trouble => trouble.into(),
        };
        self.server.inject("POST /emails", fault);
    }

    fn secrets(&self) -> Vec<String> {
        vec![API_KEY.to_owned(), SECRET.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
