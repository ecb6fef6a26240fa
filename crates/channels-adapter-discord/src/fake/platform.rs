//! The fake as the suite and the benchmark drive it.

use std::collections::HashMap;

use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Payload, Shown, Trouble, Wire};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{ANN, BOT, CHANNEL, FakeDiscord, Fault, INTERACTION_TOKEN, TOKEN};

/// The kinds of payload that are no dispatch: any text down the socket, and a request.
const FRAME: &str = "frame";
const SIGNED: &str = "signed";

/// A fake whose events come from threads of a channel.
pub async fn platform() -> std::io::Result<Platform> {
    Platform::start(false).await
}

/// A fake on which each conversation is a thread of [`CHANNEL`], or a DM whose presses come by HTTP.
pub struct Platform {
    fake: FakeDiscord,
    in_private: bool,
    /// The DM, or the first message, whose id its thread gets.
    places: Mutex<HashMap<usize, String>>,
}

impl Platform {
    /// Starts one.
    pub async fn start(in_private: bool) -> std::io::Result<Self> {
        Ok(Self { fake: FakeDiscord::start().await?, in_private, places: Mutex::default() })
    }

    fn person(&self, conversation: usize) -> String {
        if self.in_private { (1000 + conversation).to_string() } else { ANN.to_owned() }
    }

    fn write(&self, conversation: usize, text: &str, files: &[Value]) -> Payload {
        let (person, mut places) = (self.person(conversation), self.places.lock());
        if self.in_private {
            places.insert(conversation, self.fake.world.lock().direct_channel(&person).string("id").to_owned());
        }
        let place = places.get(&conversation).map(String::as_str).filter(|id| self.fake.channel(id).is_object());
        let fields = json!({ "content": format!("<@{BOT}> {text}"), "attachments": files });
        let message = self.fake.write(place.unwrap_or(CHANNEL), &person, fields);
        places.entry(conversation).or_insert_with(|| message.string("id").to_owned());
        Payload::new("MESSAGE_CREATE", message)
    }

    fn replies(&self, conversation: usize) -> Vec<Value> {
        let place = self.places.lock().get(&conversation).cloned().unwrap_or_default();
        self.fake.messages(&place).into_iter().filter(|message| message["author"]["id"] == BOT).collect()
    }
}

#[async_trait]
impl FakePlatform for Platform {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "api_url": self.fake.config().api_url, "bot_token": TOKEN })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, text, &[])
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let mut attachment = self.fake.world.lock().add_file(&file.name, file.bytes.clone());
        attachment["content_type"] = json!(file.mime_type);
        Some(self.write(conversation, "", &[attachment]))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        let press = self.fake.press(&self.replies(conversation).pop()?, &self.person(conversation), label)?;
        if self.in_private {
            self.fake.answered(&press);
        }
        Some(Payload::new(if self.in_private { SIGNED } else { "INTERACTION_CREATE" }, press))
    }

    fn malformed(&self, body: &str) -> Payload {
        Payload::new(if self.in_private { SIGNED } else { FRAME }, body)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(Payload::new("HOLOGRAM_CREATE", json!({ "channel_id": CHANNEL })))
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        Some(Payload::new("MESSAGE_CREATE", self.replies(conversation).pop()?))
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        match payload.kind.as_str() {
            SIGNED => return Some(FakeDiscord::signed(payload.body.clone(), Timestamp::now())),
            FRAME => self.fake.send_frame(&payload.body),
            name => self.fake.dispatch(name, payload.value()),
        }
        None
    }

    fn forge(&self, _: &Wire, _: &Payload) -> Vec<Request> {
        let (body, now) = (self.fake.command(CHANNEL, ANN, "ask", json!([])).to_string(), Timestamp::now());
        vec![
            Request { body: body.replace("ask", "new").into(), ..FakeDiscord::signed(body.clone(), now) },
            FakeDiscord::signed(body, Timestamp(now.0 - 3_600_000)),
        ]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |reply: &Value| {
            let is_loud = reply["mention_everyone"] == true || reply["mention_roles"] != json!([]);
            let files = reply.list("attachments").iter().filter_map(|file| self.fake.file(file));
            Shown::from(reply.string("content")).notifying_room(is_loud).with_files(files)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault = match trouble {
            Trouble::RateLimit => Fault::Answer(429, json!({ "retry_after": 1.0, "global": false })),
            Trouble::Outage => Fault::Answer(503, Value::Null),
            Trouble::LostResponse => Fault::LostResponse,
            Trouble::NoResponse => Fault::NoResponse,
            Trouble::Revoked => Fault::Answer(401, json!({ "code": 0 })),
        };
        self.fake.inject("POST /channels/*/messages", fault);
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.into(), INTERACTION_TOKEN.into()]
    }

    fn calls(&self) -> usize {
        self.fake.world.lock().calls.len()
    }

    fn is_connected(&self) -> bool {
        self.fake.world.lock().session.is_some()
    }
}
