//! Webhooks.

use channels_core::settings::Allow;

use crate::support::*;

#[tokio::test]
async fn the_handshake_repeats_the_challenge_only_for_the_verify_token() {
    let bench = Bench::new().await;
    let ask = async |token: &str| {
        let query = format!("hub.mode=subscribe&hub.verify_token={token}&hub.challenge=1158");
        bench.adapter.receive(Request { path: "webhook".into(), query, ..Request::default() }).await
    };
    assert!(matches!(ask(VERIFY_TOKEN).await.unwrap().response.into_body(), Body::Full(body) if body == "1158"));
    assert_eq!(ask("wrong").await.err().unwrap().status, 403);
    let forged = bench.adapter.receive(signed("{}", "another secret")).await;
    assert_eq!(forged.err().unwrap().status, 401);
}

#[tokio::test]
async fn a_batch_gives_each_message_its_sender_and_leaves_out_other_numbers() {
    let bench = Bench::new().await;
    let said = |id, from| json!({ "id": id, "from": from, "type": "text", "text": { "body": id } });
    let contact = |id, name| json!({ "wa_id": id, "profile": { "name": name } });
    let value = json!({
        "contacts": [contact("15552", "Bo"), contact("15551", "Ann")],
        "messages": [said("a", "15551"), { "id": 7 }, said("b", "15552")],
    });
    let mut batch = change(value).value();
    let mut other = batch["entry"][0].clone();
    other["changes"][0]["value"]["metadata"]["phone_number_id"] = "5".into();
    batch["entry"].as_array_mut().unwrap().insert(0, other);
    let events = bench.events(&batch.into()).await;
    let told: Vec<_> = events.iter().map(|event| (&*event.key, &*event.author.id, &*event.author.name)).collect();
    assert_eq!(told, [("a", "+15551", "Ann"), ("b", "+15552", "Bo")]);
    for entry in ["+15551", "15551"] {
        let admitted = events.iter().map(|event| Allow::from([entry]).permits(&event.author, &event.thread));
        assert_eq!(Vec::from_iter(admitted), [true, false]);
    }
}

#[tokio::test]
async fn what_is_no_text_reaches_the_model_in_words() {
    let bench = Bench::new().await;
    let item = json!({ "product_retailer_id": "tea", "quantity": 2, "item_price": 3.5, "currency": "EUR" });
    for (kind, content, words) in [
        ("location", json!({ "latitude": 48.1, "longitude": 11.5, "name": "Home" }), "[Location: Home, 48.1, 11.5]"),
        (
            "contacts",
            json!([{ "name": { "formatted_name": "Bo" }, "phones": [{ "phone": "+1" }] }]),
            "[Contact: Bo, +1]",
        ),
        ("order", json!({ "product_items": [item], "text": "Soon" }), "[Order: tea, 2 × 3.5 EUR]\nSoon"),
        ("button", json!({ "payload": "x", "text": "Show me" }), "Show me"),
        ("interactive", json!({ "type": "list_reply", "list_reply": { "id": "x", "title": "Fast" } }), "Fast"),
        ("interactive", json!({ "type": "nfm_reply", "nfm_reply": { "response_json": "{}" } }), "[Form: {}]"),
        ("sticker", json!({ "id": "1", "mime_type": "image/webp" }), "[Sticker]"),
        ("unsupported", json!({ "type": "poll" }), "[A kind of message that this bot cannot read: poll]"),
        ("hologram", json!(7), "[A kind of message that this bot cannot read: hologram]"),
    ] {
        assert_eq!(message(&bench.hear(kind, content, json!({})).await).text, words);
    }
    let note = json!({ "id": "5", "mime_type": "audio/ogg; codecs=opus", "voice": true });
    let event = bench.hear("audio", note, json!({ "context": { "forwarded": true } })).await;
    let (text, file) = (&message(&event).text, &message(&event).attachments[0]);
    assert_eq!((&**text, &*file.name, &*file.mime_type), ("[Forwarded]", "voice note", "audio/ogg"));
}

#[tokio::test]
async fn a_person_who_hides_their_number_is_answered_by_their_user_id() {
    let bench = Bench::new().await;
    let event = bench.hear("text", json!({ "body": "Hi" }), json!({ "from": null })).await;
    assert_eq!((&*event.author.id, &*event.author.name), ("US.077", "Ann"));
    let request = bench.send(&event.thread, text("Hello")).await.unwrap();
    assert_eq!((&request["recipient"], &request["to"]), (&json!("US.077"), &Value::Null));
}

#[tokio::test]
async fn a_group_is_never_taken_for_the_senders_own_chat_whatever_its_id_looks_like() {
    let bench = Bench::new().await;
    let in_group = async |body: &str, context| {
        bench.hear("text", json!({ "body": body }), json!({ "group_id": phone(0), "context": context })).await
    };
    let chatter = in_group(&format!("write to jo@{NUMBER}"), Value::Null).await;
    assert_eq!((chatter.thread.kind, message(&chatter).is_mention), (ThreadKind::Room, false));
    assert_ne!(chatter.thread.id, bench.chat().await.id);
    assert!(message(&in_group(&format!("@{NUMBER}, hi"), Value::Null).await).is_mention);
    assert!(message(&in_group("and?", json!({ "from": NUMBER, "id": "x" })).await).is_mention);
    assert!(message(&in_group("and?", json!({ "from": "15559", "id": "x" })).await).addresses_others);
    let request = bench.send(&chatter.thread, text("Hello")).await.unwrap();
    assert_eq!((&request["recipient_type"], &request["to"]), (&json!("group"), &json!(phone(0))));
}

#[tokio::test]
async fn a_message_from_the_businesss_own_number_is_its_own() {
    let bench = Bench::new().await;
    assert!(bench.hear("text", json!({ "body": "Hi" }), json!({ "from": NUMBER })).await.author.is_self);
}

#[tokio::test]
async fn a_reaction_without_an_emoji_is_removed() {
    let bench = Bench::new().await;
    for (content, added) in [(json!({ "message_id": "m", "emoji": "👍" }), true), (json!({ "message_id": "m" }), false)]
    {
        let event = bench.hear("reaction", content, json!({})).await;
        assert!(matches!(event.kind, EventKind::Reaction(reaction) if reaction.added == added));
    }
}
