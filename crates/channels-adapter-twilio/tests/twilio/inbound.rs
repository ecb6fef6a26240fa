//! Webhooks.

use crate::support::*;

#[tokio::test]
async fn a_signature_holds_with_or_without_the_port_and_for_no_other_url() {
    let bench = Bench::new().await;
    let said = bench.fake.say(0, "a+b & c=ü");
    let receive = async |url: &str| bench.adapter.receive(signed(url, &said, TOKEN)).await;
    let received = receive(&WEBHOOK.replace(".example", ".example:443")).await.unwrap();
    assert_eq!(message(&received.events[0]).text, "a+b & c=ü");
    assert!(matches!(received.response.into_body(), Body::Full(body) if body == "<Response/>"));
    let refusal = receive(&WEBHOOK.replace("https", "http")).await.err().unwrap();
    assert!(refusal.status == 401 && refusal.reason.contains("public_url"), "{refusal}");
}

#[tokio::test]
async fn words_that_twilio_answers_never_reach_the_model() {
    let bench = Bench::new().await;
    for (body, kind, expected) in [
        (" Stop\r\n", None, "stop"),
        ("unsubscribe", None, "stop"),
        ("arrêt", Some("STOP"), "stop"),
        ("START", None, "nothing"),
        ("aide", Some("HELP"), "nothing"),
        ("Yes", Some("START"), "message"),
        ("stop by at six", None, "message"),
    ] {
        let mut fields = bench.fake.text(0, body, None);
        fields["OptOutType"] = json!(kind);
        let heard = match bench.hear(&form("", &fields)).await.map(|event| event.kind) {
            Some(EventKind::Stop) => "stop",
            Some(_) => "message",
            None => "nothing",
        };
        assert_eq!(heard, expected, "{body:?}");
    }
}

#[tokio::test]
async fn a_text_from_the_number_to_itself_is_its_own_and_an_empty_one_is_described() {
    let bench = Bench::new().await;
    let mut fields = bench.fake.text(0, "", None);
    fields["From"] = NUMBER.into();
    let event = bench.hear(&form("", &fields)).await.unwrap();
    assert!(event.author.is_self && message(&event).text.contains("cannot read"));
}
