//! The fake as the suite and the benchmark drive it.

use std::collections::HashMap;

use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, async_trait};
use channels_fake::{FakePlatform, Payload, Shown, Trouble, Wire};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    ANN, APP_ID, BO, BOT, Entry, FakeGitHub, Fault, INSTALLATION_TOKEN, MACHINE, Place, SLUG, TOKEN, WEBHOOK_SECRET,
    Webhook, private_key,
};

/// A fake on which the bot is an App, and is asked on issues.
pub async fn platform() -> std::io::Result<Platform> {
    Platform::start(true).await
}

/// A fake on which each conversation is an issue for an App, or else a discussion's comment for a token.
pub struct Platform {
    fake: FakeGitHub,
    is_app: bool,
    places: Mutex<HashMap<usize, Place>>,
}

impl From<Webhook> for Payload {
    fn from(webhook: Webhook) -> Self {
        Self::new(webhook.event, webhook.payload)
    }
}

fn signed(payload: &Payload, secret: &str) -> Request {
    Webhook::sign(&payload.kind, "application/json", payload.body.clone(), secret)
}

impl Platform {
    /// Starts one.
    pub async fn start(is_app: bool) -> std::io::Result<Self> {
        Ok(Self { fake: FakeGitHub::start().await?, is_app, places: Mutex::default() })
    }

    fn place(&self, conversation: usize) -> Place {
        *self.places.lock().entry(conversation).or_insert_with(|| {
            let mut world = self.fake.world();
            if self.is_app {
                return Place::Comment(world.write(ANN, Place::Issue, "It broke").id);
            }
            let number = world.write(ANN, Place::Discussion, "An idea").id;
            Place::Talk(number, Some(world.write(BO, Place::Talk(number, None), "A doubt").id))
        })
    }

    fn replies(&self, conversation: usize) -> Vec<Entry> {
        let (place, world) = (self.place(conversation), self.fake.world());
        world
            .entries
            .iter()
            .filter(|entry| entry.place == place && [BOT, MACHINE].contains(&entry.by))
            .cloned()
            .collect()
    }
}

#[async_trait]
impl FakePlatform for Platform {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        let mut settings = match self.is_app {
            true => json!({ "app_id": APP_ID, "private_key": private_key() }),
            false => json!({ "token": TOKEN, "bot_username": SLUG }),
        };
        settings["api_url"] = format!("{}/api/v3", self.fake.world().origin).into();
        settings["webhook_secret"] = WEBHOOK_SECRET.into();
        settings
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        let place = self.place(conversation);
        self.fake.world().say(ANN, place, &format!("@{SLUG} {text}")).into()
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let link = {
            let mut world = self.fake.world();
            let id = format!("f{:07}", world.next_id());
            world.assets.insert(id.clone(), (file.name.rsplit('.').next()?.to_owned(), file.bytes.to_vec()));
            format!("![image]({}/user-attachments/assets/{id})", world.origin)
        };
        Some(self.say(conversation, &link))
    }

    fn malformed(&self, body: &str) -> Payload {
        Payload::new("issue_comment", body)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(Payload::new("hologram", json!({ "action": "created" })))
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        let reply = self.replies(conversation).pop()?;
        Some(self.fake.world().webhook(&reply).into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(signed(payload, WEBHOOK_SECRET))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        let changed = payload.body.replace("MEMBER", "OWNER").into();
        vec![signed(payload, "another secret"), Request { body: changed, ..signed(payload, WEBHOOK_SECRET) }]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |reply: &Entry| Shown::from(reply.visible()).notifying_room(reply.body.contains("@acme/team"));
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault = match trouble {
            Trouble::RateLimit => {
                Fault::status(403, "You have exceeded a secondary rate limit").header("retry-after", 1)
            }
            Trouble::Outage => Fault::status(503, "Service Unavailable"),
            Trouble::LostResponse => Fault::ResetAfterEffect,
            Trouble::NoResponse => Fault::HangAfterEffect,
            Trouble::Revoked => Fault::status(401, "Bad credentials"),
        };
        self.fake.world().inject(if self.is_app { "POST */comments" } else { "Add" }, fault);
        // An App asks for a new token, so it is revoked only if that is refused too.
        if self.is_app && trouble == Trouble::Revoked {
            self.fake.world().inject("POST */access_tokens", Fault::status(404, "Not Found"));
        }
    }

    fn secrets(&self) -> Vec<String> {
        let key = private_key().lines().nth(3);
        [TOKEN, INSTALLATION_TOKEN, WEBHOOK_SECRET].into_iter().chain(key).map(String::from).collect()
    }

    fn calls(&self) -> usize {
        self.fake.world().calls.len()
    }
}
