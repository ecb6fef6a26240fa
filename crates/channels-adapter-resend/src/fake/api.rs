//! What the fake keeps, and how its API answers.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Messages, Reply};
use serde_json::{Value, json};

use super::{API_KEY, SECRET, SENDING_KEY, TIME};

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// What the team has sent, as it was posted and with its `id`, by recipient.
    pub sent: Messages<Value>,
    /// What it has received, by id.
    pub received: HashMap<String, Value>,
    /// The attachments and originals of that, by id.
    pub files: HashMap<String, File>,
    /// The team's one domain.
    pub domain: Value,
    /// Its webhooks.
    pub webhooks: Vec<Value>,
    /// Where attachments are served.
    pub storage: String,
    counter: u64,
}

fn refuse(status: u16, name: &str, message: &str) -> Reply {
    Reply::new(status, json!({ "statusCode": status, "name": name, "message": message }))
}

fn not_found() -> Reply {
    refuse(404, "not_found", "Not found")
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        let list = |data: Value| Ok(json!({ "object": "list", "has_more": false, "data": data }).into());
        match (call.method.as_str(), &call.segments()[..], call.bearer()) {
            // A signed link refuses a second credential.
            ("GET", ["storage", id], "") => {
                self.files.get(*id).map(|file| Reply::bytes(&file.mime_type, file.bytes.clone())).ok_or_else(not_found)
            }
            (_, _, "") => Err(refuse(401, "missing_api_key", "Missing API Key")),
            _ if call.header("user-agent").is_empty() => Err(Reply::page(403)),
            ("POST", ["emails"], API_KEY | SENDING_KEY) => self.send(call),
            (_, _, SENDING_KEY) => {
                Err(refuse(401, "restricted_api_key", "This API key is restricted to only send emails"))
            }
            (_, _, key) if key != API_KEY => Err(refuse(400, "validation_error", "API key is invalid")),
            ("GET", ["domains"], _) => list(json!([self.domain])),
            ("GET", ["emails", "receiving", id], _) => Ok(self.received.get(*id).ok_or_else(not_found)?.clone().into()),
            ("GET", ["emails", "receiving", email, "attachments", id], _) => {
                let attachments = self.received.get(*email).ok_or_else(not_found)?.list("attachments");
                let mut file = attachments.iter().find(|file| file["id"] == *id).ok_or_else(not_found)?.clone();
                (file["download_url"], file["expires_at"]) = (format!("{}/{id}", self.storage).into(), TIME.into());
                Ok(file.into())
            }
            ("GET", ["webhooks"], _) => list(json!(self.webhooks)),
            ("POST", ["webhooks"], _) if call.body.string("endpoint").starts_with("https://") => {
                let (id, mut webhook) = (self.next_id(), call.body.clone());
                (webhook["id"], webhook["status"]) = (json!(id), json!("enabled"));
                self.webhooks.push(webhook);
                Ok(Reply::new(201, json!({ "object": "webhook", "id": id, "signing_secret": SECRET })))
            }
            (method @ ("GET" | "PATCH"), ["webhooks", id], _) => {
                let webhook = self.webhooks.iter_mut().find(|webhook| webhook["id"] == *id).ok_or_else(not_found)?;
                if method == "PATCH" {
                    call.body.as_object().into_iter().flatten().for_each(|(name, value)| webhook[name] = value.clone());
                    return Ok(json!({ "object": "webhook", "id": id }).into());
                }
                let mut webhook = webhook.clone();
                webhook["signing_secret"] = SECRET.into();
                Ok(webhook.into())
            }
            _ => Err(refuse(422, "validation_error", "The request is not valid")),
        }
    }
}

impl World {
    pub(super) fn new(origin: &str) -> Self {
        let capabilities = json!({ "sending": "enabled", "receiving": "enabled" });
        let domain = json!({ "name": "acme.example", "status": "verified", "capabilities": capabilities });
        Self { domain, storage: format!("{origin}/storage"), ..Self::default() }
    }

    pub(super) fn next_id(&mut self) -> String {
        self.counter += 1;
        format!("00000000-0000-4000-8000-{:012x}", self.counter)
    }

    fn send(&mut self, call: &Call) -> Answer {
        let (key, mut email) = (call.header("idempotency-key"), call.body.clone());
        if let Some(first) = self.sent.keyed(key) {
            email["id"] = first.into();
            return match self.sent.get(first) == Some(&email) {
                true => Ok(json!({ "id": first }).into()),
                false => Err(refuse(409, "invalid_idempotent_request", "The key was used with another payload")),
            };
        }
        let to = email["to"][0].as_str().or(email["to"].as_str()).unwrap_or_default().to_owned();
        let headers = email["headers"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
        let has_bad_line = headers
            .chain([email.string("subject"), email.string("from"), &to])
            .any(|line| line.contains(['\r', '\n']) || line.len() > 998);
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let fault = match () {
            () if !to.contains('@') => Some("Invalid `to` field."),
            () if email.given("subject").is_none() => Some("Missing `subject` field."),
            () if email.given("text").or(email.given("html")).is_none() => Some("Missing `html` or `text` field."),
            () if has_bad_line => Some("Invalid header."),
            () if !email.list("tags").iter().all(|tag| is_word(tag.string("value"))) => Some("Invalid tag."),
            () if email.list("attachments").iter().any(|file| STANDARD.decode(file.string("content")).is_err()) => {
                Some("Invalid attachment.")
            }
            () => None,
        };
        if let Some(fault) = fault {
            return Err(refuse(422, "validation_error", fault));
        }
        let domain = email.string("from").trim_end_matches('>').rsplit('@').next().unwrap_or_default();
        if self.domain["name"] != domain || self.domain["status"] != "verified" {
            return Err(refuse(403, "validation_error", &format!("The {domain} domain is not verified.")));
        }
        let id = self.next_id();
        email["id"] = json!(id);
        self.sent.add(&to, &id, email);
        self.sent.note_key(key, &id);
        Ok(json!({ "id": id }).into())
    }
}
