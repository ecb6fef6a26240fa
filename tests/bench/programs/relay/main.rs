//! The floor: the HTTP calls of a turn and nothing else.
//!
//! It checks no signature, stores and remembers nothing, converts no Markdown, and neither splits nor retries.

mod model;
mod slack;

use std::env::var;

use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

struct Relay {
    client: reqwest::Client,
    instructions: String,
    model_url: reqwest::Url,
    mcp_url: Option<String>,
    slack_url: String,
    slack_token: String,
    telegram_url: reqwest::Url,
}

#[derive(Deserialize)]
struct Update {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    chat: Chat,
    text: String,
}

#[derive(Deserialize)]
struct Chat {
    id: i64,
}

#[tokio::main]
async fn main() -> Result {
    let telegram_url = format!("{}/bot{}/sendMessage", var("TELEGRAM_API_BASE_URL")?, var("TELEGRAM_BOT_TOKEN")?);
    let relay: &Relay = Box::leak(Box::new(Relay {
        client: reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
        instructions: var("INSTRUCTIONS")?,
        model_url: format!("{}/chat/completions", var("MODEL_URL")?).parse()?,
        mcp_url: var("MCP_URL").ok(),
        slack_url: var("SLACK_API_URL")?,
        slack_token: var("SLACK_BOT_TOKEN")?,
        telegram_url: telegram_url.parse()?,
    }));
    let on_slack = async move |Json(slack::Envelope { event })| {
        if event.is_mention() {
            spawn(slack::turn(relay, event));
        }
    };
    let on_telegram = async move |Json(Update { message })| spawn(telegram_turn(relay, message));
    let router = Router::new()
        .route("/healthz", get(async || {}))
        .route("/api/agents/{agent}/channels/slack/webhook", post(on_slack))
        .route("/api/agents/{agent}/channels/telegram/webhook", post(on_telegram));
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{}", var("PORT")?)).await?;
    Ok(axum::serve(listener, router).await?)
}

fn spawn(turn: impl Future<Output = Result> + Send + 'static) {
    tokio::spawn(async { turn.await.inspect_err(|error| eprintln!("{error}")) });
}

async fn telegram_turn(relay: &Relay, message: Message) -> Result {
    let mut step = model::Step::start(relay, &model::prompt(relay, &message.text)).await?;
    while step.read().await? {}
    let reply = json!({ "chat_id": message.chat.id, "text": step.text });
    send(relay.client.post(relay.telegram_url.clone()), &reply).await.map(drop)
}

/// Gives the response unparsed, since most are of no use.
async fn send(request: reqwest::RequestBuilder, body: &Value) -> Result<axum::body::Bytes> {
    Ok(request.json(body).send().await?.error_for_status()?.bytes().await?)
}
