//! The fake as the suite and the benchmark use it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::{AdapterFactory, File, Timestamp, async_trait};
use channels_fake::{Call, FakePlatform, Fault, Payload, Server, Shown, Socket, Trouble, Wire, webhook};
use serde_json::{Value, json};

use super::{ANN, APP_ID, APP_SECRET, BOT, ENCRYPT_KEY, GROUP, Posted, TOKEN, World, cards, encrypt, refuse, signed};

/// Starts a fake on which events come by webhook, and each conversation is a thread of one group.
pub async fn platform() -> std::io::Result<FakeLark> {
    FakeLark::start(false, false).await
}

/// A running fake. It stops when it is dropped.
pub struct FakeLark {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    by_socket: bool,
    in_private: bool,
    /// Each conversation's first message.
    roots: Mutex<HashMap<usize, String>>,
}

impl FakeLark {
    /// Starts one on which events may come by a long connection, and conversations may be direct chats.
    pub async fn start(by_socket: bool, in_private: bool) -> std::io::Result<Self> {
        Ok(Self { server: Server::start(World::new).await?, by_socket, in_private, roots: Mutex::default() })
    }

    fn person(&self, conversation: usize) -> String {
        if self.in_private { format!("{ANN}{conversation}") } else { ANN.to_owned() }
    }

    fn write(&self, conversation: usize, kind: &str, content: Value) -> Payload {
        let (mut roots, mut world) = (self.roots.lock().unwrap_or_else(PoisonError::into_inner), self.server.world());
        if self.in_private {
            return world.write(&format!("oc_{}", self.person(conversation)), None, kind, content).into();
        }
        let event = world.write(GROUP, roots.get(&conversation).map(String::as_str), kind, content);
        roots.entry(conversation).or_insert_with(|| event["event"]["message"].string("message_id").to_owned());
        event.into()
    }

    fn replies(&self, conversation: usize) -> Vec<Posted> {
        let place = match self.in_private {
            true => Some(format!("oc_{}", self.person(conversation))),
            false => self.roots.lock().unwrap_or_else(PoisonError::into_inner).get(&conversation).cloned(),
        };
        let world = self.server.world();
        let messages = world.messages.in_place(&place.unwrap_or_default());
        messages.filter(|message| message.sender == BOT && !message.is_recalled).cloned().collect()
    }
}

impl World {
    /// One of the bot's messages as a person sees it.
    pub fn view(&self, message: &Posted) -> Shown {
        let content = self.shown(message);
        let elements = cards::elements(content);
        let words: Vec<_> = elements.iter().filter_map(|element| element.given("content")).collect();
        let mut markdown = elements.iter().filter(|element| element["tag"] == "markdown");
        let notifies = markdown.any(|element| element.string("content").contains("<at id=all>"));
        let file = content.given("image_key").or(content.given("file_key")).and_then(|key| self.files.get(key));
        Shown::from(words.join("\n")).notifying_room(notifies).with_files(file.cloned())
    }
}

#[async_trait]
impl FakePlatform for FakeLark {
    fn factory(&self) -> AdapterFactory {
        crate::FACTORY
    }

    fn settings(&self) -> Value {
        let mut settings = json!({ "app_id": APP_ID, "app_secret": APP_SECRET, "api_url": self.server.url() });
        if !self.by_socket {
            settings["encrypt_key"] = ENCRYPT_KEY.into();
        }
        settings
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        let mention = if self.in_private { "" } else { "@_user_1 " };
        self.write(conversation, "text", json!({ "text": format!("{mention}{text}") }))
    }

    fn share(&self, conversation: usize, file: &File) -> Option<Payload> {
        let key = self.server.world().next("image");
        self.server.world().files.insert(key.clone(), file.bytes.clone());
        Some(self.write(conversation, "image", json!({ "image_key": key })))
    }

    async fn press(&self, _: &Wire, conversation: usize, label: &str) -> Option<Payload> {
        let (replies, person) = (self.replies(conversation), self.person(conversation));
        replies.iter().rev().find_map(|message| self.server.world().press(message, &person, label)).map(Into::into)
    }

    fn unknown(&self) -> Option<Payload> {
        Some(self.server.world().event("im.chat.updated_v1", json!({ "chat_id": GROUP })).into())
    }

    fn echo(&self, conversation: usize) -> Option<Payload> {
        let latest = self.replies(conversation).pop()?;
        Some(self.server.world().received(&latest).into())
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        if self.by_socket {
            self.server.world().push(&payload.body, 1);
            return None;
        }
        Some(signed(&payload.body, ENCRYPT_KEY))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        let (body, mut old) = (&payload.body, payload.value());
        old["header"]["create_time"] = (Timestamp::now().0 - 25 * 3_600_000).to_string().into();
        vec![
            signed(body, "another key"),
            Request { body: encrypt(&body.replace(ANN, "ou_eve"), ENCRYPT_KEY).into(), ..signed(body, ENCRYPT_KEY) },
            signed(&old.to_string(), ENCRYPT_KEY),
            signed(&body.replace(APP_ID, "cli_other"), ENCRYPT_KEY),
            webhook(&[], encrypt(body, ENCRYPT_KEY)),
            webhook(&[], body.clone()),
        ]
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        self.replies(conversation).iter().map(|message| self.server.world().view(message)).collect()
    }

    fn inject(&self, trouble: Trouble) {
        let fault: Fault = match trouble {
            Trouble::RateLimit => {
                refuse(99_991_400, "request trigger frequency limit").header("x-ogw-ratelimit-reset", 1).into()
            }
            Trouble::Revoked => refuse(99_991_663, "Invalid access token for authorization.").into(),
            trouble => trouble.into(),
        };
        let posts = |call: &Call| call.is("POST /open-apis/im/v1/messages") || call.is("POST /open-apis/*/reply");
        self.server.inject_when(posts, fault);
    }

    fn secrets(&self) -> Vec<String> {
        [APP_SECRET, ENCRYPT_KEY, TOKEN].map(Into::into).into()
    }

    fn calls(&self) -> usize {
        self.server.count()
    }

    fn is_connected(&self) -> bool {
        !self.by_socket || self.server.world().socket.as_ref().is_some_and(Socket::is_open)
    }
}
