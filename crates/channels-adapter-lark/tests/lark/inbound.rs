use channels_core::{EventKind, ThreadKind};
use channels_testkit::adapter_suite::webhook;

use crate::support::*;

#[tokio::test]
async fn only_an_encrypted_challenge_is_answered_without_a_signature() {
    let bot = Bot::new().await;
    let challenge = json!({ "type": "url_verification", "challenge": "a\"b", "token": "t" }).to_string();
    for request in [webhook(&[], encrypt(&challenge, ENCRYPT_KEY)), signed(&challenge, ENCRYPT_KEY)] {
        let Body::Full(body) = bot.lark.receive(request).await.unwrap().response.into_body() else { panic!() };
        assert_eq!(body, r#"{"challenge":"a\"b"}"#);
    }
    let bad =
        [challenge.clone(), encrypt(&challenge, "other"), encrypt("{", ENCRYPT_KEY), r#"{"encrypt":"AA=="}"#.into()];
    for body in bad {
        let refusal = bot.lark.receive(webhook(&[], body)).await.err().unwrap();
        assert_eq!(
            (refusal.status.as_u16(), &*refusal.reason),
            (401, "the request is not signed with the app's Encrypt Key")
        );
    }
}

#[tokio::test]
async fn a_group_has_a_conversation_under_each_first_message_and_a_person_has_one() {
    let bot = Bot::new().await;
    let first = bot.say(GROUP, None, "@_user_1 hi").await;
    let next = bot.say(GROUP, Some(&first.key), "more").await;
    assert_eq!((first.thread.kind, &first.thread.id), (ThreadKind::Thread, &next.thread.id));
    let flags = |event| (message(event).starts_thread, message(event).is_mention);
    assert_eq!(
        (flags(&first), flags(&next), &*message(&first).text),
        ((true, true), (false, false), "@Acme_Helper hi")
    );

    let opened = bot.lark.direct_messages().unwrap().open(&Default::default(), &ANN.into()).await.unwrap();
    let private = bot.say(DM, None, "hi").await.thread;
    assert!(private.is_direct() && private.id == opened.id);
    assert_eq!(bot.posted(&bot.send(&opened, markdown("Hello")).await.unwrap()).chat, DM);
}

#[tokio::test]
async fn mentions_become_names_in_one_pass() {
    let bot = Bot::new().await;
    let mut event = bot.write(GROUP, None, "text", json!({ "text": "@_user_10 and @_user_1, @_user_3 @_all" }));
    let mention = |key, name| json!({ "key": key, "id": { "open_id": "ou_x" }, "name": name });
    event["event"]["message"]["mentions"] = json!([mention("@_user_10", "_user_1"), mention("@_user_1", "Bo")]);
    let event = bot.deliver(&event).await.unwrap();
    let said = message(&event);
    assert_eq!((&*said.text, said.is_mention, said.addresses_others), ("@_user_1 and @Bo, @_user_3 @all", false, true));
}

fn samples() -> Vec<(&'static str, Value, &'static str, Vec<&'static str>)> {
    let post = json!({ "title": "Plan", "content": [
        [{ "tag": "at", "user_id": "@_user_1" }, { "tag": "text", "text": " see " },
         { "tag": "text", "text": "this", "style": ["bold"] }, { "tag": "a", "text": "doc", "href": "https://a.example" }],
        [{ "tag": "code_block", "language": "RUST", "text": "let a;\n" }], [{ "tag": "img", "image_key": "image1" }],
    ] });
    let post_text = "**Plan**\n@Acme_Helper see **this**[doc](https://a.example)\n```rust\nlet a;\n```";
    vec![
        ("post", post, post_text, vec!["image/jpeg"]),
        ("post", json!({ "en_us": { "content": [[{ "tag": "md", "text": "# Hi" }]] } }), "# Hi", vec![]),
        ("file", json!({ "file_key": "f", "file_name": "Q3.PDF" }), "", vec!["application/pdf"]),
        ("audio", json!({ "file_key": "f", "duration": 2000 }), "", vec!["audio/ogg"]),
        ("media", json!({ "file_key": "f", "image_key": "i" }), "", vec!["video/mp4"]),
        (
            "location",
            json!({ "name": "Bund", "latitude": "31.2", "longitude": "121.5" }),
            "[Location: Bund, 31.2, 121.5]",
            vec![],
        ),
        ("vote", json!({ "topic": "Lunch", "options": ["Rice", "Soup"] }), "[Poll: Lunch, Rice, Soup]", vec![]),
        (
            "interactive",
            json!({ "title": "Alert", "elements": [[{ "tag": "text", "text": "Disk" }]] }),
            "Alert\nDisk",
            vec![],
        ),
        ("sticker", json!({ "file_key": "f" }), "[Sticker]", vec![]),
        ("hologram", json!(7), "[A kind of message that this bot cannot read: hologram]", vec![]),
    ]
}

#[tokio::test]
async fn each_kind_of_message_is_read_or_described() {
    let bot = Bot::new().await;
    for (kind, content, text, files) in samples() {
        let event = bot.deliver(&bot.write(DM, None, kind, content)).await.unwrap();
        let types: Vec<_> = message(&event).attachments.iter().map(|file| &*file.mime_type).collect();
        assert_eq!((&*message(&event).text, types), (text, files));
    }
}

fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        _ if random.u8(..6) == 0 => {
            *value = random.choice([json!(null), json!(1), json!([[]]), json!("@_user_é")]).unwrap()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, random)),
        Value::Object(fields) => fields.values_mut().for_each(|item| damage(item, random)),
        _ => {}
    }
}

#[tokio::test]
async fn content_of_any_shape_loses_no_message() {
    let (bot, mut random) = (Bot::new().await, fastrand::Rng::with_seed(7));
    for (kind, mut content, ..) in (0..30).flat_map(|_| samples()) {
        damage(&mut content, &mut random);
        let event = bot.deliver(&bot.write(DM, None, kind, content.clone())).await.unwrap();
        assert!(!message(&event).text.is_empty() || !message(&event).attachments.is_empty(), "{content}");
    }
}

#[tokio::test]
async fn a_reply_to_a_file_brings_it_along_and_a_bundle_is_opened() {
    let bot = Bot::new().await;
    bot.fake.server.world().files.insert("file1".into(), "figures".into());
    let file = bot.write(GROUP, None, "file", json!({ "file_key": "file1", "file_name": "q3.txt" }));
    let file = file["event"]["message"]["message_id"].as_str().unwrap();
    let mut asked = bot.write(GROUP, None, "text", json!({ "text": "@_user_1 sum it up" }));
    (asked["event"]["message"]["root_id"], asked["event"]["message"]["parent_id"]) = (json!(file), json!(file));
    let mut event = bot.deliver(&asked).await.unwrap();
    bot.lark.enrich(&mut event).await.unwrap();
    assert_eq!((&*event.author.name, message(&event).quote.as_deref()), ("Ann", Some("Ann: [q3.txt]")));
    let bytes = bot.lark.downloads().unwrap().download(&event.thread, &message(&event).attachments[0], 99).await;
    assert_eq!(bytes.unwrap(), "figures");

    let inside = bot.say(GROUP, None, "ship it").await.key;
    let mut bundle = bot.deliver(&bot.write(DM, None, "merge_forward", json!("Merged"))).await.unwrap();
    bot.fake.server.world().messages.get_mut(&bundle.key).unwrap().forwards = vec![inside];
    bot.lark.enrich(&mut bundle).await.unwrap();
    assert_eq!(message(&bundle).text, "[Forwarded messages]\nAnn: ship it");
    assert_eq!(bot.fake.server.calls("POST *basic_batch").len(), 1, "a name is asked for once");
}

#[tokio::test]
async fn reactions_and_recalls_find_their_conversation() {
    let bot = Bot::new().await;
    let event = |kind, event| bot.fake.server.world().event(kind, event);
    for chat in [GROUP, DM] {
        let said = bot.say(chat, None, "hi").await;
        let reaction = |by| {
            let (kind, user) = (json!({ "emoji_type": "THUMBSUP" }), json!({ "open_id": ANN }));
            let fields = json!({ "message_id": said.key, "reaction_type": kind, "operator_type": by, "user_id": user });
            event("im.message.reaction.created_v1", fields)
        };
        let reacted = bot.deliver(&reaction("user")).await.unwrap();
        assert!(matches!(reacted.kind, EventKind::Reaction(reaction) if reaction.emoji == "👍" && reaction.added));
        assert_eq!(bot.deliver(&reaction("app")).await, None);

        let recall = event("im.message.recalled_v1", json!({ "message_id": said.key, "chat_id": chat }));
        bot.fake.server.inject("GET */messages/*", channels_testkit::adapter_suite::Trouble::Outage);
        assert_eq!(bot.lark.receive(signed(&recall.to_string(), ENCRYPT_KEY)).await.err().unwrap().status, 503);
        let recalled = bot.deliver(&recall).await.unwrap();
        assert!(matches!(recalled.kind, EventKind::Delete(_)));
        assert_eq!([reacted.thread.id, recalled.thread.id], [said.thread.id.clone(), said.thread.id.clone()]);
    }
}

#[tokio::test]
async fn history_keeps_a_long_threads_first_message_and_reads_cards() {
    let bot = Bot::new().await;
    let first = bot.say(GROUP, None, "first").await;
    for number in 0..70 {
        bot.write(GROUP, Some(&first.key), "text", json!({ "text": number.to_string() }));
    }
    bot.send(&first.thread, markdown("**Answer**")).await.unwrap();
    let page = bot.lark.history().unwrap().read(&first.thread, None, 60).await.unwrap();
    let texts: Vec<_> = page.messages.iter().map(|one| &*one.message.text).collect();
    assert_eq!(
        (&texts[..2], &texts[58..], page.omitted, page.partial),
        (&["first", "12"][..], &["69", "**Answer**"][..], 12, false)
    );
}
