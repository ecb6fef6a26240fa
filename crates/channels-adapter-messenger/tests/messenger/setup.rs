//! `connect`, `doctor` and the webhook's registration.

use channels_adapter_messenger::FACTORY;
use channels_core::setup::Registered;
use channels_testkit::ScriptedPerson;

use crate::support::*;

fn ann(fake: &FakeMessenger, token: &str, secret: &str) -> ScriptedPerson {
    let person = ScriptedPerson::new(FACTORY).setting("api_url", fake.settings()["api_url"].clone());
    person.answer("FACEBOOK_PAGE_ACCESS_TOKEN", token).answer("FACEBOOK_APP_SECRET", secret)
}

#[tokio::test]
async fn wrong_credentials_are_named_and_a_lost_permission_is_found() {
    let fake = fake::platform().await.unwrap();
    for (token, secret, words) in [("x9", APP_SECRET, "FACEBOOK_PAGE_ACCESS_TOKEN"), (TOKEN, "x9", "the app secret")] {
        let ann = ann(&fake, token, secret);
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains(words) && ann.saved().is_empty(), "{error}");
    }
    let ann = ann(&fake, TOKEN, APP_SECRET);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    fake.server.world().graph.scopes.remove(0);
    assert!(ann.problems().await.iter().any(|problem| problem.what.contains("`pages_messaging`")));
}

#[tokio::test]
async fn registering_subscribes_the_app_and_the_page_and_keeps_their_other_fields() {
    let (bench, url) = (Bench::new().await, "https://a.example/webhook");
    let registrar = bench.adapter.registrar().unwrap();
    bench.fake.server.world().subscribed = vec!["feed".into()];
    registrar.register(url).await.unwrap();
    assert_eq!(registrar.registered().await.unwrap(), Registered::At(url.into()));
    let fields = std::mem::take(&mut bench.fake.server.world().subscribed);
    assert_eq!(fields, ["feed", "messages", "messaging_postbacks", "message_reactions"]);
    assert_eq!(registrar.registered().await.unwrap(), Registered::Nowhere);
}
