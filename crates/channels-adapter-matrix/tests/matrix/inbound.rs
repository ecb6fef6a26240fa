//! What events become.

use channels_core::{Deletion, Reaction};
use channels_fake::{Payload, Wire};

use crate::support::*;

const PILL: &str = "https://matrix.to/#/@helper:example.org";

async fn hear(fake: &FakeMatrix, alone: &Alone, kind: &str, content: Value) -> Event {
    let id = fake.server.world().send(ROOM, ANN, kind, content);
    alone.hears(&id).await
}

#[tokio::test]
async fn a_mention_is_found_in_each_form_and_reads_as_an_id() {
    let (fake, alone) = Alone::on_fake().await;
    let (ours, bobs) = (json!({ "user_ids": [BOT] }), json!({ "user_ids": [BOB] }));
    let pill = |label: &str| format!("<a href=\"{PILL}\">{label}</a>: /new");
    let escaped = "<a href='https://matrix.to/#/%40helper%3Aexample.org'>Al</a>";
    let to_bob = "<a href=\"https://matrix.to/#/@bob:example.org\">Bob</a>: hi";
    for (body, html, mentions, text, is_mention, addresses_others) in [
        ("The Helper: /new", &*pill("The Helper"), &ours, "@helper:example.org: /new", true, false),
        (&format!("[H]({PILL}): /new"), &pill("H"), &ours, "@helper:example.org: /new", true, false),
        ("Also ask Al", escaped, &Value::Null, "Also ask @helper:example.org", true, false),
        ("ask @helper:example.org.", "", &json!({}), "ask @helper:example.org.", true, false),
        ("ask @helper:example.org.uk", "", &json!({}), "ask @helper:example.org.uk", false, false),
        ("@room a helper", "", &json!({ "room": true }), "@room a helper", false, false),
        ("Bob: hi", to_bob, &bobs, "Bob: hi", false, true),
    ] {
        let content = json!({ "msgtype": "m.text", "body": body, "formatted_body": html, "m.mentions": mentions });
        let event = hear(&fake, &alone, MESSAGE, content).await;
        let got = message(&event);
        assert_eq!((&*got.text, got.is_mention, got.addresses_others), (text, is_mention, addresses_others), "{body}");
    }
}

#[tokio::test]
async fn a_reply_from_a_client_without_threads_stays_in_the_thread_and_has_its_quote() {
    let (fake, alone) = Alone::on_fake().await;
    let first = hear(&fake, &alone, MESSAGE, words("Question")).await;
    assert!(message(&first).starts_thread);
    let answer = alone.send("k", &first.thread, markdown("Draft")).await.unwrap();
    alone.adapter.editor().unwrap().edit(&first.thread, &answer, markdown("Answer"), None).await.unwrap();
    let reply = json!({
        "msgtype": "m.text",
        "body": format!("> <{BOT}> Answer\n\nWhy?"),
        "formatted_body": format!("<mx-reply><a href=\"{PILL}\">{BOT}</a>Answer</mx-reply>Why?"),
        "m.relates_to": { "m.in_reply_to": { "event_id": answer } },
    });
    let mut event = hear(&fake, &alone, MESSAGE, reply).await;
    alone.adapter.enrich(&mut event).await.unwrap();
    let got = message(&event);
    assert_eq!((&*got.text, got.is_mention, got.quote.as_deref()), ("Why?", true, Some("Answer")));
    assert_eq!((&event.thread.id, &*event.author.name), (&first.thread.id, "ANN"));
}

#[tokio::test]
async fn a_message_that_cannot_start_a_thread_is_answered_in_the_room() {
    let (fake, alone) = Alone::on_fake().await;
    let first = hear(&fake, &alone, MESSAGE, words("Question")).await;
    let event = hear(&fake, &alone, MESSAGE, related(words("See this"), "m.reference", &first.key)).await;
    assert_eq!(event.thread.kind, ThreadKind::Room);
    alone.send("k", &event.thread, markdown("Answer")).await.unwrap();
}

#[tokio::test]
async fn what_is_no_text_is_described_and_a_notice_is_from_a_bot() {
    let (fake, alone) = Alone::on_fake().await;
    for (kind, content, text) in [
        ("m.sticker", json!({ "body": "A cat" }), "[Sticker: A cat]"),
        (
            MESSAGE,
            json!({ "msgtype": "m.location", "body": "Here", "geo_uri": "geo:1,2" }),
            "[Location: Here, geo:1,2]",
        ),
        (MESSAGE, json!({ "msgtype": "m.image", "body": "Look", "filename": "a.png", "url": "mxc://a/b" }), "Look"),
        (MESSAGE, json!({ "msgtype": "org.example.dice", "body": "Six" }), "Six"),
        (MESSAGE, json!({ "msgtype": "x", "body": 7 }), "[A kind of message that this bot cannot read: x]"),
    ] {
        let event = hear(&fake, &alone, kind, content).await;
        assert_eq!((&*message(&event).text, event.author.is_bot), (text, false));
    }
    assert!(hear(&fake, &alone, MESSAGE, json!({ "msgtype": "m.notice", "body": "Beep" })).await.author.is_bot);
}

#[tokio::test]
async fn edits_reactions_and_redactions_come_in_their_messages_thread() {
    let (fake, alone) = Alone::on_fake().await;
    let root = hear(&fake, &alone, MESSAGE, words("Root")).await;
    let id = hear(&fake, &alone, MESSAGE, related(words("Old"), "m.thread", &root.key)).await.key;
    let edit =
        related(json!({ "msgtype": "m.text", "body": "* New", "m.new_content": words("New") }), "m.replace", &id);
    let forged = fake.server.world().send(ROOM, BOB, MESSAGE, edit.clone());
    let edited = hear(&fake, &alone, MESSAGE, edit).await;
    assert!(alone.host.events().iter().all(|event| event.key != forged));

    let reaction = json!({ "m.relates_to": { "rel_type": "m.annotation", "event_id": id, "key": "👍" } });
    let added = hear(&fake, &alone, "m.reaction", reaction).await;
    let removed = hear(&fake, &alone, "m.room.redaction", json!({ "redacts": added.key })).await;
    let deleted = hear(&fake, &alone, "m.room.redaction", json!({ "redacts": id })).await;
    let thumb = |added| EventKind::Reaction(Reaction { message: id.as_str().into(), emoji: "👍".into(), added });
    for (event, kind) in [
        (edited, EventKind::Edit(Message::new(id.as_str(), "New"))),
        (added, thumb(true)),
        (removed, thumb(false)),
        (deleted, EventKind::Delete(Deletion { message: id.as_str().into() })),
    ] {
        assert_eq!((event.kind, &event.thread.id), (kind, &root.thread.id));
    }
}

#[tokio::test]
async fn history_is_what_came_before_a_message_however_much_came_after() {
    let (fake, mut alone) = Alone::on_fake().await;
    alone.stop().await;
    let say = |text: &str| fake.server.world().send(ROOM, ANN, MESSAGE, words(text));
    say("Earlier");
    let (room, asked) = (ThreadRef::new(ThreadKind::Room, ROOM), MessageId::from(&*say("Question")));
    for (more, texts, partial) in [(150, &["Earlier"][..], false), (1000, &[], true)] {
        (0..more).for_each(|_| drop(say("Later")));
        let page = alone.adapter.history().unwrap().read(&room, Some(&asked), 10).await.unwrap();
        assert_eq!(page.messages.iter().map(|earlier| &*earlier.message.text).collect::<Vec<_>>(), texts);
        assert_eq!(page.partial, partial);
    }
}

#[tokio::test]
async fn a_field_too_deep_to_parse_costs_only_itself() {
    let (fake, alone) = Alone::on_fake().await;
    let wire = Wire::through("", async |_| Err("unused".into()));
    // The first comes in a page of the room's events, and the second in a sync.
    for _ in 0..2 {
        let event = fake.server.world().event(ANN, MESSAGE, json!({ "msgtype": "m.text", "body": "Hi", "x": "DEEP" }));
        let deep = event.to_string().replace("\"DEEP\"", &("[".repeat(5000) + &"]".repeat(5000)));
        fake.deliver(&wire, &Payload::new(ROOM, deep));
        assert_eq!(message(&alone.hears(event.string("event_id")).await).text, "Hi");
    }
}

#[tokio::test]
async fn no_body_or_markup_loses_a_message() {
    const PIECES: [&str; 12] =
        ["<a ", "href=", "\"", PILL, ">", "</a>", "é", "> <@", "\n\n", "</mx-reply>", "&amp;", "@helper:"];
    let ((fake, alone), mut random) = (Alone::on_fake().await, fastrand::Rng::with_seed(1));
    let mut text = || (0..random.usize(..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>();
    for _ in 0..500 {
        let html = format!("{}<a href=\"{PILL}\">{}</a>", text(), text());
        let content = json!({ "body": text(), "formatted_body": html, "m.relates_to": { "m.in_reply_to": {} } });
        fake.server.world().send(ROOM, ANN, MESSAGE, content);
    }
    hear(&fake, &alone, MESSAGE, words("Last")).await;
    assert_eq!(alone.heard().len(), 501);
}
