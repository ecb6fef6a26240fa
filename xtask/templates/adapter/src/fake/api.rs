//! What the fake keeps, and how its API answers.

use std::collections::HashMap;

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Messages, Reply};
use serde_json::{Value, json};

use super::{BOT, TOKEN};

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// Everybody's messages, by thread.
    pub messages: Messages<Value>,
    /// The files that people have shared, by id.
    pub files: HashMap<String, File>,
    /// Whether the bot lacks the scope to post.
    pub is_read_only: bool,
}

fn refuse(status: u16, error: &str) -> Reply {
    Reply::new(status, json!({ "error": error }))
}

// REPLACE: write this from the platform's documentation, not from the adapter, and refuse all that it refuses.
impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        match (call.method.as_str(), &call.segments()[..]) {
            _ if call.bearer() != TOKEN => Err(refuse(401, "bad_token")),
            ("GET", ["me"]) => {
                let scopes = if self.is_read_only { json!(["read"]) } else { json!(["read", "write"]) };
                Ok(json!({ "id": BOT, "name": "helper", "bot": true, "scopes": scopes }).into())
            }
            ("GET", ["files", id]) => {
                let file = self.files.get(*id).ok_or_else(|| refuse(404, "no_such_file"))?;
                Ok(Reply::bytes(&file.mime_type, file.bytes.clone()))
            }
            _ if self.is_read_only => Err(refuse(403, "missing_scope")),
            ("POST", ["messages"]) => self.post(call),
            ("PATCH", ["messages", id]) => {
                let message = self.messages.get_mut(id).ok_or_else(|| refuse(404, "no_such_message"))?;
                (message["text"], message["markdown"]) = (text(call)?, call.body["markdown"].clone());
                Ok(Reply::empty(204))
            }
            ("DELETE", ["messages", id]) => {
                self.messages.remove(id).map(|_| Reply::empty(204)).ok_or_else(|| refuse(404, "no_such_message"))
            }
            _ => Err(refuse(404, "no_such_route")),
        }
    }
}

impl World {
    /// Adds a message to the room `general`, and gives it as a webhook carries it.
    pub fn add(&mut self, thread: &str, mut message: Value) -> Value {
        let id = format!("m{}", self.messages.next_number());
        for (field, value) in [("type", "message"), ("id", &id), ("room", "general"), ("thread", thread)] {
            message[field] = value.into();
        }
        self.messages.add(thread, &id, message.clone());
        message
    }

    fn post(&mut self, call: &Call) -> Answer {
        let key = call.header("idempotency-key");
        if let Some(first) = self.messages.keyed(key) {
            return Ok(json!({ "id": first }).into());
        }
        if call.body["room"] != "general" {
            return Err(refuse(403, "not_in_room"));
        }
        let message =
            json!({ "from": { "id": BOT, "bot": true }, "text": text(call)?, "markdown": call.body["markdown"] });
        let message = self.add(call.body.string("thread"), message);
        self.messages.note_key(key, message.string("id"));
        Ok(message.into())
    }
}

fn text(call: &Call) -> Result<Value, Reply> {
    match call.body.string("text").chars().count() {
        0 => Err(refuse(400, "no_text")),
        1..=4000 => Ok(call.body["text"].clone()),
        _ => Err(refuse(400, "too_long")),
    }
}
