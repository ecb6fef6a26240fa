//! The fake as the suite and the benchmark drive it.

use std::collections::{HashMap, HashSet};

use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Payload, Shown, Trouble, Wire};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{ANN, APP_TOKEN, BO, BOT_ID, BOT_TOKEN, BOT_USER, CHANNEL, FakeSlack, Fault, SIGNING_SECRET, Webhook};
use crate::decode::Fields;

/// The kind of a payload that is sent as it is.
const RAW: &str = "raw";

/// A fake whose events come by webhook, from threads of a channel.
pub async fn platform() -> std::io::Result<Platform> {
    Platform::start(false, false).await
}

/// A fake on which each conversation is a thread of [`CHANNEL`], or a direct message.
pub struct Platform {
    fake: FakeSlack,
    by_socket: bool,
    in_private: bool,
    roots: Mutex<HashMap<usize, String>>,
    delivered: Mutex<HashSet<String>>,
}

impl Platform {
    /// Starts one.
    pub async fn start(by_socket: bool, in_private: bool) -> std::io::Result<Self> {
        let (roots, delivered) = Default::default();
        Ok(Self { fake: FakeSlack::start().await?, by_socket, in_private, roots, delivered })
    }

    /// The channel, and the thread once it has begun.
    fn place(&self, conversation: usize) -> (String, Option<String>) {
        let channel = if self.in_private { format!("D{conversation}") } else { CHANNEL.to_owned() };
        (channel, self.roots.lock().get(&conversation).cloned())
    }

    fn write(&self, conversation: usize, text: &str, mut message: Value) -> Payload {
        let (channel, root) = self.place(conversation);
        let text = if self.in_private { text } else { &format!("<@{BOT_USER}> {text}") };
        super::merge(&mut message, json!({ "channel": channel, "user": ANN, "text": text }));
        let message = self.fake.write_raw(root.as_deref(), message);
        if !self.in_private && root.is_none() {
            self.roots.lock().insert(conversation, message.string("ts").to_owned());
        }
        Webhook::event("message", &message).payload.into()
    }

    fn replies(&self, conversation: usize) -> Vec<Value> {
        let ((channel, root), state) = (self.place(conversation), self.fake.state.lock());
        let is_here = |message: &&Value| message.given("thread_ts") == root.as_deref() && message["channel"] == channel;
        state.messages.iter().filter(is_here).filter(|message| message["bot_id"] == BOT_ID).cloned().collect()
    }
}

#[async_trait]
impl FakePlatform for Platform {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        let api_url = format!("{}/api", self.fake.url());
        let mut settings = json!({ "api_url": api_url, "bot_token": BOT_TOKEN, "signing_secret": SIGNING_SECRET });
        if self.by_socket {
            settings["app_token"] = APP_TOKEN.into();
        }
        settings
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, text, json!({}))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let file = self.fake.add_file(&file.name, &file.mime_type, file.bytes.clone());
        Some(self.write(conversation, "", json!({ "subtype": "file_share", "files": [file] })))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        let message = self.replies(conversation).pop()?;
        let mut elements = message.list("blocks").iter().flat_map(|block| block.list("elements"));
        let button = elements.find(|element| element["text"]["text"] == label)?;
        Some(Webhook::action(&message, ANN, button).payload.into())
    }

    fn malformed(&self, body: &str) -> Payload {
        Payload::new(RAW, body)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(Webhook::event("hologram_added", &json!({ "channel": self.place(0).0, "user": ANN })).payload.into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        Some(Webhook::event("message", &self.replies(conversation).pop()?).payload.into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        let webhook = Webhook { payload: payload.value() };
        match (payload.kind == RAW, self.by_socket) {
            (true, true) => self.fake.push_frame(&payload.body),
            (true, false) => return Some(Webhook::sign(payload.body.clone(), SIGNING_SECRET, Timestamp::now())),
            (false, true) => drop(self.fake.push(&webhook)),
            (false, false) => {
                let mut request = webhook.request();
                if webhook.payload.given("event_id").is_some_and(|id| !self.delivered.lock().insert(id.to_owned())) {
                    request.headers.insert("x-slack-retry-num", 1.into());
                }
                return Some(request);
            }
        }
        None
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let now = Timestamp::now();
        vec![
            Webhook::sign(body.clone(), "another secret", now),
            Webhook::sign(body.clone(), SIGNING_SECRET, Timestamp(now.0 - 3_600_000)),
            Request { body: body.replace(ANN, BO).into(), ..Webhook::sign(body.clone(), SIGNING_SECRET, now) },
        ]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |message: &Value| {
            let text = message.string("text");
            let is_loud = ["<!channel", "<!here", "<!everyone"].iter().any(|mention| text.contains(mention));
            let files = message.list("files").iter().filter_map(|file| self.fake.file(file.string("id")));
            Shown::from(text).notifying_room(is_loud).with_files(files)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault = match trouble {
            Trouble::RateLimit => Fault::RateLimited(1),
            Trouble::Outage => Fault::Status(503),
            Trouble::LostResponse => Fault::ResetAfterEffect,
            Trouble::NoResponse => Fault::HangAfterEffect,
            Trouble::Revoked => Fault::Error("token_revoked"),
        };
        self.fake.inject("chat.postMessage", fault);
    }

    fn secrets(&self) -> Vec<String> {
        [BOT_TOKEN, APP_TOKEN, SIGNING_SECRET, "fake-ticket"].map(String::from).into()
    }

    fn calls(&self) -> usize {
        self.fake.state.lock().calls.len()
    }

    fn is_connected(&self) -> bool {
        !self.by_socket || self.fake.sockets_opened() > 0
    }
}
