//! Webhooks.

use crate::support::*;

#[tokio::test]
async fn what_is_no_text_reaches_the_model_as_a_file_or_in_words() {
    let bench = Bench::new().await;
    let cdn = |name| json!({ "url": format!("https://cdn.fbsbx.com/v/{name}?oh=a/b.gif") });
    for (kind, payload, words, file) in [
        ("audio", cdn("clip.mp4"), "", Some("audio/mp4")),
        ("image", cdn("1_n.PNG"), "", Some("image/png")),
        ("file", cdn("a.pdf"), "", Some("application/pdf")),
        ("image", json!({ "sticker_id": 369, "url": "https://a.fbcdn.net/s.png" }), "[Sticker]", Some("image/png")),
        ("reel", json!({ "title": "Cats", "url": "https://a.example" }), "[Link: Cats, https://a.example]", None),
        ("hologram", Value::Null, "[A kind of message that this bot cannot read: hologram]", None),
    ] {
        let event = bench.hear(json!({ "attachments": [{ "type": kind, "payload": payload }] })).await;
        let message = message(&event);
        assert_eq!((&*message.text, message.attachments.first().map(|file| &*file.mime_type)), (words, file));
    }
}

#[tokio::test]
async fn a_name_is_looked_up_once_and_a_refusal_loses_no_message() {
    for (refusal, name) in [(None, "Ann Lee"), (Some(refuse(100, Some(33), "No permission")), "")] {
        let bench = Bench::new().await;
        let path = format!("GET */{}", person(0));
        refusal.into_iter().for_each(|refusal| bench.fake.server.inject(&path, refusal));
        for _ in 0..2 {
            let mut event = bench.hear(json!({ "text": "Hi" })).await;
            bench.adapter.enrich(&mut event).await.unwrap();
            assert_eq!(event.author.name, name);
        }
        assert_eq!(bench.fake.server.calls(&path).len(), 1);
    }
}

#[tokio::test]
async fn the_pages_own_message_is_known_without_its_flag_and_another_pages_is_left() {
    let bench = Bench::new().await;
    let echo = carrying(PAGE, &person(0), "message", json!({ "mid": "new", "text": "Hi" }));
    assert!(bench.events(&echo).await[0].author.is_self);
    assert_eq!(bench.events(&bench.fake.say(0, "Hi").body.replace(PAGE, "5").into()).await, []);
}

#[tokio::test]
#[ignore = "needs CHANNELS_SHARED"]
async fn recorded_payloads_decode() {
    let bench = Bench::new().await;
    let path = std::env::var("CHANNELS_SHARED").unwrap() + "/reference/recorded/dm/messenger.json";
    let recorded: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let mut keys = std::collections::HashSet::new();
    for (name, expected) in [
        ("firstMessage", "What is Vercel?"),
        ("secondMessage", "Tell me more"),
        ("deliveryConfirmation", ""),
        ("readConfirmation", ""),
        ("reactionAdded", "❤ true"),
        ("reactionRemoved", "❤ false"),
        ("postbackClick", "Say Hello"),
        ("legacyPostback", "Get Started"),
        ("imageAttachment", "image/jpeg"),
        ("echoMessage", "own"),
    ] {
        let told = bench.events(&recorded[name].clone().into()).await.pop().map(|event| {
            assert!(keys.insert(event.key.clone()) && &*event.thread.id.room == "200000000000001", "{name}");
            match &event.kind {
                _ if event.author.is_self => "own".to_owned(),
                EventKind::Reaction(reaction) => format!("{} {}", reaction.emoji, reaction.added),
                _ => message(&event).attachments.first().map_or(&message(&event).text, |file| &file.mime_type).clone(),
            }
        });
        assert_eq!(told.unwrap_or_default(), expected, "{name}");
    }
}
