//! `connect`, `doctor` and the webhook's registration.

use channels_core::setup::Registered;
use channels_testkit::ScriptedPerson;

use crate::support::*;

/// Someone who gives this answer to one question, and the right one to the others.
fn person(fake: &FakeTwilio, (variable, answer): (&str, &str)) -> ScriptedPerson {
    let answers = [
        ("TWILIO_ACCOUNT_SID", ACCOUNT),
        ("TWILIO_AUTH_TOKEN", TOKEN),
        ("TWILIO_PHONE_NUMBER", "+1 (555) 000-1111"),
        ("TWILIO_MESSAGING_SERVICE_SID", ""),
    ];
    let person = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url());
    answers
        .iter()
        .fold(person, |person, (name, right)| person.answer(name, if *name == variable { answer } else { right }))
}

#[tokio::test]
async fn each_wrong_answer_is_named_and_nothing_is_saved() {
    let fake = fake::platform().await.unwrap();
    for wrong in [
        ("TWILIO_ACCOUNT_SID", "SK00000000000000000000000000000001"),
        ("TWILIO_AUTH_TOKEN", "wrong"),
        ("TWILIO_PHONE_NUMBER", "555 000 1111"),
        ("TWILIO_PHONE_NUMBER", ""),
        ("TWILIO_MESSAGING_SERVICE_SID", "My service"),
    ] {
        let ann = person(&fake, wrong);
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains(wrong.0) && ann.saved().is_empty(), "{error}");
    }
}

#[tokio::test]
async fn a_trial_and_a_number_of_another_account_are_found() {
    let fake = fake::platform().await.unwrap();
    assert_eq!(person(&fake, ("", "")).connect().await.unwrap().problems, []);
    fake.server.world().is_trial = true;
    let found =
        format!("{:?}", person(&fake, ("TWILIO_PHONE_NUMBER", "+15550009999")).connect().await.unwrap().problems);
    assert!(found.contains("trial") && found.contains("no such number"), "{found}");
}

#[tokio::test]
async fn the_webhook_is_set_with_retries_on_whichever_gets_the_texts() {
    let ours = format!("{WEBHOOK}#rc=5&rp=ct,rt,5xx");
    for (number, service_url, on_number) in
        [(Some(NUMBER), None, true), (Some(NUMBER), Some("https://old.example"), false), (None, None, false)]
    {
        let bench = Bench::with(json!({ "phone_number": number, "messaging_service_sid": SERVICE })).await;
        bench.fake.server.world().service_url = service_url.map(str::to_owned);
        bench.register().await;
        bench.send(text("Hi")).await.unwrap();
        assert_eq!(bench.adapter.registrar().unwrap().registered().await.unwrap(), Registered::At(WEBHOOK.into()));
        let world = bench.fake.server.world();
        assert_eq!((world.sms_url == ours, world.service_url.as_ref() == Some(&ours)), (on_number, !on_number));
    }
    let bench = Bench::with(json!({ "register_webhook": false })).await;
    bench.register().await;
    assert_eq!(bench.fake.server.calls("POST *").len(), 0);
}
