//! A stand-in for Webex on loopback, for the suite, tests of the binary and the benchmark.

mod api;

pub use api::World;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha1;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Server, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};

/// The bot's token.
pub const TOKEN: &str = "fake-bot-token";
/// What webhooks are signed with.
pub const SECRET: &str = "fake-webhook-secret";
/// The bot's id.
pub const BOT: &str = "bot-1";

/// Starts a fake on which each conversation is a direct room.
pub async fn platform() -> std::io::Result<FakeWebex> {
    FakeWebex::start(true).await
}

/// A running fake. It stops when it is dropped.
pub struct FakeWebex {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    is_direct: bool,
}

fn signed_with(secret: &str, body: &str) -> Request {
    let signature = HmacSha1::new(secret).sign_hex(&[body.as_bytes()]);
    webhook(&[("content-type", "application/json"), ("x-spark-signature", &signature)], body.to_owned())
}

/// The genuine request for a payload.
pub fn signed(payload: &Payload) -> Request {
    signed_with(SECRET, &payload.body)
}

/// A webhook's own id is the same for all its events, and it leaves out all content.
fn created(resource: &str, mut data: Value) -> Payload {
    if let Some(data) = data.as_object_mut() {
        data.retain(|field, _| !["text", "markdown", "html", "attachments", "inputs"].contains(&field.as_str()));
    }
    json!({ "id": "webhook-1", "resource": resource, "event": "created", "actorId": data["personId"], "data": data })
        .into()
}

impl FakeWebex {
    /// Starts a fake whose conversations are direct rooms, or else each a thread in a space.
    pub async fn start(is_direct: bool) -> std::io::Result<Self> {
        let server = Server::start(|_| World::default()).await?;
        server.world().origin = server.url().to_owned();
        Ok(Self { server, is_direct })
    }

    fn room(&self, conversation: usize) -> String {
        format!("{}-ann{conversation}", if self.is_direct { "direct" } else { "space" })
    }

    /// The conversation's person writes. In a space they mention the bot, in the thread of their first message.
    pub fn write(&self, conversation: usize, text: &str, file: Option<&File>) -> Payload {
        let (room, mut world) = (self.room(conversation), self.server.world());
        let mut message =
            json!({ "personId": format!("ann{conversation}"), "personEmail": "Ann@example.com", "text": text });
        if !self.is_direct {
            let mention = format!(
                "<spark-mention data-object-type=\"person\" data-object-id=\"{BOT}\">Helper Bot</spark-mention>"
            );
            message["html"] = format!("<p>{mention} {}</p>", text.replace('<', "&lt;")).into();
            (message["text"], message["mentionedPeople"]) = (format!("Helper Bot {text}").into(), json!([BOT]));
            if let Some(root) = world.messages.in_place(&room).next() {
                message["parentId"] = root["id"].clone();
            }
        }
        created("messages", world.add(&room, message, file))
    }

    /// The bot's messages there, oldest first.
    pub fn replies(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        world
            .messages
            .in_place(&self.room(conversation))
            .filter(|message| message["personId"] == BOT)
            .cloned()
            .collect()
    }

    /// The person presses the latest button with this label.
    pub fn click(&self, conversation: usize, label: &str) -> Option<Payload> {
        self.replies(conversation).iter().rev().find_map(|card| {
            let mut buttons = card["attachments"][0]["content"].list("body").iter().flat_map(|it| it.list("actions"));
            let inputs = &buttons.find(|button| button["title"] == label)?["data"];
            let mut world = self.server.world();
            let (id, person) = (format!("press{}", world.presses.len()), format!("ann{conversation}"));
            let press = json!({
                "id": id, "type": "submit", "messageId": card["id"], "roomId": card["roomId"], "personId": person, "inputs": inputs,
            });
            world.presses.insert(id, press.clone());
            Some(created("attachmentActions", press))
        })
    }
}

#[async_trait]
impl FakePlatform for FakeWebex {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "bot_token": TOKEN, "webhook_secret": SECRET, "api_url": self.server.url() })
    }

    fn keeps_keys(&self) -> bool {
        false
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, text, None)
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        Some(self.write(conversation, "", Some(file)))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.click(conversation, label)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(created("memberships", json!({ "id": "1", "roomId": self.room(0), "personId": "ann0" })))
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        self.replies(conversation).pop().map(|message| created("messages", message))
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(payload))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        let changed = Request { body: payload.body.replace("Ann", "Eve").into(), ..signed(payload) };
        vec![signed_with("another secret", &payload.body), changed]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |message: &Value| {
            let (markdown, card) = (message.string("markdown"), message.get("attachments").map(Value::to_string));
            let file = self.server.world().files.get(message.string("id")).map(|file| file.bytes.clone());
            let text = card.unwrap_or_else(|| [markdown, message.string("text")].concat());
            Shown::from(text).notifying_room(markdown.contains("<@all>")).with_files(file)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        self.server.inject("POST /messages", trouble);
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.to_owned(), SECRET.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
