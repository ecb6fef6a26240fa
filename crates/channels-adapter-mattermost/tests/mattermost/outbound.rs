//! What posts, edits and reactions send.

use channels_core::markdown::{Document, Options};
use channels_core::settings::TextFormat;

use crate::support::*;

#[tokio::test]
async fn a_url_notifies_no_channel_and_an_image_is_a_link() {
    let alone = Alone::new().await;
    for (source, sent) in [
        (
            "https://a.example/@All and https://a.example/@allan",
            "https://a.example/%40All and https://a.example/@allan",
        ),
        ("<https://a.example/@here>", "<https://a.example/%40here>"),
        ("`https://a.example/@here`", "`https://a.example/@here`"),
        ("![a](https://a.example/b.png)", "[a](https://a.example/b.png)"),
    ] {
        assert_eq!(Document::parse(source).render(alone.adapter.abilities(&room()).dialect, Options::default()), sent);
    }
}

#[tokio::test]
async fn plain_text_shows_as_it_is() {
    let alone = Alone::new().await;
    let text = Content::Text(Text { body: "# a *b* [c](d)", format: TextFormat::Plain, mass_mentions: false });
    assert_eq!(alone.send(&room(), text).await.unwrap()["message"], r"\# a \*b\* \[c\]\(d)");
}

#[tokio::test]
async fn an_emoji_goes_by_its_name() {
    let alone = Alone::new().await;
    let id = MessageId::from(alone.post(json!({})).string("id"));
    for (emoji, name) in
        [("👍", "+1"), ("👍🏾", "+1_medium_dark_skin_tone"), (":eyes:", "eyes"), (":our-own:", "our-own")]
    {
        alone.adapter.reactions().unwrap().react(&room(), &id, emoji, true).await.unwrap();
        assert_eq!(alone.fake.server.calls("POST */reactions").pop().unwrap().body["emoji_name"], name);
    }
}

#[tokio::test]
async fn each_refusal_has_its_meaning() {
    let alone = Alone::new().await;
    let editor = alone.adapter.editor().unwrap();
    for (thread, words) in
        [(room().with_topic("gone"), "deleted"), (ThreadRef::new(ThreadKind::Room, "other"), "not in the channel")]
    {
        let error = alone.send(&thread, markdown("Hi")).await.unwrap_err();
        assert!(error.failure == Failure::Rejected && error.detail.contains(words), "{error}");
    }
    let ours = MessageId::from(alone.send(&room(), markdown("Hi")).await.unwrap().string("id"));
    for _ in 0..2 {
        editor.delete(&room(), &ours).await.unwrap();
    }
    assert_eq!(editor.edit(&room(), &ours, markdown("Hi"), None).await.unwrap_err().failure, Failure::MessageGone);
    let anns = MessageId::from(alone.post(json!({})).string("id"));
    assert_eq!(editor.delete(&room(), &anns).await.unwrap_err().failure, Failure::Rejected);
}
