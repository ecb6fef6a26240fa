//! A stand-in for Linear on loopback, for the suite, tests of the binary and the benchmark.

mod api;
mod oauth;
mod world;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::verify::HmacSha256;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Fault, Payload, Server, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};
pub use {api::refusal, world::World, world::user};

use crate::Mode;

/// The key of the member `acme`, an admin.
pub const API_KEY: &str = "lin_api_fake";
/// The application's id.
pub const CLIENT_ID: &str = "fake-client";
/// The application's secret.
pub const CLIENT_SECRET: &str = "fake-client-secret";
/// What webhooks are signed with.
pub const SECRET: &str = "lin_wh_fake";
/// The bot's user id and display name.
pub const BOT: &str = "acme";
/// The id of the workspace, whose URL key is `example`.
pub const WORKSPACE: &str = "workspace-1";

/// Starts a fake on which a member with an API key answers comments.
pub async fn platform() -> std::io::Result<FakeLinear> {
    FakeLinear::start(Mode::Comments).await
}

/// A running fake, on which each conversation is a thread or a session on an issue of its own.
pub struct FakeLinear {
    /// Its world, its calls and its faults. Calls are named by their operation.
    pub server: Server<World>,
    mode: Mode,
}

/// The request that carries a body, as sent this many seconds ago.
pub fn signed(body: &str, secret: &str, age: u64) -> Request {
    let body = match serde_json::from_str(body) {
        Ok(Value::Object(mut fields)) => {
            fields.insert("webhookTimestamp".into(), (Timestamp::now().0 - age * 1000).into());
            Value::Object(fields).to_string()
        }
        _ => body.to_owned(),
    };
    let signature = HmacSha256::new(secret).sign_hex(&[body.as_bytes()]);
    webhook(&[("content-type", "application/json; charset=utf-8"), ("linear-signature", &signature)], body)
}

impl FakeLinear {
    /// For sessions the bot is an application with client credentials.
    pub async fn start(mode: Mode) -> std::io::Result<Self> {
        Ok(Self { server: Server::start(World::new).await?, mode })
    }

    /// The bot's comments in a conversation, or all of its activities there.
    pub fn posts(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        let posts = if self.mode == Mode::Comments { &world.comments } else { &world.activities };
        posts.in_place(&format!("issue-{conversation}")).filter(|post| post["userId"] == BOT).cloned().collect()
    }
}

#[async_trait]
impl FakePlatform for FakeLinear {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        let mut settings = match self.mode {
            Mode::Comments => json!({ "api_key": API_KEY }),
            Mode::AgentSessions => json!({ "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET }),
        };
        let url = self.server.url();
        (settings["api_url"], settings["uploads_url"]) = (format!("{url}/graphql").into(), url.into());
        settings["webhook_secret"] = SECRET.into();
        settings
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        let (mut world, issue) = (self.server.world(), format!("issue-{conversation}"));
        match self.mode {
            Mode::Comments => {
                let root = world.comments.in_place(&issue).next().map(|root| root.string("id").to_owned());
                world.comment("ann", &issue, root.as_deref(), &format!("@{BOT} {text}"))
            }
            Mode::AgentSessions if world.has_session(&issue) => world.prompt("ann", &issue, text),
            Mode::AgentSessions => world.open_session(Some("ann"), &issue, Some(&format!("@{BOT} {text}"))),
        }
        .into()
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let url = self.server.world().keep(file.clone());
        Some(self.say(conversation, &format!("![{}]({url})", file.name)))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        let asked = self.posts(conversation).pop()?;
        let option = asked["signalMetadata"].list("options").iter().find(|it| it.string("label").starts_with(label))?;
        Some(self.say(conversation, option.string("value")))
    }

    fn unknown(&self) -> Option<Payload> {
        Some(world::envelope("Roadmap", "create", json!({ "data": { "id": "roadmap-1" } })).into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        let post = self.posts(conversation).pop()?;
        let mut world = self.server.world();
        // An activity makes a comment too.
        Some(match post["content"].given("body") {
            Some(body) => world.comment(BOT, &format!("issue-{conversation}"), None, body).into(),
            None => world.comment_event("create", post.string("id")).into(),
        })
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(&payload.body, SECRET, 0))
    }

    fn forge(&self, _: &Wire, Payload { body, .. }: &Payload) -> Vec<Request> {
        let changed = Request { body: signed(&body.replace("ann", "eve"), SECRET, 0).body, ..signed(body, SECRET, 0) };
        vec![signed(body, "another secret", 0), signed(body, SECRET, 90), changed]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let (posts, world) = (self.posts(conversation), self.server.world());
        let shown = |post: &Value| {
            let content = if post["content"].is_object() { &post["content"] } else { post };
            let text = ["body", "action", "parameter"].map(|field| content.string(field)).concat();
            let file = text.strip_suffix(')').and_then(|link| world.files.get(link.rsplit_once('/')?.1));
            Shown::from(&text).with_files(file.map(|file| file.bytes.clone()))
        };
        posts.iter().filter(|post| post["ephemeral"] != true).map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let (fault, times): (Fault, _) = match trouble {
            Trouble::RateLimit => {
                let refused = refusal(400, "ratelimited", "RATELIMITED", "Rate limit exceeded");
                (refused.header("x-ratelimit-requests-reset", Timestamp::now().0 + 1000).into(), 1)
            }
            Trouble::Revoked => (api::unknown_token().into(), if self.mode == Mode::Comments { 1 } else { 2 }),
            trouble => (trouble.into(), 1),
        };
        for _ in 0..times {
            let is_post = |call: &channels_fake::Call| {
                (call.is("CommentCreate") || call.is("ActivityCreate"))
                    && call.body["variables"]["input"]["ephemeral"] != true
            };
            self.server.inject_when(is_post, fault.clone());
        }
    }

    fn secrets(&self) -> Vec<String> {
        [API_KEY, CLIENT_SECRET, SECRET, oauth::TOKEN_PREFIX].map(String::from).into()
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}
