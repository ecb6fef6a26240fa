//! Installs at run time, on in-memory platforms that a token selects.

mod lifecycle;
mod safety;
mod shares;
mod staff;

use std::cell::RefCell;
use std::collections::HashMap;

use axum::body::Body;
use axum::http::Request;
use channels_agent::{AdapterFactory, AgentBuilder, Channel, ConfigError, Env, from_settings};
use channels_testkit::MemoryAdapter;
use serde_json::{Value, json};
use tower::ServiceExt;

use super::*;

const KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

thread_local! {
    static PLATFORMS: RefCell<HashMap<String, MemoryAdapter>> = RefCell::default();
}

/// The platform that this token opens.
fn platform(token: &str) -> MemoryAdapter {
    PLATFORMS.with_borrow_mut(|all| all.entry(token.to_owned()).or_insert_with(MemoryAdapter::new).clone())
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "they are there to be refused")]
struct Settings {
    token: Option<String>,
    api_url: Option<String>,
    extra: Option<Value>,
}

fn build(settings: Value, env: &Env) -> Result<Channel, ConfigError> {
    assert!(env.is_customers());
    let token = from_settings::<Settings>(settings)?.token.or(env.get("PATH").map(str::to_owned));
    Ok(platform(&token.ok_or_else(|| ConfigError::new("the token is not set"))?).into())
}

const FACTORY: AdapterFactory =
    AdapterFactory { kind: "memory", schema: || schemars::schema_for!(Settings), build, connect: &[] };

fn host(world: &World) -> AgentBuilder {
    Agent::builder("support").responder(world.model.clone()).installs(InstallAdapter::new(FACTORY, ["token"]))
}

fn server(world: &World, agent: AgentBuilder) -> Server {
    world.server(agent).configure(|settings| settings.encryption_key = Some(KEY.into()))
}

async fn start(world: &World, agent: AgentBuilder) -> Runtime {
    server(world, agent).start().await.unwrap()
}

fn with_token(token: &str) -> Install {
    Install::on("memory").set("token", token)
}

/// Adds an install whose token is its id.
async fn add(server: &Runtime, id: &str) -> MemoryAdapter {
    let install = server.admin().put_install("support", id, with_token(id)).await.unwrap();
    assert_eq!(install.status, InstallStatus::Working);
    platform(id)
}

/// Posts a message to an install's webhook, and gives the status.
async fn post(server: &Runtime, id: &str, thread: &TestThread, text: &str) -> u16 {
    let request = Request::post(format!("/api/agents/support/channels/{id}/webhook"));
    let request = request.header(MemoryAdapter::SECRET_HEADER, MemoryAdapter::SECRET);
    let request = request.body(Body::from(json!(thread.message(text)).to_string())).unwrap();
    server.router().oneshot(request).await.unwrap().status().as_u16()
}

async fn say(server: &Runtime, id: &str, thread: &TestThread, text: &str) {
    assert_eq!(post(server, id, thread, text).await, 200);
    settle().await;
}
