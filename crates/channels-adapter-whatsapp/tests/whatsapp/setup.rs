//! `connect`, `doctor` and the webhook's registration.

use channels_adapter_whatsapp::FACTORY;
use channels_core::setup::Registered;
use channels_testkit::ScriptedPerson;

use crate::support::*;

const ANSWERS: [(&str, &str); 4] = [
    ("WHATSAPP_PHONE_NUMBER_ID", NUMBER_ID),
    ("WHATSAPP_BUSINESS_ACCOUNT_ID", ACCOUNT),
    ("WHATSAPP_ACCESS_TOKEN", TOKEN),
    ("WHATSAPP_APP_SECRET", APP_SECRET),
];

/// Someone who gives this answer to one question, and the right one to the others.
fn person(fake: &FakeWhatsApp, (variable, answer): (&str, &str)) -> ScriptedPerson {
    let person = ScriptedPerson::new(FACTORY).setting("api_url", fake.settings()["api_url"].clone());
    ANSWERS
        .iter()
        .fold(person, |person, (name, right)| person.answer(name, if *name == variable { answer } else { right }))
}

#[tokio::test]
async fn each_wrong_answer_is_named_and_nothing_is_saved() {
    let fake = fake::platform().await.unwrap();
    for wrong in [
        ("WHATSAPP_ACCESS_TOKEN", "wrong"),
        ("WHATSAPP_APP_SECRET", "wrong"),
        ("WHATSAPP_PHONE_NUMBER_ID", NUMBER),
        ("WHATSAPP_PHONE_NUMBER_ID", "+1 555 000 1111"),
    ] {
        let ann = person(&fake, wrong);
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains(wrong.0) && ann.saved().is_empty(), "{error}");
    }
}

#[tokio::test]
async fn doctor_finds_a_temporary_token_a_missing_permission_and_a_missing_template() {
    let fake = fake::platform().await.unwrap();
    fake.server.world().is_subscribed = true;
    let ann = person(&fake, ("", ""));
    assert_eq!(ann.connect().await.unwrap().problems, []);
    assert_eq!(ann.saved()["WHATSAPP_VERIFY_TOKEN"].len(), 64);
    {
        let mut world = fake.server.world();
        (world.graph.expires_at, world.is_subscribed) = (1, false);
        world.graph.scopes.remove(0);
    }
    let ann = ann.setting("template", json!({ "name": TEMPLATE, "language": "de" }));
    let found = format!("{:?}", ann.problems().await);
    for what in ["expires", "`whatsapp_business_messaging`", "not subscribed", "no template", "no webhook"] {
        assert!(found.contains(what), "{what}: {found}");
    }
}

#[tokio::test]
async fn registering_moves_only_this_numbers_webhook() {
    let bench = Bench::new().await;
    let registrar = bench.adapter.registrar().unwrap();
    for url in ["https://first.example/webhook", "https://second.example/webhook"] {
        registrar.register(url).await.unwrap();
        assert_eq!(registrar.registered().await.unwrap(), Registered::At(url.into()));
    }
    let of_the_app = bench.fake.server.world().graph.subscription.clone().unwrap();
    assert_eq!(of_the_app["callback_url"], "https://first.example/webhook");
    assert_eq!(bench.fake.server.calls("POST */subscribed_apps").len(), 1);
}
