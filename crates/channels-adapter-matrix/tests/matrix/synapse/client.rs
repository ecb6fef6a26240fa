//! A person's client, which shares no Matrix code with the adapter.

use std::time::{Duration, Instant};

use channels_adapter_kit::api::{Api, Method};

use crate::support::*;

pub const PASSWORD: &str = "a password";

pub fn url() -> String {
    std::env::var("CHANNELS_SYNAPSE_URL").expect("run this under `cargo xtask with-synapse`")
}

fn unique() -> String {
    format!("u{}", fastrand::u64(..))
}

pub struct Client {
    pub id: String,
    token: String,
    api: Api,
}

impl Client {
    pub async fn register() -> Self {
        let api = Api::new("Synapse", format!("{}/_matrix/client/v3", url()).parse().unwrap()).unwrap();
        let body = json!({ "username": unique(), "password": PASSWORD, "auth": { "type": "m.login.dummy" } });
        let made: Value = api.post(&["register"]).json(&body).read().await.unwrap();
        let token = made.string("access_token").to_owned();
        Self { id: made.string("user_id").into(), api: api.bearer(&token.as_str().into(), "token").unwrap(), token }
    }

    /// Those of an adapter that uses this account.
    pub fn settings(&self) -> Value {
        json!({ "base_url": url(), "access_token": self.token })
    }

    pub async fn call(&self, method: Method, path: &[&str], body: Value) -> Value {
        self.api.call(method, path).json(&body).read().await.unwrap()
    }

    pub async fn create(&self, options: Value) -> String {
        self.call(Method::POST, &["createRoom"], options).await.string("room_id").into()
    }

    pub async fn invite(&self, room: &str, user: &Self) {
        self.call(Method::POST, &["rooms", room, "invite"], json!({ "user_id": user.id })).await;
    }

    pub async fn send(&self, room: &str, kind: &str, content: Value) -> String {
        self.call(Method::PUT, &["rooms", room, "send", kind, &unique()], content).await.string("event_id").into()
    }

    /// A room's events, oldest first.
    pub async fn events(&self, room: &str) -> Vec<Value> {
        let call = self.api.get(&["rooms", room, "messages"]).query(&[("dir", "f"), ("limit", "1000")]);
        call.read::<Value>().await.unwrap().list("chunk").to_vec()
    }

    pub async fn notifications(&self) -> Vec<Value> {
        self.api.get(&["notifications"]).read::<Value>().await.unwrap().list("notifications").to_vec()
    }

    /// The first event there that is like this, once there is one.
    pub async fn sees(&self, room: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        let began = Instant::now();
        loop {
            let events = self.events(room).await;
            if let Some(event) = events.iter().find(|event| is_it(event)) {
                return event.clone();
            }
            assert!(began.elapsed() < Duration::from_secs(120), "it never came: {events:#?}");
            tokio::time::sleep(Duration::from_millis(150)).await;
        }
    }

    pub async fn sees_member(&self, room: &str, user: &Self, membership: &str) {
        self.sees(room, |event| event["state_key"] == *user.id && event["content"]["membership"] == membership).await;
    }

    /// What a user's messages say now.
    pub async fn screen(&self, room: &str, user: &Self) -> Vec<String> {
        self.events(room).await.iter().filter(|event| event["sender"] == *user.id).filter_map(shown).collect()
    }
}

/// A message's text after its edits. `None` for an edit itself, and for what was redacted.
pub fn shown(event: &Value) -> Option<String> {
    let body = event["content"].given("body").filter(|_| event["content"]["m.new_content"].is_null())?;
    Some(event["unsigned"]["m.relations"]["m.replace"]["content"]["m.new_content"].given("body").unwrap_or(body).into())
}
