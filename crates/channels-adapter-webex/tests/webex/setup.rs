//! Settings, `channels connect` and `channels doctor`.

use channels_adapter_webex::{FACTORY, Webex, WebexConfig};
use channels_core::Env;
use channels_testkit::ScriptedPerson;

use crate::support::*;

fn person(fake: &FakeWebex, token: &str) -> ScriptedPerson {
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url());
    ann.public_url("https://bot.example").answer("WEBEX_BOT_TOKEN", token)
}

#[test]
fn it_does_not_run_without_a_secret() {
    let error = Webex::with_env(WebexConfig::default(), &Env::from_iter([("WEBEX_BOT_TOKEN", "a")])).err().unwrap();
    assert_eq!(error.message, "WEBEX_WEBHOOK_SECRET is not set");
}

#[tokio::test]
async fn a_wrong_token_is_named_and_not_saved() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("WEBEX_BOT_TOKEN") && ann.saved().is_empty(), "{error}");
}

#[tokio::test]
async fn two_webhooks_are_registered_repaired_and_kept_apart_from_other_programs() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, fake::TOKEN);
    ann.connect().await.unwrap();
    assert_eq!(ann.problems().await, []);
    let registered = fake.server.world().webhooks.clone();
    assert_eq!(Vec::from_iter(registered.iter().map(|it| it.string("resource"))), ["messages", "attachmentActions"]);
    assert!(registered.iter().all(|it| it["secret"] == ann.saved()["WEBEX_WEBHOOK_SECRET"]));

    let theirs = json!({ "id": "theirs", "name": "Other", "resource": "messages", "status": "active" });
    let mut double = registered[0].clone();
    double["id"] = json!("double");
    fake.server.world().webhooks.extend([double, theirs.clone()]);
    fake.server.world().webhooks[0]["status"] = json!("inactive");
    let problems = format!("{:?}", ann.problems().await);
    assert!(problems.contains("turned a webhook off") && problems.contains("another webhook"), "{problems}");

    ann.connect().await.unwrap();
    assert_eq!(fake.server.world().webhooks, [registered, vec![theirs]].concat());
}
