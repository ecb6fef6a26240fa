//! The example `deployments/saas`, with only the addresses of the platforms and the model changed.

use std::sync::Arc;

use axum::http::HeaderMap;
use channels_adapter_slack::fake::{ANN, BOT_USER, CHANNEL, FakeSlack, Webhook};
use channels_adapter_telegram::fake::{Chat, FakeTelegram, SECRET};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

const EXAMPLE: &str = include_str!("../../examples/deployments/saas/channels.toml");
const EVENTS_SECRET: &str = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
const ADMIN_TOKEN: &str = "k3V9xQm7Lr2Zp8Tw5Hn4Bd6Yc1Fg0JsU";
const PUBLIC_URL: &str = "https://bots.example.com";

/// The webhooks that the application got, each as its headers and its body.
type Deliveries = Arc<Mutex<Vec<Value>>>;

struct Saas {
    folder: Folder,
    model: Mock,
    telegram: FakeTelegram,
    slack: FakeSlack,
    deliveries: Deliveries,
}

fn request(server: &Server, method: Method, path: &str) -> reqwest::RequestBuilder {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client.request(method, format!("http://{}{path}", server.address))
}

async fn admin(server: &Server, method: Method, id: &str, body: Value) -> (u16, Value) {
    let call = request(server, method, &format!("/api/admin/installs/{id}?agent=assistant")).bearer_auth(ADMIN_TOKEN);
    let response = call.json(&body).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

impl Saas {
    async fn new(store: &str) -> Self {
        let (listener, deliveries) =
            (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Deliveries::default());
        let (app, own) = (format!("http://{}/", listener.local_addr().unwrap()), deliveries.clone());
        let take = async move |headers: HeaderMap, body: String| {
            let headers =
                Value::from_iter(headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())));
            own.lock().push(json!({ "headers": headers, "body": body }));
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().route("/", axum::routing::post(take))).into_future());

        let (model, folder) = (Mock::start().await, Folder::new());
        let (telegram, slack) = (FakeTelegram::start().await.unwrap(), FakeSlack::start().await.unwrap());
        let file = EXAMPLE
            .replace("adapters.telegram]", &format!("adapters.telegram]\napi_url = \"{}\"", telegram.url()))
            .replace("adapters.slack]", "adapters.slack]\napi_url = \"${SLACK_API_URL}\"")
            .replace("\"openai/gpt-5.6-sol\"", &format!("{{ id = \"custom/large\", url = \"{}/v1\" }}", model.url))
            .replace("\"openai/gpt-5-mini\"", &format!("{{ id = \"custom/small\", url = \"{}/v1\" }}", model.url));
        folder.write("channels.toml", format!("{file}\n[state]\nurl = \"{store}\"\n"));
        let own = [
            ("PUBLIC_URL", PUBLIC_URL),
            ("EVENTS_URL", &app),
            ("EVENTS_SECRET", EVENTS_SECRET),
            ("CHANNELS_ENCRYPTION_KEY", &"5a".repeat(32)),
            ("CHANNELS_ADMIN_TOKEN", ADMIN_TOKEN),
        ];
        // The host has Slack's variables too, which no install may come by.
        let variables = slack.env().into_iter().chain(own.map(|(name, value)| (name, value.to_owned())));
        folder.write(".env", variables.map(|(name, value)| format!("{name}={value}\n")).collect::<String>());
        Self { folder, model, telegram, slack, deliveries }
    }

    async fn serve(&self) -> Server {
        Server::start(&mut self.folder.serve()).await
    }

    fn on_telegram(&self, token: &str) -> Value {
        let settings = json!({ "bot_token": token, "secret_token": SECRET });
        json!({ "adapter": "telegram", "settings": settings, "model": "fast", "instructions": "Acme sells anvils." })
    }

    /// Writes to an install's bot on Telegram, and gives the webhook's status.
    async fn say(&self, server: &Server, id: &str, word: &str) -> u16 {
        let post = request(server, Method::POST, &format!("/api/agents/assistant/channels/{id}/webhook"));
        let post = post.header("x-telegram-bot-api-secret-token", SECRET);
        post.json(&self.telegram.say(Chat::private(501), 501, word)).send().await.unwrap().status().as_u16()
    }

    async fn ask(&self, server: &Server, id: &str, word: &str) {
        assert_eq!(self.say(server, id, word).await, 200);
        let is_answer = |text: &String| *text == answer_to(word);
        until(word, || self.telegram.replies(Chat::private(501)).iter().any(|reply| is_answer(&reply.text))).await;
    }

    async fn hears(&self, kind: &str, field: &str, id: &str) {
        let is_it = |delivery: &Value| {
            let event: Value = serde_json::from_str(delivery["body"].as_str().unwrap()).unwrap();
            event["type"] == kind && event["data"][field] == id
        };
        until(&format!("{kind} of {id}"), || self.deliveries.lock().iter().any(is_it)).await;
    }
}

#[tokio::test]
async fn deployment_saas() {
    let saas = Saas::new("sqlite://channels.db").await;
    let (server, token) = (saas.serve().await, saas.telegram.token());
    let (_, acme) = admin(&server, Method::PUT, "acme", saas.on_telegram(token)).await;
    assert_eq!(acme["status"], "working", "{acme}");
    assert_eq!(saas.telegram.webhook(), format!("{PUBLIC_URL}/api/agents/assistant/channels/acme/webhook"));
    assert_eq!(acme["webhook"], saas.telegram.webhook());
    assert_eq!(admin(&server, Method::PUT, "typo", saas.on_telegram("1:wrong")).await.1["status"], "failed");
    saas.hears("install.failed", "id", "typo").await;

    let variable = |name| saas.slack.env().into_iter().find(|(own, _)| *own == name).unwrap().1;
    let mut zeta = json!({ "adapter": "slack", "settings": { "signing_secret": variable("SLACK_SIGNING_SECRET") } });
    assert_eq!(admin(&server, Method::PUT, "zeta", zeta.clone()).await.0, 400, "the host's token is not lent");
    zeta["settings"]["bot_token"] = variable("SLACK_BOT_TOKEN").into();
    assert_eq!(admin(&server, Method::PUT, "zeta", zeta.clone()).await.1["status"], "working");
    zeta["settings"]["api_url"] = saas.model.url.clone().into();
    assert_eq!((admin(&server, Method::PUT, "zeta", zeta).await.0, saas.model.other_requests()), (400, 0));

    saas.ask(&server, "acme", "one").await;
    saas.hears("usage.recorded", "channel", "acme").await;
    let send = |channel| saas.folder.channels(&["send", "--channel", channel, "--room", "501", "Shipped"]);
    assert_has(&Process::ends_with(2, &mut send("nobody")).await, "nobody");
    Process::ends_with(0, &mut send("acme")).await;
    until("the post", || saas.telegram.replies(Chat::private(501)).iter().any(|reply| reply.text == "Shipped")).await;
    assert_lacks(&format!("{acme}{}{}", server.log(), server.stdout()), token);
    drop(server);
    for file in ["channels.db", "channels.db-wal"] {
        assert_lacks(&String::from_utf8_lossy(&std::fs::read(saas.folder.path().join(file)).unwrap()), token);
    }

    let mut server = saas.serve().await;
    let mention = Webhook::event("app_mention", &saas.slack.write(CHANNEL, None, ANN, &format!("<@{BOT_USER}> two")));
    let (mention, path) = (mention.request(), "/api/agents/assistant/channels/zeta/webhook");
    let post = request(&server, Method::POST, path).headers(mention.headers).body(mention.body);
    assert_eq!(post.send().await.unwrap().status(), 200);
    until("the answer on Slack", || saas.slack.bot_texts().contains(&answer_to("two"))).await;
    let prompts = saas.model.prompts();
    let seen = |prompt: &Value| (prompt["model"].clone(), prompt.to_string().contains("anvils"));
    assert_eq!(Vec::from_iter(prompts.iter().map(seen)), [(json!("small"), true), (json!("large"), false)]);

    assert_eq!(admin(&server, Method::DELETE, "acme", Value::Null).await.0, 204);
    assert_eq!((saas.say(&server, "acme", "gone").await, saas.say(&server, "typo", "off").await), (404, 503));
    saas.hears("install.removed", "id", "acme").await;
    eventually("the erasure", async || (admin(&server, Method::GET, "acme", Value::Null).await.0 == 404).then_some(()))
        .await;
    server.stop().await;
}

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL in CHANNELS_REDIS_URL and CHANNELS_POSTGRES_URL"]
async fn deployment_saas_on_two_instances() {
    let on = async |variable| {
        let saas = Saas::new(&std::env::var(variable).unwrap()).await;
        let (first, second, id) = (saas.serve().await, saas.serve().await, format!("acme{}", fastrand::u32(..)));
        let install = saas.on_telegram(saas.telegram.token());
        assert_eq!(admin(&first, Method::PUT, &id, install).await.1["status"], "working");
        saas.ask(&second, &id, "one").await;
        saas.ask(&first, &id, "two").await;
        assert_eq!(saas.model.prompts()[1].to_string().matches("You said one").count(), 1);
        saas.hears("usage.recorded", "channel", &id).await;
        assert_eq!(admin(&second, Method::DELETE, &id, Value::Null).await.0, 204);
        eventually("the other follows", async || (saas.say(&first, &id, "gone").await == 404).then_some(())).await;
        eventually("the erasure", async || (admin(&first, Method::GET, &id, Value::Null).await.0 == 404).then_some(()))
            .await;
    };
    tokio::join!(on("CHANNELS_REDIS_URL"), on("CHANNELS_POSTGRES_URL"));
}

#[tokio::test]
#[ignore = "needs standardwebhooks in CHANNELS_PYTHON"]
async fn the_reference_library_verifies_an_event() {
    const VERIFY: &str = "import json, sys, standardwebhooks
delivery = json.loads(sys.argv[2])
print(standardwebhooks.Webhook(sys.argv[1]).verify(delivery['body'], delivery['headers'])['type'])";
    let saas = Saas::new("sqlite://channels.db").await;
    let server = saas.serve().await;
    admin(&server, Method::PUT, "acme", saas.on_telegram(saas.telegram.token())).await;
    saas.hears("install.added", "id", "acme").await;
    let mut python = std::process::Command::new(std::env::var_os("CHANNELS_PYTHON").expect("set CHANNELS_PYTHON"));
    python.args(["-c", VERIFY, EVENTS_SECRET, &saas.deliveries.lock()[0].to_string()]);
    assert_eq!(Process::ends_with(0, &mut python).await, "install.added\n");
}
