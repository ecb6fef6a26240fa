//! What the fake keeps, and which of its services a call is for.

use std::collections::HashMap;

use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::fake::{TestKey, now, sign_with_secret};
use channels_core::{Bytes, Timestamp};
use channels_fake::{Answer, Call, Messages, Reply};
use serde_json::{Value, json};

use super::{APP, BOT, PASSWORD, TENANT};

/// A message in a conversation.
#[derive(Clone, Debug)]
pub struct Posted {
    /// Its latest activity, with its `id` and `from`.
    pub activity: Value,
    /// Its stream, if it began as one.
    pub stream: Option<Stream>,
}

impl Posted {
    /// Whether the bot posted it.
    pub fn is_bots(&self) -> bool {
        self.activity["from"]["id"] == BOT
    }
}

/// How a stream stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// It has had the update with this number.
    Open(u64),
    /// It has had its final message.
    Closed,
    /// Its two minutes are over.
    Expired,
    /// The person pressed Stop.
    Stopped,
}

/// All that the fake keeps.
pub struct World {
    /// Everybody's messages, by conversation id.
    pub messages: Messages<Posted>,
    /// Pictures and OneDrive's files, by name.
    pub files: HashMap<String, Bytes>,
    /// The channels that the signing key is endorsed for.
    pub endorsements: Vec<&'static str>,
    /// The tenant whose tokens the Bot Connector takes.
    pub issuing_tenant: &'static str,
    /// Whether the app has Graph's permissions.
    pub may_read: bool,
    /// The claims of each access token.
    pub(super) tokens: HashMap<String, Value>,
    origin: String,
    last_id: u64,
}

pub(super) fn refuse(status: u16, code: &str, message: &str) -> Reply {
    Reply::new(status, json!({ "error": { "code": code, "message": message } }))
}

impl World {
    pub(super) fn new(origin: &str) -> Self {
        let (messages, files, endorsements) = (Messages::default(), HashMap::new(), vec!["msteams", "webchat"]);
        Self {
            messages,
            files,
            endorsements,
            issuing_tenant: TENANT,
            may_read: true,
            tokens: HashMap::new(),
            origin: origin.into(),
            last_id: 0,
        }
    }

    pub(super) fn origin(&self) -> &str {
        &self.origin
    }

    /// An id is the time in milliseconds.
    pub(super) fn next_id(&mut self) -> String {
        self.last_id = Timestamp::now().0.max(self.last_id + 1);
        self.last_id.to_string()
    }

    fn token(&mut self, tenant: &str, call: &Call) -> Answer {
        let (form, oauth) = (&call.body, |status, error| Err(Reply::new(status, json!({ "error": error }))));
        let audience = match form.string("scope") {
            _ if form["grant_type"] != "client_credentials" => return oauth(400, "unsupported_grant_type"),
            _ if form["client_id"] != APP => return oauth(400, "unauthorized_client"),
            _ if form["client_secret"] != PASSWORD => return oauth(401, "invalid_client"),
            "https://api.botframework.com/.default" => "bot",
            "https://graph.microsoft.com/.default" => "graph",
            _ => return oauth(400, "invalid_scope"),
        };
        let claims = json!({ "aud": audience, "tid": tenant, "uti": call.number, "exp": now() + 3599 });
        let token = sign_with_secret(PASSWORD, &claims);
        self.tokens.insert(token.clone(), claims);
        Ok(json!({ "token_type": "Bearer", "expires_in": 3599, "access_token": token }).into())
    }

    fn drive(&mut self, name: &str, call: &Call) -> Answer {
        let length = call.bytes.len();
        match call.method.as_str() {
            _ if !call.bearer().is_empty() => Err(refuse(401, "unauthenticated", "The URL is the credential")),
            "PUT" if call.header("content-range") == format!("bytes 0-{}/{length}", length.saturating_sub(1)) => {
                self.files.insert(name.to_owned(), call.bytes.clone());
                Ok(Reply::new(201, json!({ "name": name })))
            }
            "GET" => self.file(name),
            _ => Err(refuse(400, "invalidRequest", "The Content-Range header is missing or malformed")),
        }
    }

    pub(super) fn file(&self, name: &str) -> Answer {
        Ok(Reply::bytes("application/octet-stream", self.files.get(name).ok_or(Reply::empty(404))?.clone()))
    }
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        let claims = self.tokens.get(call.bearer()).cloned().unwrap_or_default();
        let has_token = |audience: &str, tenant: &str| claims["aud"] == audience && claims["tid"] == tenant;
        match &call.segments()[..] {
            ["openidconfiguration"] => Ok(json!({ "jwks_uri": format!("{}/keys", self.origin) }).into()),
            ["keys"] => {
                let mut key = TestKey::shared().jwk.clone();
                key["endorsements"] = json!(self.endorsements);
                Ok(json!({ "keys": [key] }).into())
            }
            [tenant, "oauth2", "v2.0", "token"] => self.token(tenant, call),
            ["drive", name] => self.drive(name, call),
            ["v1.0", path @ ..] if has_token("graph", TENANT) => self.graph(path, call),
            [_region, "v3", path @ ..] if has_token("bot", self.issuing_tenant) => self.connector(path, call),
            _ => Err(Reply::new(401, json!({ "message": "Authorization has been denied for this request." }))),
        }
    }

    /// Typing and a stream's updates have names of their own, so that a fault meets the post that it is meant for.
    fn name(call: &Call) -> String {
        let is_typing = call.body["type"] == "typing";
        format!("{} {}", if is_typing { "TYPING" } else { call.method.as_str() }, call.path)
    }
}
