use channels_adapter_resend::{Resend, ResendConfig};
use channels_agent::{Agent, Server};
use channels_core::setup::Registered;
use channels_core::{ChannelExt, Env};
use channels_testkit::{MemoryState, ScriptedModel, ScriptedPerson};

use crate::support::*;

fn person(fake: &FakeResend, key: &str) -> ScriptedPerson {
    let person = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url()).public_url("https://bot.example");
    person.answer("RESEND_API_KEY", key).answer("RESEND_FROM_ADDRESS", "Acme <Help@acme.example>")
}

#[test]
fn a_missing_or_wrong_variable_is_named() {
    for (address, secret, named) in
        [("", "", "FROM_ADDRESS"), ("help", "", "FROM_ADDRESS"), (AGENT, "x!", "WEBHOOK_SECRET")]
    {
        let env = [("RESEND_API_KEY", API_KEY), ("RESEND_FROM_ADDRESS", address), ("RESEND_WEBHOOK_SECRET", secret)];
        let error = Resend::with_env(ResendConfig::default(), &Env::from_iter(env)).err().unwrap();
        assert!(error.message.contains(&format!("RESEND_{named}")), "{error}");
    }
}

#[tokio::test]
async fn an_allowed_address_that_could_never_match_stops_the_start() {
    let fake = platform().await.unwrap();
    let agent = Agent::builder("support").responder(ScriptedModel::new());
    let agent = agent.adapter(fake.adapter().unwrap().allow(["Ann@home.example"])).build().unwrap();
    let error = Server::new().agent(agent).state(MemoryState::new()).start().await.err().unwrap();
    assert!(error.to_string().contains("Ann@home.example in lower case"), "{error}");
}

#[tokio::test]
async fn a_key_that_is_wrong_or_cannot_read_is_named_and_not_saved() {
    let fake = platform().await.unwrap();
    for (key, why) in [("re_wrong", "invalid"), (SENDING_KEY, "full access")] {
        let ann = person(&fake, key);
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains("RESEND_API_KEY") && error.contains(why) && ann.saved().is_empty(), "{error}");
    }
}

#[tokio::test]
async fn connect_makes_the_webhook_and_doctor_finds_what_breaks_later() {
    let fake = platform().await.unwrap();
    let ann = person(&fake, API_KEY);
    let connected = ann.connect().await.unwrap();
    assert!(connected.problems.is_empty() && connected.left.is_empty(), "{connected:?}");
    assert_eq!((ann.problems().await, fake.server.world().webhooks.len()), (vec![], 1));

    fake.server.world().domain["capabilities"]["receiving"] = "disabled".into();
    assert!(ann.problems().await[0].fix.contains("receiving"));
    fake.server.world().webhooks[0]["status"] = "disabled".into();
    assert_eq!(ann.problems().await.len(), 2);
}

#[tokio::test]
async fn only_its_own_webhook_is_moved_and_any_instance_learns_the_secret() {
    let bot = Bot::with(json!({ "webhook_secret": null })).await;
    let other = json!({ "id": "w", "endpoint": "https://shop.example/webhook", "events": [], "status": "enabled" });
    bot.fake.server.world().webhooks.push(other.clone());
    let (registrar, arrived) = (bot.resend.registrar().unwrap(), bot.arrive(ANN, json!({})));
    assert_eq!(bot.deliver(&arrived).await.unwrap_err().status, 503);
    for url in ["https://one.example/webhook", "https://two.example/webhook", "https://two.example/webhook"] {
        registrar.register(url).await.unwrap();
        assert_eq!(registrar.registered().await.unwrap(), Registered::At(url.into()));
    }
    let webhooks = bot.fake.server.world().webhooks.clone();
    assert_eq!((webhooks.len(), &webhooks[0], bot.fake.server.calls("PATCH *").len()), (2, &other, 1));
    assert!(bot.deliver(&arrived).await.unwrap().is_some());

    let mut settings = bot.fake.settings();
    settings["webhook_secret"].take();
    let second = (FACTORY.build)(settings, &Env::default()).unwrap().adapter;
    second.start(bot.host.cx()).await.unwrap();
    bot.fake.server.take_calls();
    let receive = async |secret| second.receive(signed(&arrived.to_string(), secret, 0)).await;
    assert_eq!(receive("whsec_b3RoZXI=").await.err().unwrap().status, 401);
    assert_eq!(receive(SECRET).await.unwrap().events.len(), 1);
    assert_eq!(bot.fake.server.calls("GET /webhooks/*").len(), 1);
}
