//! A stand-in for Mattermost on loopback, for the suite, tests of the binary and the benchmark.

mod api;
mod world;

use std::collections::HashMap;
use std::io::Error;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{FakePlatform, Fault, Payload, Reply, Server, Shown, Trouble, Wire, webhook};
use serde_json::{Value, json};
pub use world::World;

/// The bot's token.
pub const TOKEN: &str = "faketoken00000000000000000";
/// The bot's id. Its user name is `helper`.
pub const BOT: &str = "bot00000000000000000000000";
/// The id of the person who talks to it.
pub const ANN: &str = "ann00000000000000000000000";
/// A public channel that both are in.
pub const CHANNEL: &str = "town0000000000000000000000";
/// The kind of a payload that comes by request.
const PRESS: &str = "press";

/// The id of a conversation's DM.
pub fn dm(conversation: usize) -> String {
    format!("dm{conversation:024}")
}

/// Starts a fake on which each conversation is a thread in [`CHANNEL`].
pub async fn platform() -> std::io::Result<FakeMattermost> {
    let key = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).map_err(Error::other)?;
    let server = Server::start(|_| World::default()).await?;
    server.world().public_key = STANDARD.encode(key.public_key().as_der().map_err(Error::other)?.as_ref());
    server.world().join(CHANNEL, "O");
    Ok(FakeMattermost { server, key, is_direct: false, roots: Mutex::default() })
}

/// Starts a fake on which each conversation is a DM.
pub async fn direct() -> std::io::Result<FakeMattermost> {
    Ok(FakeMattermost { is_direct: true, ..platform().await? })
}

/// A running fake. It stops when it is dropped.
pub struct FakeMattermost {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    key: EcdsaKeyPair,
    is_direct: bool,
    roots: Mutex<HashMap<usize, String>>,
}

/// Whether the server would take a word of it for a mention of the whole channel.
fn notifies_channel(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_@".contains(c));
    words.any(|word| ["@all", "@channel", "@here"].contains(&&*word.trim_matches('_').to_lowercase()))
}

impl FakeMattermost {
    /// The `trigger_id` that the server gives a press by this user at this time.
    pub fn trigger(&self, user: &str, at: Timestamp) -> String {
        let data = format!("{}:{user}:{}:", self.server.world().id(), at.0);
        let signature =
            self.key.sign(&SystemRandom::new(), data.as_bytes()).map(|signature| STANDARD.encode(signature));
        STANDARD.encode(data + &signature.unwrap_or_default())
    }

    /// The body of the request that tells of Ann's press of the action with this label.
    pub fn click(&self, post: &Value, label: &str) -> Option<Value> {
        let mut actions = post["props"].list("attachments").iter().flat_map(|attachment| attachment.list("actions"));
        let action = actions.find(|action| action["name"] == label)?;
        Some(json!({
            "user_id": ANN,
            "user_name": "ann",
            "channel_id": post["channel_id"],
            "post_id": post["id"],
            "trigger_id": self.trigger(ANN, Timestamp::now()),
            "type": action["type"],
            "context": action["integration"]["context"],
        }))
    }

    fn roots(&self) -> MutexGuard<'_, HashMap<usize, String>> {
        self.roots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, conversation: usize, text: &str, files: &[String]) -> Payload {
        let (mut world, mut roots) = (self.server.world(), self.roots());
        let mut post =
            json!({ "user_id": ANN, "channel_id": CHANNEL, "message": format!("@helper {text}"), "file_ids": files });
        if self.is_direct {
            world.join(&dm(conversation), "D");
            (post["channel_id"], post["message"]) = (dm(conversation).into(), text.into());
        } else if let Some(root) = roots.get(&conversation) {
            post["root_id"] = root.as_str().into();
        }
        let post = world.save(post);
        roots.entry(conversation).or_insert_with(|| post.string("id").to_owned());
        world.event("posted", &post).into()
    }

    fn replies(&self, conversation: usize) -> Vec<Value> {
        let world = self.server.world();
        let posts: Vec<_> = match self.roots().get(&conversation) {
            Some(_) if self.is_direct => world.posts.in_place(&dm(conversation)).collect(),
            Some(root) => world.threads[root].iter().filter_map(|id| world.posts.get(id)).collect(),
            None => Vec::new(),
        };
        posts.into_iter().filter(|post| post["user_id"] == BOT).cloned().collect()
    }
}

#[async_trait]
impl FakePlatform for FakeMattermost {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        json!({ "base_url": self.server.url(), "bot_token": TOKEN, "callback_url": "https://bot.example" })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        self.write(conversation, text, &[])
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let id = self.server.world().id();
        self.server.world().files.insert(id.clone(), file.clone());
        Some(self.write(conversation, "", &[id]))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        self.replies(conversation).iter().find_map(|post| self.click(post, label)).map(|body| Payload::new(PRESS, body))
    }

    fn unknown(&self) -> Option<Payload> {
        Some(json!({ "event": "custom_dice_rolled", "data": { "post": 6 }, "broadcast": {} }).into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        self.replies(conversation).pop().map(|post| self.server.world().event("posted", &post).into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        match payload.value() {
            _ if payload.kind == PRESS => {
                return Some(webhook(&[("content-type", "application/json")], payload.body.clone()));
            }
            event if event["event"].is_string() => self.server.world().broadcast(event),
            _ => self.server.world().sockets.iter().for_each(|(socket, _)| socket.send(&payload.body)),
        }
        None
    }

    fn forge(&self, _: &Wire, _: &Payload) -> Vec<Request> {
        Vec::new()
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        let shown = |post: &Value| {
            let (world, text) = (self.server.world(), post.string("message"));
            let files =
                post.list("file_ids").iter().filter_map(|id| Some(world.files.get(id.as_str()?)?.bytes.clone()));
            Shown::from(text).notifying_room(notifies_channel(text)).with_files(files)
        };
        self.replies(conversation).iter().map(shown).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault: Fault = match trouble {
            Trouble::RateLimit => {
                Reply::bytes("text/plain", "limit exceeded").status(429).header("retry-after", 1).into()
            }
            Trouble::Revoked => api::refuse(401, "api.context.session_expired.app_error").into(),
            other => other.into(),
        };
        self.server.inject("POST /api/v4/posts", fault);
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.to_owned()]
    }

    fn calls(&self) -> usize {
        self.server.count()
    }

    fn is_connected(&self) -> bool {
        !self.server.world().sockets.is_empty()
    }
}
