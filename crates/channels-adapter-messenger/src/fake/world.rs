//! What the fake keeps, and how its API answers.

use std::collections::{HashMap, HashSet};

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Messages, Reply};
use channels_meta::fake::{APP, Graph, refuse, require, require_text};
use serde_json::{Value, json};

use super::PAGE;

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// The app and its token.
    pub graph: Graph,
    /// Everybody's message objects by person, each with its `mid`, `from` and `created_time`.
    pub messages: Messages<Value>,
    /// The people whose 24-hour window is open.
    pub open: HashSet<String>,
    /// Files, by the id of their message.
    pub files: HashMap<String, File>,
    /// The kinds of event that the Page gives to the app.
    pub subscribed: Vec<String>,
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        match &call.segments()[..] {
            ["cdn", id, _] if call.bearer().is_empty() && call.query == json!({ "oh": "signed" }) => self
                .files
                .get(*id)
                .map(|file| Reply::bytes(&file.mime_type, file.bytes.clone()))
                .ok_or(Reply::page(404)),
            [version, path @ ..] if version.starts_with('v') => {
                self.graph.answer(call, path).unwrap_or_else(|| self.page(call, path))
            }
            _ => Err(Reply::page(403)),
        }
    }

    fn name(call: &Call) -> String {
        call.body.given("sender_action").map_or_else(|| format!("{} {}", call.method, call.path), str::to_owned)
    }
}

impl World {
    /// Adds a message to a person's conversation, and gives it with its `mid`.
    pub fn add(&mut self, person: &str, from: &str, mut message: Value) -> Value {
        let id = format!("m_{}", self.messages.next_number());
        message["mid"] = id.as_str().into();
        let mut kept = message.clone();
        kept["from"] = json!({ "id": from });
        kept["created_time"] = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S+0000").to_string().into();
        self.messages.add(person, &id, kept);
        message
    }

    fn page(&mut self, call: &Call, path: &[&str]) -> Answer {
        match (call.method.as_str(), path) {
            ("GET", ["me"]) => Ok(json!({ "id": PAGE, "name": "Acme" }).into()),
            ("POST", ["me", "messages"]) => self.send(call),
            ("GET", ["me", "conversations"]) => {
                let listed = |one: &Value| {
                    let (from, time) = (&one["from"], &one["created_time"]);
                    json!({ "id": one["mid"], "message": one.string("text"), "from": from, "created_time": time })
                };
                let latest = self.messages.in_place(call.query.string("user_id")).rev().take(20).map(listed);
                Ok(json!({ "data": [{ "id": "t_1", "messages": { "data": Vec::from_iter(latest) } }] }).into())
            }
            ("GET", ["me", "subscribed_apps"]) => {
                Ok(json!({ "data": [{ "id": APP, "subscribed_fields": self.subscribed }] }).into())
            }
            ("POST", ["me", "subscribed_apps"]) => {
                self.subscribed = call.body.string("subscribed_fields").split(',').map(str::to_owned).collect();
                Ok(json!({ "success": true }).into())
            }
            ("GET", [person]) if self.messages.in_place(person).next().is_some() => {
                Ok(json!({ "id": person, "first_name": "Ann", "last_name": "Lee" }).into())
            }
            _ => Err(refuse(100, Some(33), "Unsupported request. The object does not exist")),
        }
    }

    fn send(&mut self, call: &Call) -> Answer {
        // In a form, these are JSON in a string.
        let field = |name| serde_json::from_str(call.body.string(name)).unwrap_or_else(|_| call.body[name].clone());
        let (recipient, message): (Value, Value) = (field("recipient"), field("message"));
        let person = recipient.string("id");
        if self.messages.in_place(person).next().is_none() {
            return Err(refuse(100, Some(2018001), "(#100) No matching user found"));
        }
        if !self.open.contains(person) {
            return Err(refuse(10, Some(2018278), "(#10) This message is sent outside of allowed window."));
        }
        if let Some(action) = call.body.given("sender_action") {
            let payload = &call.body["payload"];
            let has_target = self.messages.get(payload.string("message_id")).is_some();
            let is_valid = match action {
                "react" => has_target && !payload.string("reaction").is_ascii(),
                "unreact" => has_target,
                action => ["typing_on", "typing_off", "mark_seen"].contains(&action),
            };
            require(is_valid && message.is_null(), "sender_action")?;
            return Ok(json!({ "recipient_id": person }).into());
        }
        require(["RESPONSE", "UPDATE"].contains(&call.body.string("messaging_type")), "messaging_type")?;
        let file = call.files.iter().find(|(field, _)| field == "filedata").map(|(_, file)| file.clone());
        check(&message, file.as_ref())?;
        let id = self.add(person, PAGE, message)["mid"].take();
        self.files.extend(id.as_str().map(str::to_owned).zip(file));
        Ok(json!({ "recipient_id": person, "message_id": id }).into())
    }
}

/// The buttons and quick replies of a message.
pub(super) fn choices(message: &Value) -> impl Iterator<Item = &Value> {
    message["attachment"]["payload"].list("buttons").iter().chain(message.list("quick_replies"))
}

fn check(message: &Value, file: Option<&File>) -> Result<(), Reply> {
    let template = &message["attachment"]["payload"];
    match message["attachment"].given("type") {
        None => require_text(message, "text", 2000)?,
        Some(_) if !message["text"].is_null() => require(false, "text and attachment exclude each other")?,
        Some("template") => {
            require(
                template["template_type"] == "button" && (1..=3).contains(&template.list("buttons").len()),
                "buttons",
            )?;
            require_text(template, "text", 640)?;
        }
        Some(kind) => {
            let is_kind = |file: &File| kind == "file" || file.mime_type.starts_with(kind);
            require(file.is_some_and(|file| is_kind(file) && file.bytes.len() <= 25 << 20), "filedata")?;
        }
    }
    require(message.list("quick_replies").len() <= 13, "quick_replies")?;
    choices(message).try_for_each(|choice| {
        require(choice["type"] == "postback" || choice["content_type"] == "text", "type")?;
        require_text(choice, "title", 20).and(require_text(choice, "payload", 1000))
    })
}
