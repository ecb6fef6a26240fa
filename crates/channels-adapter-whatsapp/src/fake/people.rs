//! What people do and see. Each conversation is one person's chat.

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::Shown;
use serde_json::{Value, json};

use super::{World, rules};

/// The phone number of a conversation's person, as WhatsApp writes it.
pub fn phone(conversation: usize) -> String {
    format!("1555{:07}", 2_000_000 + conversation)
}

impl World {
    /// The person writes a message of this type, which opens their window. Gives its message object.
    pub fn write(&mut self, conversation: usize, kind: &str, content: Value) -> Value {
        let (from, id) = (phone(conversation), format!("wamid.in{}", self.received.next_number()));
        let user = format!("US.{conversation}77");
        let message = json!({
            "from": from, "from_user_id": user, "id": id, "timestamp": super::now(), "type": kind, kind: content,
        });
        self.received.add(&from, &id, message.clone());
        self.open.insert(from);
        message
    }

    /// The person sends a picture.
    pub fn share(&mut self, conversation: usize, file: &File) -> Value {
        let id = self.keep(file.clone());
        self.write(conversation, "image", json!({ "id": id, "mime_type": file.mime_type, "sha256": "c2hh" }))
    }

    /// The person taps the latest button or row with this title.
    pub fn press(&mut self, conversation: usize, title: &str) -> Option<Value> {
        let (card, choice) = self.sent.in_place(&phone(conversation)).rev().find_map(|card| {
            let choice = rules::choices(&card["interactive"]).into_iter().find(|choice| choice["title"] == title)?;
            Some((card.clone(), choice.clone()))
        })?;
        let kind = format!("{}_reply", card["interactive"].string("type"));
        let mut message = self.write(conversation, "interactive", json!({ "type": kind, &kind: choice }));
        message["context"] = json!({ "from": super::NUMBER, "id": card["id"] });
        Some(message)
    }

    /// The business's messages as the person sees them.
    pub fn seen(&self, conversation: usize) -> Vec<Shown> {
        let shown = |message: &Value| {
            let content = &message[message.string("type")];
            let text = content.given("body").or(content["body"].given("text")).unwrap_or(content.string("name"));
            Shown::from(text).with_files(self.media.get(content.string("id")).map(|file| file.bytes.clone()))
        };
        self.sent.in_place(&phone(conversation)).filter(|message| message["type"] != "reaction").map(shown).collect()
    }
}
