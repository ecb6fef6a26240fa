//! A running server with one agent on the web, and people who call it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Body;
use channels_adapter_kit::jwt::fake::{now, sign_with_secret};
use channels_adapter_web::{FACTORY, Web};
use channels_agent::{Agent, Runtime, Server};
use channels_core::{
    Action, Address, Channel, ChannelExt, ConfigError, Env, Next, ThreadKind, ThreadRef, ToolCx, Turn, tool,
};
use channels_testkit::{MemoryState, ScriptedModel};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::wire::Answer;

pub const PREFIX: &str = "/api/agents/support/channels/web";
pub const SECRET: &str = "the shop signs its tokens with this secret";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Target {
    path: String,
}

pub fn ann_and_bo() -> Web {
    Web::with_tokens([("ann", "ann-token"), ("bo", "bo-token")]).unwrap()
}

pub fn configured(settings: Value) -> Result<Channel, ConfigError> {
    (FACTORY.build)(settings, &Env::default())
}

/// A JWT from the site's own sign-in.
pub fn token_of(user: &str) -> String {
    sign_with_secret(SECRET, &json!({ "sub": user, "exp": now() + 3600 }))
}

/// What outlives a server.
#[derive(Clone)]
pub struct World {
    pub model: ScriptedModel,
    pub state: MemoryState,
    deletions: Arc<AtomicUsize>,
}

impl World {
    pub fn new(model: ScriptedModel) -> Self {
        Self { model, state: MemoryState::new(), deletions: Arc::default() }
    }

    pub fn deletions(&self) -> usize {
        self.deletions.load(Ordering::SeqCst)
    }

    pub async fn serve(&self, web: impl Into<Channel>) -> Site {
        let deletions = self.deletions.clone();
        let delete = tool("delete_file", "Deletes a file", async move |target: Target, _: ToolCx| {
            deletions.fetch_add(1, Ordering::SeqCst);
            Ok(format!("deleted {}", target.path))
        });
        let agent = Agent::builder("support")
            .name("Support")
            .responder(self.model.clone())
            .tool(tool("read_file", "Reads a file", async |target: Target, _: ToolCx| {
                Ok(format!("read {}", target.path))
            }))
            .tool(delete.require_approval().approvers(channels_core::tools::Approvers::Anyone))
            .on_action(async |turn: Turn<Action>, next: Next<Action>| {
                if turn.input.id != "track" {
                    return next.run(turn).await;
                }
                turn.thread.post(format!("Tracking {}", turn.input.value.unwrap_or_default())).await.map(drop)
            })
            .adapter(web.pacing(false))
            .build()
            .unwrap();
        let running = Server::new().agent(agent).state(self.state.clone()).start().await.unwrap();
        Site { world: self.clone(), running }
    }
}

pub struct Site {
    pub world: World,
    pub running: Runtime,
}

impl Site {
    /// Ann and Bo, and a model that echoes unless it is told otherwise.
    pub async fn start() -> Self {
        World::new(ScriptedModel::echo()).serve(ann_and_bo()).await
    }

    pub fn model(&self) -> &ScriptedModel {
        &self.world.model
    }

    pub fn with_token(&self, token: &str) -> Person {
        Person { router: self.running.router(), authorization: format!("Bearer {token}") }
    }

    pub async fn new_visitor(&self) -> Person {
        self.with_token(self.with_token("").post("visitors", "{}").await.json().await["token"].as_str().unwrap())
    }

    pub fn ann(&self) -> Person {
        self.with_token("ann-token")
    }

    pub fn bo(&self) -> Person {
        self.with_token("bo-token")
    }
}

/// The conversation `c` of a user, as the application names it.
pub fn address(user: &str) -> Address {
    Address::new("support", "web", ThreadRef::new(ThreadKind::Direct, user).with_topic("c"))
}

pub fn user_message(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "user", "parts": [{ "type": "text", "text": text }] })
}

/// Someone in a conversation named `c`.
pub struct Person {
    router: Router,
    authorization: String,
}

impl Person {
    pub fn request(&self, method: &str, path: &str) -> http::request::Builder {
        http::Request::builder()
            .method(method)
            .uri(format!("{PREFIX}/{path}"))
            .header("authorization", &self.authorization)
    }

    pub async fn send(&self, request: http::request::Builder, body: impl Into<Body>) -> Answer {
        Answer::new(self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap())
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.send(self.request("GET", path), "").await
    }

    pub async fn post(&self, path: &str, body: impl ToString) -> Answer {
        self.send(self.request("POST", path).header("content-type", "application/json"), body.to_string()).await
    }

    pub async fn submit(&self, messages: Value) -> Answer {
        self.post("webhook", json!({ "id": "c", "messages": messages, "trigger": "submit-message" })).await
    }

    pub async fn say(&self, id: &str, text: &str) -> Answer {
        self.submit(json!([user_message(id, text)])).await
    }

    /// The latest page of history, as `role: text` for each message.
    pub async fn history(&self) -> Vec<String> {
        outline(&self.get("webhook/c/messages").await.json().await)
    }
}

pub fn outline(page: &Value) -> Vec<String> {
    let line = |message: &Value| {
        let text: String =
            message["parts"].as_array().unwrap().iter().filter_map(|part| part["text"].as_str()).collect();
        format!("{}: {text}", message["role"].as_str().unwrap())
    };
    page["messages"].as_array().unwrap().iter().map(line).collect()
}
