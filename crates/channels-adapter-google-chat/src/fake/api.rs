//! What the fake keeps, and how Google's APIs answer.

use std::collections::HashMap;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::fake::TestKey;
use channels_core::Bytes;
use channels_fake::{Answer, Call, Messages, Reply};
use serde_json::{Value, json};

use super::{ACCOUNT, BOT};

/// What every access token starts with.
pub(super) const TOKEN: &str = "ya29.fake";

/// All that the fake keeps.
#[derive(Default)]
pub struct World {
    /// Everybody's messages, by space. The direct message with `users/N` is `spaces/dmN`.
    pub messages: Messages<Value>,
    /// Uploads, by resource name.
    pub files: HashMap<String, Bytes>,
    /// Whether no admin has approved the scope that lists messages.
    pub lacks_approval: bool,
}

fn refuse(code: u16, status: &str, message: &str) -> Reply {
    Reply::new(code, json!({ "error": { "code": code, "message": message, "status": status } }))
}

fn missing() -> Reply {
    refuse(404, "NOT_FOUND", "The resource was not found.")
}

fn check(call: &Call) -> Result<(), Reply> {
    let invalid = |message| Err(refuse(400, "INVALID_ARGUMENT", message));
    match call.body.string("text").len() + call.body.get("cardsV2").map_or(0, |cards| cards.to_string().len()) {
        0 => invalid("Message cannot be empty."),
        1..=32_000 => Ok(()),
        _ => invalid("The message exceeds the maximum size of 32,000 bytes."),
    }
}

fn token(call: &Call) -> Answer {
    let is_ours = |claims: &Value| claims["iss"] == ACCOUNT && claims["aud"] == "https://oauth2.googleapis.com/token";
    let claims = TestKey::shared().claims_of(call.body.string("assertion")).filter(is_ours);
    let claims = claims.filter(|_| call.body["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer");
    let claims = claims.ok_or_else(|| Reply::new(400, json!({ "error": "invalid_grant" })))?;
    let scope = claims.string("scope").trim_start_matches("https://www.googleapis.com/auth/");
    Ok(json!({ "access_token": format!("{TOKEN}-{scope}-{}", call.number), "expires_in": 3599 }).into())
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        let has = |scope| call.bearer().starts_with(&format!("{TOKEN}-{scope}-"));
        let name = call.path.trim_start_matches("/v1/");
        let no_scope = || Err(refuse(403, "PERMISSION_DENIED", "Request had insufficient authentication scopes."));
        match (call.method.as_str(), &call.segments()[..]) {
            ("POST", ["token"]) => token(call),
            ("GET", ["oauth2", "v3", "certs"])
            | ("GET", ["service_accounts", "v1", "metadata", "jwk", "chat@system.gserviceaccount.com"]) => {
                Ok(json!({ "keys": [TestKey::shared().jwk] }).into())
            }
            _ if !call.bearer().starts_with(TOKEN) => Err(refuse(401, "UNAUTHENTICATED", "Invalid credentials.")),
            ("GET", ["v1", "spaces", space, "messages"])
                if has("chat.app.messages.readonly") && !self.lacks_approval =>
            {
                self.list(&format!("spaces/{space}"), &call.query)
            }
            ("GET", ["v1", "spaces", _, "messages"]) => no_scope(),
            _ if !has("chat.bot") => no_scope(),
            ("GET", ["v1", "spaces"]) => Ok(json!({ "spaces": [{ "name": "spaces/room0" }] }).into()),
            ("GET", ["v1", "spaces:findDirectMessage"]) => {
                let space = call.query.string("name").replace("users/", "spaces/dm");
                self.messages.in_place(&space).next().map(|_| json!({ "name": space }).into()).ok_or_else(missing)
            }
            ("GET", ["v1", "media", ..]) if call.query["alt"] == "media" => {
                let file = self.files.get(name.trim_start_matches("media/")).ok_or_else(missing)?;
                Ok(Reply::bytes("application/octet-stream", file.clone()))
            }
            ("POST", ["v1", "spaces", space, "messages"]) => self.create(&format!("spaces/{space}"), call),
            ("PATCH" | "PUT", ["v1", "spaces", _, "messages", _]) => {
                check(call)?;
                let message = self.messages.get_mut(name).ok_or_else(missing)?;
                for field in call.query.string("updateMask").split(',') {
                    message[field] = call.body[field].clone();
                }
                Ok(message.clone().into())
            }
            ("DELETE", ["v1", "spaces", _, "messages", _]) => {
                self.messages.remove(name).map(|_| json!({}).into()).ok_or_else(missing)
            }
            _ => Err(missing()),
        }
    }
}

impl World {
    /// Adds a message to a space, in a new thread unless it names one.
    pub fn add(&mut self, space: &str, mut message: Value) -> Value {
        let number = self.messages.next_number();
        message["name"] = format!("{space}/messages/m{number}").into();
        message["threadReply"] = message["thread"].is_object().into();
        if !message["thread"].is_object() {
            message["thread"] = json!({ "name": format!("{space}/threads/t{number}") });
        }
        self.messages.add(space, message.string("name"), message.clone());
        message
    }

    fn create(&mut self, space: &str, call: &Call) -> Answer {
        check(call)?;
        let (key, mut message) = (call.query.string("requestId"), call.body.clone());
        if let Some(first) = self.messages.keyed(key) {
            return Ok(json!({ "name": first }).into());
        }
        if self.messages.in_place(space).next().is_none() {
            return Err(refuse(403, "PERMISSION_DENIED", "This Chat app is not a member of this space."));
        }
        if call.query.given("messageReplyOption").is_none() {
            message["thread"].take();
        }
        message["sender"] = json!({ "name": BOT, "type": "BOT" });
        let message = self.add(space, message);
        self.messages.note_key(key, message.string("name"));
        Ok(message.into())
    }

    fn list(&self, space: &str, query: &Value) -> Answer {
        let thread = query.string("filter").strip_prefix("thread.name = ");
        let is_wanted = |message: &&Value| thread.is_none_or(|name| message["thread"]["name"] == name);
        let mut all = Vec::from_iter(self.messages.in_place(space).filter(is_wanted));
        if query.string("orderBy").ends_with("DESC") {
            all.reverse();
        }
        let from = query.string("pageToken").parse().unwrap_or(0);
        let to = all.len().min(from + query.string("pageSize").parse::<usize>().unwrap_or(25).min(1000));
        Ok(json!({ "messages": all.get(from..to), "nextPageToken": (to < all.len()).then(|| to.to_string()) }).into())
    }
}
