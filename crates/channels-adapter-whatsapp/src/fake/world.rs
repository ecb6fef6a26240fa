//! What the fake keeps, and how its API answers.

use std::collections::{HashMap, HashSet};

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Messages, Reply};
use channels_meta::fake::{APP, Graph, TOKEN, VERIFY_TOKEN, refuse, require};
use serde_json::{Value, json};

use super::{ACCOUNT, NUMBER, NUMBER_ID, TEMPLATE, rules};

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// The app and its token.
    pub graph: Graph,
    /// What people wrote, by chat.
    pub received: Messages<Value>,
    /// What the business sent and people got, by chat, each as its request with an `id`.
    pub sent: Messages<Value>,
    /// The chats whose 24-hour window is open.
    pub open: HashSet<String>,
    /// The statuses of messages that were accepted and failed.
    pub failures: Vec<Value>,
    /// Files by media id.
    pub media: HashMap<String, File>,
    /// The messages that are marked as read.
    pub read: HashSet<String>,
    /// The number's own callback.
    pub callback: Option<String>,
    /// Whether the app gets the account's events.
    pub is_subscribed: bool,
    origin: String,
    accepted: usize,
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        match &call.segments()[..] {
            ["lookaside", id] => {
                require(call.bearer() == TOKEN && call.query == json!({ "hash": "signed" }), "hash")?;
                self.file(id)
            }
            [version, path @ ..] if version.starts_with('v') => {
                self.graph.answer(call, path).unwrap_or_else(|| self.cloud(call, path))
            }
            _ => Err(Reply::page(404)),
        }
    }

    fn name(call: &Call) -> String {
        if call.body["status"] == "read" { "read".to_owned() } else { format!("{} {}", call.method, call.path) }
    }
}

impl World {
    /// A world at this origin, whose token has every permission.
    pub fn new(origin: &str) -> Self {
        let scopes = vec!["whatsapp_business_messaging", "whatsapp_business_management"];
        Self { graph: Graph { scopes, ..Graph::default() }, origin: origin.to_owned(), ..Self::default() }
    }

    /// The bytes of a file.
    pub fn file(&self, id: &str) -> Answer {
        self.media.get(id).map(|file| Reply::bytes(&file.mime_type, file.bytes.clone())).ok_or(Reply::page(404))
    }

    /// Keeps a file, and gives its media id.
    pub fn keep(&mut self, file: File) -> String {
        let id = (9000 + self.media.len()).to_string();
        self.media.insert(id.clone(), file);
        id
    }

    /// Answers a call of the Cloud API whose credentials are right. `path` is what follows the version.
    pub fn cloud(&mut self, call: &Call, path: &[&str]) -> Answer {
        let done = || Ok(json!({ "success": true }).into());
        match (call.method.as_str(), path) {
            ("POST", [NUMBER_ID, "messages"]) if call.body["status"] == "read" => {
                let id = call.body.string("message_id");
                require(call.body["messaging_product"] == "whatsapp" && self.received.get(id).is_some(), "message_id")?;
                self.read.insert(id.to_owned());
                done()
            }
            ("POST", [NUMBER_ID, "messages"]) => self.accept(&call.body),
            ("POST", [NUMBER_ID, "media"]) => Ok(json!({ "id": self.keep(rules::upload(call)?) }).into()),
            ("GET", [NUMBER_ID]) => {
                let application = self.graph.subscription.as_ref().map(|own| &own["callback_url"]);
                let webhooks = json!({ "phone_number": self.callback, "application": application });
                let number = json!({
                    "id": NUMBER_ID,
                    "display_phone_number": format!("+{NUMBER}"),
                    "verified_name": "Acme",
                    "webhook_configuration": webhooks,
                });
                Ok(number.into())
            }
            ("POST", [NUMBER_ID]) => {
                let webhook = &call.body["webhook_configuration"];
                require(self.is_subscribed && self.graph.subscription.is_some(), "the app is not subscribed")?;
                require(webhook["verify_token"] == VERIFY_TOKEN, "verify_token")?;
                self.callback = webhook.given("override_callback_uri").map(str::to_owned);
                done()
            }
            ("POST", [ACCOUNT, "subscribed_apps"]) => {
                self.is_subscribed = true;
                done()
            }
            ("GET", [ACCOUNT, "subscribed_apps"]) => {
                let app = self.is_subscribed.then(|| json!({ "whatsapp_business_api_data": { "id": APP } }));
                Ok(json!({ "data": Vec::from_iter(app) }).into())
            }
            ("GET", [ACCOUNT, "message_templates"]) => {
                Ok(json!({ "data": [{ "name": TEMPLATE, "language": "en_US", "status": "APPROVED" }] }).into())
            }
            ("GET", [id]) if self.media.contains_key(*id) => {
                let (file, url) = (&self.media[*id], format!("{}/lookaside/{id}?hash=signed", self.origin));
                Ok(json!({ "id": id, "url": url, "mime_type": file.mime_type, "file_size": file.bytes.len() }).into())
            }
            _ => Err(refuse(100, Some(33), "Unsupported request. The object does not exist")),
        }
    }

    /// A message outside the window is accepted like any other, and fails afterwards.
    fn accept(&mut self, request: &Value) -> Answer {
        rules::message(request, self)?;
        let chat = request.given("to").unwrap_or(request.string("recipient")).trim_start_matches('+');
        self.accepted += 1;
        let (id, mut message) = (format!("wamid.out{}", self.accepted), request.clone());
        (message["id"], message["timestamp"]) = (id.as_str().into(), super::now().into());
        if self.open.contains(chat) || request["type"] == "template" {
            self.sent.add(chat, &id, message);
        } else {
            self.failures.push(failed(&message, 131047, "Re-engagement message"));
        }
        let contacts = json!([{ "input": request["to"], "wa_id": chat }]);
        Ok(json!({ "messaging_product": "whatsapp", "contacts": contacts, "messages": [{ "id": id }] }).into())
    }
}

/// The status that says that a message of the business failed.
pub fn failed(message: &Value, code: u64, details: &str) -> Value {
    json!({
        "id": message["id"],
        "status": "failed",
        "timestamp": super::now(),
        "recipient_id": message.string("to").trim_start_matches('+'),
        "biz_opaque_callback_data": message["biz_opaque_callback_data"],
        "errors": [{ "code": code, "title": "Failed", "error_data": { "details": details } }],
    })
}
