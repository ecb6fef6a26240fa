//! What posts and edits send.

use channels_core::settings::TextFormat;
use channels_core::{Attachment, AttachmentSource};

use crate::support::*;

fn room() -> ThreadRef {
    ThreadRef::new(ThreadKind::Room, ROOM)
}

fn last(fake: &FakeMatrix) -> Value {
    fake.server.world().sent(ROOM).pop().unwrap()["content"].take()
}

#[tokio::test]
async fn markdown_becomes_the_html_that_the_specification_allows() {
    let (fake, alone) = Alone::on_fake().await;
    let table = "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td>1</td></tr></tbody></table>";
    for (number, (body, html)) in [
        ("Just words", ""),
        ("**a** ~~b~~ `<c>`\nd", "<strong>a</strong> <del>b</del> <code>&lt;c&gt;</code><br>d"),
        ("## A\n\n3. b\n4. c", "<h2>A</h2><ol start=\"3\"><li>b</li><li>c</li></ol>"),
        ("```rust\na < b\n```", "<pre><code class=\"language-rust\">a &lt; b\n</code></pre>"),
        ("| a |\n|---|\n| 1 |", table),
        ("x <img src=y> [a](javascript:b)", "x &lt;img src=y&gt; a"),
        ("[a](<https://b.example/\"c&d>)", "<a href=\"https://b.example/%22c&amp;d\">a</a>"),
    ]
    .into_iter()
    .enumerate()
    {
        alone.send(&format!("k{number}"), &room(), markdown(body)).await.unwrap();
        let sent = last(&fake);
        assert_eq!(
            (sent.string("body"), sent.string("formatted_body"), sent.string("msgtype")),
            (body, html, "m.text")
        );
    }
}

#[tokio::test]
async fn a_reply_is_a_notice_only_when_asked_for() {
    let fake = fake::platform().await.unwrap();
    let mut settings = fake.settings();
    settings["notices"] = true.into();
    Alone::start(settings).await.send("k", &room(), markdown("Hi")).await.unwrap();
    assert_eq!(last(&fake)["msgtype"], "m.notice");
}

#[tokio::test]
async fn people_are_mentioned_by_id_or_link_and_the_room_only_when_allowed() {
    let (fake, alone) = Alone::on_fake().await;
    let body = "@room, @bob:example.org and [Ann](https://matrix.to/#/@ann:example.org), not `@eve:example.org`";
    let id = alone.send("a", &room(), markdown(body)).await.unwrap();
    assert_eq!(last(&fake)["m.mentions"], json!({ "user_ids": [ANN, BOB] }));

    alone.adapter.editor().unwrap().edit(&room(), &id, markdown(body), None).await.unwrap();
    assert_eq!(last(&fake)["m.mentions"], json!({}), "a preview notifies nobody");

    let loud = Content::Text(Text { body, format: TextFormat::Plain, mass_mentions: true });
    alone.send("b", &room(), loud).await.unwrap();
    assert_eq!(last(&fake)["m.mentions"], json!({ "room": true }));
}

#[tokio::test]
async fn each_refusal_has_its_meaning() {
    let (fake, alone) = Alone::on_fake().await;
    let failure =
        async |thread: ThreadRef, body: &str| alone.send("k", &thread, markdown(body)).await.unwrap_err().failure;
    assert_eq!(failure(room(), &"& ".repeat(10_000)).await, Failure::TooLong);
    assert_eq!(failure(ThreadRef::new(ThreadKind::Room, "!other:example.org"), "Hi").await, Failure::Rejected);
    fake.inject(channels_fake::Trouble::RateLimit);
    let wait = std::time::Duration::from_secs(1);
    assert_eq!(failure(room(), "Hi").await, Failure::RateLimited { wait, scope: RateScope::Install });
}

#[tokio::test]
async fn only_an_mxc_uri_is_downloaded() {
    let (fake, alone) = Alone::on_fake().await;
    for url in [&*format!("{}/file", fake.server.url()), "mxc://example.org/../../sync", "mxc://example.org/"] {
        let source = AttachmentSource::Handle(url.to_owned());
        let file = Attachment { name: "a".into(), mime_type: "image/png".into(), size: None, source };
        let error = alone.adapter.downloads().unwrap().download(&room(), &file, 100).await.unwrap_err();
        assert_eq!(error.failure, Failure::Rejected);
    }
    assert!(fake.server.calls("*download*").is_empty() && fake.server.calls("*/file").is_empty());
}

#[tokio::test]
async fn a_direct_room_is_used_again_only_while_it_holds_just_the_two() {
    let (fake, alone) = Alone::on_fake().await;
    let open = async || alone.adapter.direct_messages().unwrap().open(&"".into(), &ANN.into()).await.unwrap();
    let first = open().await;
    assert_eq!(open().await, first);
    fake.server.world().set_member(&first.id.room, ANN, BOB, "invite");
    assert_ne!(open().await, first);
}
