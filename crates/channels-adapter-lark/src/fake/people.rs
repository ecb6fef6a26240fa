//! What people do, as the events that tell of it.

use aws_lc_rs::cipher::PaddedBlockEncryptingKey;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_core::Timestamp;
use channels_core::adapter::Request;
use channels_fake::webhook;
use serde_json::{Value, json};

use super::{APP_ID, BOT, Posted, World, cards};
use crate::cipher::Cipher;

/// A person's `open_id`. Each person's chat with the bot is `oc_` and then theirs.
pub const ANN: &str = "ou_ann";
/// The one group that the bot is in.
pub const GROUP: &str = "oc_group";

/// A payload as the body of a webhook.
pub fn encrypt(payload: &str, key: &str) -> String {
    let sealed = || {
        let key = PaddedBlockEncryptingKey::cbc_pkcs7(Cipher::new(key.into()).key()?).ok()?;
        let mut blocks = payload.as_bytes().to_vec();
        let context = key.encrypt(&mut blocks).ok()?;
        let iv: &[u8] = (&context).try_into().ok()?;
        Some(STANDARD.encode([iv, &blocks].concat()))
    };
    json!({ "encrypt": sealed() }).to_string()
}

/// The webhook that carries a payload.
pub fn signed(payload: &str, key: &str) -> Request {
    let (body, now) = (encrypt(payload, key), Timestamp::now().0);
    let (time, nonce) = ((now / 1000).to_string(), now.to_string());
    let signature = Cipher::new(key.into()).sign(&time, &nonce, body.as_bytes());
    let headers = [
        ("content-type", "application/json; charset=utf-8"),
        ("x-lark-request-timestamp", &time),
        ("x-lark-request-nonce", &nonce),
        ("x-lark-signature", &signature),
    ];
    webhook(&headers, body)
}

impl World {
    /// An event of this type.
    pub fn event(&mut self, kind: &str, event: Value) -> Value {
        let (id, now) = (self.next("event-"), Timestamp::now().0.to_string());
        let header = json!({ "event_id": id, "event_type": kind, "create_time": now, "app_id": APP_ID });
        json!({ "schema": "2.0", "header": header, "event": event })
    }

    /// Someone writes in a chat, or in the thread under `root`. `@_user_1` mentions the bot.
    pub fn write(&mut self, chat: &str, root: Option<&str>, kind: &str, content: Value) -> Value {
        let sender = chat.strip_prefix("oc_").filter(|_| chat != GROUP).unwrap_or(ANN).to_owned();
        let (thread, root) = (root.and_then(|root| self.thread_under(root)), root.map(str::to_owned));
        let (chat, kind) = (chat.to_owned(), kind.to_owned());
        let message = self.add(Posted { chat, sender, kind, content, root, thread, ..Posted::default() });
        self.received(&message)
    }

    /// The event for a message.
    pub fn received(&mut self, posted: &Posted) -> Value {
        let content = posted.content.to_string();
        let mut message = json!({
            "message_id": posted.id, "chat_id": posted.chat, "message_type": posted.kind, "content": content,
            "chat_type": if posted.chat == GROUP { "group" } else { "p2p" },
            "create_time": Timestamp::now().0.to_string(),
        });
        for (field, id) in [("root_id", &posted.root), ("parent_id", &posted.root), ("thread_id", &posted.thread)] {
            id.iter().for_each(|id| message[field] = id.as_str().into());
        }
        if content.contains("@_user_1") {
            message["mentions"] = json!([{ "key": "@_user_1", "id": { "open_id": BOT }, "name": "Acme Helper" }]);
        }
        let kind = if posted.sender == BOT { "bot" } else { "user" };
        let sender = json!({ "sender_id": { "open_id": posted.sender }, "sender_type": kind });
        self.event("im.message.receive_v1", json!({ "sender": sender, "message": message }))
    }

    /// Someone presses the button with this label, or chooses the option.
    pub fn press(&mut self, message: &Posted, person: &str, label: &str) -> Option<Value> {
        let action = cards::elements(self.shown(message)).into_iter().find_map(|element| {
            let mut action = json!({ "tag": element["tag"], "value": element["behaviors"][0]["value"] });
            match element["options"].as_array() {
                Some(options) => {
                    action["option"] = options.iter().find(|one| one["text"]["content"] == label)?["value"].clone();
                    Some(action)
                }
                None => (element["tag"] == "button" && element["text"]["content"] == label).then_some(action),
            }
        })?;
        let context = json!({ "open_message_id": message.id, "open_chat_id": message.chat });
        let event = json!({ "operator": { "open_id": person }, "action": action, "context": context });
        let mut payload = self.event("card.action.trigger", event);
        payload["header"]["create_time"] = (Timestamp::now().0 * 1000).to_string().into();
        Some(payload)
    }
}
