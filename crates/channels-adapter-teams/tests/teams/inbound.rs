//! What is let in, and how it is read.

use channels_adapter_kit::jwt::fake::{TestKey, now};
use channels_core::adapter::{Downloads, Failure};
use channels_core::{EventKind, ThreadKind};

use crate::support::*;

#[tokio::test]
async fn a_token_that_fails_any_check_gets_403_with_the_cause() {
    let bot = Bot::new(Place::Personal).await;
    let activity = bot.fake.write(0, json!({ "text": "Hi" }));
    let offer = async |key: &TestKey, claim: &str, value: Value| {
        let mut claims = bot.fake.claims();
        claims[claim] = value;
        bot.teams.receive(fake::request(&key.sign(&claims), &activity)).await.err()
    };
    for (key, claim, value, cause) in [
        (TestKey::shared(), "iss", json!("https://api.botframework.us"), "issuer"),
        (TestKey::shared(), "aud", json!(TENANT), "audience"),
        (TestKey::shared(), "exp", json!(now() - 400), "expired"),
        (TestKey::shared(), "serviceurl", json!("https://smba.example/"), "service URL"),
        (&TestKey::generate("shared"), "aud", json!(APP), "signature"),
    ] {
        let refusal = offer(key, claim, value).await.unwrap();
        assert!(refusal.status == 403 && refusal.reason.contains(cause), "{refusal:?}");
    }
    assert!(offer(TestKey::shared(), "exp", json!(now() - 100)).await.is_none(), "clocks may be five minutes off");
    assert_eq!(bot.fake.server.calls("GET /keys").len(), 1);
}

#[tokio::test]
async fn a_key_must_be_endorsed_for_teams_and_missing_keys_ask_for_a_retry() {
    let bot = Bot::new(Place::Personal).await;
    bot.fake.server.world().endorsements = vec!["webchat"];
    assert!(bot.events(&bot.fake.write(0, json!({}))).await.unwrap_err().reason.contains("endorsed"));

    let bot = Bot::new(Place::Personal).await;
    bot.fake.server.inject("GET /keys", channels_fake::Trouble::Outage);
    assert_eq!(bot.events(&bot.fake.write(0, json!({}))).await.unwrap_err().status, 503);
}

#[tokio::test]
async fn no_token_goes_to_another_service_url_even_if_it_is_signed_or_stored() {
    let (bot, other) = (Bot::new(Place::Personal).await, fake::platform().await.unwrap());
    let refusal = bot.teams.receive(other.request(other.write(0, json!({ "text": "Hi" })))).await.err().unwrap();
    assert!(refusal.status == 403 && refusal.reason.contains("cloud"), "{refusal:?}");

    let thread = bot.thread().await.with_route("service", other.service_url());
    assert_eq!(bot.send(&thread, markdown("Hi")).await.unwrap_err().failure, Failure::Rejected);

    let elsewhere = format!("{}v3/attachments/a/views/original", other.service_url());
    let members = format!("{}v3/attachments/../conversations/a/members", bot.fake.service_url());
    let file = "application/vnd.microsoft.teams.file.download.info";
    let attachments = json!([
        { "contentType": "image/png", "contentUrl": elsewhere },
        { "contentType": "image/png", "contentUrl": members },
        { "contentType": file, "content": { "downloadUrl": elsewhere } },
    ]);
    let message = bot.read(json!({ "attachments": attachments })).await;
    assert_eq!((message.attachments.len(), &*message.text), (2, "[Attachment: image/png]"));
    for attachment in &message.attachments {
        assert_eq!(bot.teams.download(&thread, attachment, 9).await.unwrap_err().failure, Failure::Rejected);
    }
    assert_eq!(other.server.count(), 0);
}

#[tokio::test]
async fn other_tenants_are_served_only_on_request_and_each_is_an_install() {
    const OTHER: &str = "99999999-9999-9999-9999-999999999999";
    let visitor = json!({ "conversation": { "id": "a:1", "conversationType": "personal", "tenantId": OTHER } });
    let bot = Bot::with(Place::Personal, json!({ "tenant_id": TENANT.to_uppercase() })).await;
    assert!(bot.thread().await.id.install.is_empty() && !bot.teams.profile().open_to_strangers);
    assert_eq!(bot.events(&bot.fake.activity(0, visitor.clone())).await.unwrap_err().status, 403);

    for changes in [json!({ "other_tenants": true }), json!({ "tenant_id": null })] {
        let bot = Bot::with(Place::Personal, changes).await;
        let event = bot.event(&bot.fake.activity(0, visitor.clone())).await;
        assert!(event.author.is(&format!("role:tenant:{OTHER}")) && bot.teams.profile().open_to_strangers);
        assert_eq!(&*event.thread.id.install, OTHER);
    }
}

#[tokio::test]
async fn a_group_chat_whose_id_looks_personal_is_a_group() {
    let bot = Bot::new(Place::Group).await;
    for (declared, kind) in [("groupChat", ThreadKind::Room), ("", ThreadKind::Room), ("personal", ThreadKind::Direct)]
    {
        let conversation = json!({ "id": "a:1abc", "conversationType": declared, "tenantId": TENANT });
        let thread = bot.event(&bot.fake.activity(0, json!({ "conversation": conversation }))).await.thread;
        assert_eq!(thread.kind, kind);
        assert_eq!(bot.teams.abilities(&thread).streaming.is_some(), kind == ThreadKind::Direct);
    }
}

#[tokio::test]
async fn mentions_and_quotes_come_from_entities_and_never_from_text() {
    let bot = Bot::new(Place::Channel).await;
    let mention = |id: &str| json!([{ "type": "mention", "text": "<at>Bo Li</at>", "mentioned": { "id": id } }]);
    let quote = |id: &str| json!([{ "type": "quotedReply", "quotedReply": { "senderId": id, "preview": "Earlier" } }]);
    for (text, entities, expected) in [
        ("<at>Bo Li</at>&nbsp;a < b", mention(BOT), ("@BoLi a < b", true, false)),
        ("<at>Bo Li</at> look", mention("29:bo"), ("@BoLi look", false, true)),
        ("ask <at>Bo Li</at>", mention("29:bo"), ("ask @BoLi", false, false)),
        ("<at>Helper Bot</at>", json!([]), ("@HelperBot", false, false)),
        ("<quoted messageId=\"1\"/> why?", quote(BOT), ("why?", true, false)),
        ("<quoted messageId=\"1\"/> why?", quote("29:bo"), ("why?", false, true)),
    ] {
        let message = bot.read(json!({ "text": text, "entities": entities })).await;
        assert_eq!((&*message.text, message.is_mention, message.addresses_others), expected);
        assert_eq!(message.quote.is_some(), text.starts_with("<quoted"));
    }
}

#[tokio::test]
async fn text_that_is_no_whole_tag_is_kept() {
    const PIECES: [&str; 9] = ["<", ">", "<at>", "<at", "/at", "<quoted messageId=", "語", "a b", "<b>"];
    let (bot, mut random) = (Bot::new(Place::Personal).await, fastrand::Rng::with_seed(8));
    for _ in 0..300 {
        let text: String = (0..random.usize(1..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        if !text.contains("</at>") {
            assert_eq!(bot.read(json!({ "text": text })).await.text, text);
        }
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_described() {
    let bot = Bot::new(Place::Channel).await;
    let html = |content: &str| json!({ "attachments": [{ "contentType": "text/html", "content": content }] });
    assert!(bot.read(html("<attachment id=\"1\"></attachment>")).await.text.contains("cannot read: attachment"));
    assert!(bot.read(html("<p></p>")).await.text.contains("cannot read"));
    let card = json!({ "text": "See", "attachments": [{ "contentType": "application/x-new" }] });
    assert_eq!(bot.read(card).await.text, "See\n[Attachment: application/x-new]");
}

#[tokio::test]
async fn edits_deletions_and_reactions_each_have_a_key_of_their_own() {
    let (bot, mut events) = (Bot::new(Place::Personal).await, Vec::new());
    let edit =
        |time| json!({ "type": "messageUpdate", "timestamp": time, "channelData": { "eventType": "editMessage" } });
    let swap = json!({
        "type": "messageReaction",
        "reactionsRemoved": [{ "type": "like" }],
        "reactionsAdded": [{ "type": "1f980_crab" }],
    });
    for (conversation, mut fields) in [
        (0, json!({})),
        (1, json!({})),
        (0, edit("1")),
        (0, edit("2")),
        (0, json!({ "type": "messageDelete" })),
        (0, swap),
    ] {
        fields["id"] = json!("7");
        events.extend(bot.events(&bot.fake.activity(conversation, fields)).await.unwrap());
    }
    assert_eq!(events.iter().map(|event| &event.key).collect::<std::collections::BTreeSet<_>>().len(), 7);
    let kinds: Vec<_> = events.into_iter().map(|event| event.kind).collect();
    use EventKind::{Delete, Edit, Reaction};
    let [_, _, Edit(_), Edit(_), Delete(_), Reaction(old), Reaction(new)] = &kinds[..] else { panic!("{kinds:?}") };
    assert_eq!([(&*old.emoji, old.added), (&*new.emoji, new.added)], [("👍", false), ("🦀", true)]);
}

#[tokio::test]
async fn a_picture_that_cannot_be_fetched_leaves_the_next_one_typed() {
    let bot = Bot::new(Place::Channel).await;
    bot.fake.server.world().files.insert("there".into(), channels_core::Bytes::from_static(b"GIF89a"));
    let pasted = ["gone", "there"].map(|id| {
        let url = format!("{}v3/attachments/{id}/views/original", bot.fake.service_url());
        json!({ "contentType": "image/*", "contentUrl": url })
    });
    let mut event = bot.event(&bot.fake.activity(0, json!({ "attachments": pasted }))).await;
    bot.teams.enrich(&mut event).await.unwrap_err();
    let EventKind::Message(message) = event.kind else { panic!("not a message") };
    let types = Vec::from_iter(message.attachments.iter().map(|it| &*it.mime_type));
    assert_eq!(types, ["application/octet-stream", "image/gif"]);
}
