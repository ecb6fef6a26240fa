//! `connect`, `doctor` and the server's own registration, on a platform with a token and a webhook.

use std::sync::Arc;
use std::time::Duration;

use channels_agent::{Agent, Connection, Server};
use channels_core::adapter::{
    Abilities, AdapterCx, Failure, PlatformResult, Post, Profile, Received, Refusal, Request, Started,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::setup::{Level, Registered, Registrar, Step};
use channels_core::{Adapter, AdapterFactory, MessageId, ThreadRef, async_trait, schemars};
use channels_testkit::{MemoryState, ScriptedModel, ScriptedPerson};
use parking_lot::Mutex;

const WEBHOOK: &str = "https://bot.example/api/agents/test/channels/test/webhook";

#[derive(Default)]
struct Platform {
    webhook: String,
    failures: Vec<Failure>,
}

thread_local! {
    /// A factory is a plain function, so this is how it finds its test's platform.
    static PLATFORM: Arc<Mutex<Platform>> = Arc::default();
}

fn platform() -> Arc<Mutex<Platform>> {
    PLATFORM.with(Arc::clone)
}

struct Acme {
    token: String,
    /// `at_once`, `after_a_call`, or anything else for by hand.
    registers: String,
    platform: Arc<Mutex<Platform>>,
    profile: Profile,
}

const FACTORY: AdapterFactory = AdapterFactory {
    kind: "acme",
    schema: || schemars::json_schema!({}),
    build: |_, env| {
        env.require(None, "TOKEN")?;
        let [token, registers] = ["TOKEN", "REGISTERS"].map(|name| env.get(name).unwrap_or_default().to_owned());
        Ok(Acme { token, registers, platform: platform(), profile: Profile::new("acme", "Acme") }.into())
    },
    connect: &[
        Step::Tell("Make a {bot}."),
        Step::AskSecret("TOKEN", "The token"),
        Step::AskOptional("NICKNAME", "A nickname"),
        Step::Generate("SECRET"),
        Step::PasteWebhook("On its page, set the URL"),
        Step::ByHand("Set the secret to {SECRET}."),
    ],
};

#[async_trait]
impl Adapter for Acme {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _: &ThreadRef) -> Abilities<'_> {
        Abilities::new(&CommonMark::FULL, Limit::chars(100))
    }

    async fn start(&self, _: AdapterCx) -> PlatformResult<Started> {
        match &*self.token {
            "right" => Ok(Started { summary: "@acme".into(), ..Started::default() }),
            "unreachable" => Err(Failure::Transient.because("no route")),
            _ => Err(Failure::Credentials.because("the token is wrong")),
        }
    }

    async fn receive(&self, _: Request) -> Result<Received, Refusal> {
        Err(Refusal::not_found())
    }

    async fn send(&self, _: &ThreadRef, _: Post<'_>) -> PlatformResult<Option<MessageId>> {
        Ok(None)
    }

    fn registrar(&self) -> Option<&dyn Registrar> {
        matches!(&*self.registers, "at_once" | "after_a_call").then_some(self)
    }
}

#[async_trait]
impl Registrar for Acme {
    async fn register(&self, url: &str) -> PlatformResult<()> {
        let mut platform = self.platform.lock();
        platform.failures.pop().map_or(Ok(()), |failure| Err(failure.because("not that URL")))?;
        platform.webhook = url.to_owned();
        Ok(())
    }

    async fn registered(&self) -> PlatformResult<Registered> {
        Ok(self.platform.lock().webhook.as_str().into())
    }

    fn calls_back(&self) -> bool {
        self.registers == "after_a_call"
    }
}

fn ann(registers: &str) -> ScriptedPerson {
    ScriptedPerson::new(FACTORY).variable("REGISTERS", registers).public_url("https://bot.example")
}

#[tokio::test]
async fn answers_are_saved_and_what_is_left_is_spelt_out() {
    let ann = ann("by_hand").answer("TOKEN", "right");
    let connected = ann.connect().await.unwrap();
    let saved = ann.saved();
    assert_eq!(saved.keys().collect::<Vec<_>>(), ["SECRET", "TOKEN"]);
    assert_eq!(ann.heard(), "Make a {bot}.\nThe token\nA nickname");
    let left = [format!("On its page, set the URL to {WEBHOOK}"), format!("Set the secret to {}.", saved["SECRET"])];
    assert_eq!(connected.left, left);

    assert!(ann.connect().await.unwrap().kept_credentials);
    assert!(!ann.connect_again().await.unwrap().kept_credentials);
    assert_eq!(ann.saved(), saved);
}

#[tokio::test]
async fn a_wrong_token_writes_nothing_and_a_revoked_one_is_replaced() {
    let ann = ann("at_once").variable("TOKEN", "revoked").answer("TOKEN", "wrong");
    assert_eq!(ann.problems().await[0].fix, "Run `channels connect acme`.");
    assert_eq!(ann.connect().await.unwrap_err().to_string(), "the token is wrong");
    assert!(ann.saved().is_empty() && platform().lock().webhook.is_empty());
    let ann = ann.answer("TOKEN", "right");
    ann.connect().await.unwrap();
    assert_eq!(ann.saved()["TOKEN"], "right");
}

#[tokio::test]
async fn a_platform_that_is_down_is_no_reason_to_start_over() {
    let ann = ann("at_once").variable("TOKEN", "unreachable");
    assert_eq!(ann.connect().await.unwrap_err().to_string(), "no route");
    assert_eq!(ann.heard(), "");
}

#[tokio::test]
async fn doctor_finds_a_webhook_that_is_elsewhere_and_connect_moves_it() {
    platform().lock().webhook = "https://other.example/s3cret".into();
    let ann = ann("at_once").variable("TOKEN", "right");
    let problem = ann.problems().await.remove(0);
    assert_eq!(problem.level, Level::Broken);
    assert_eq!(problem.what, format!("the webhook is at other.example, and should be {WEBHOOK}"));
    ann.connect().await.unwrap();
    assert_eq!(platform().lock().webhook, WEBHOOK);
    assert_eq!(ann.problems().await, []);
}

fn server(registers: &str) -> Server {
    let channel = ann(registers).variable("TOKEN", "right").channel().unwrap();
    let agent = Agent::builder("test").responder(ScriptedModel::echo()).adapter(channel).build().unwrap();
    Server::new().agent(agent).state(MemoryState::new()).public_url("https://bot.example/")
}

#[tokio::test(start_paused = true)]
async fn a_refused_url_stops_start_up() {
    platform().lock().failures.push(Failure::Rejected);
    let error = server("at_once").start().await.err().unwrap();
    assert_eq!(error.to_string(), "test/acme: cannot register the webhook: not that URL");
}

#[tokio::test(start_paused = true)]
async fn a_platform_that_calls_back_is_tried_until_it_reaches_the_server() {
    ann("after_a_call").variable("TOKEN", "right").connect().await.unwrap();
    platform().lock().failures = vec![Failure::Rejected, Failure::Transient];
    let runtime = server("after_a_call").start().await.unwrap();
    assert_eq!(platform().lock().webhook, "");
    tokio::time::sleep(Duration::from_secs(5)).await;
    assert_eq!(platform().lock().webhook, "https://bot.example/api/agents/test/channels/acme/webhook");
    assert_eq!(runtime.channels()[0].connection, Connection::Up);
}
