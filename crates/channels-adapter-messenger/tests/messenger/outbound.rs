//! Sends, and what their refusals mean.

use std::sync::LazyLock;
use std::time::Duration;

use crate::support::*;

static KEY: LazyLock<SendKey> = LazyLock::new(|| SendKey("key".into()));

fn post(content: Content<'_>) -> Post<'_> {
    Post { key: &KEY, content, role: Role::Answer }
}

fn text(body: &str) -> Post<'_> {
    post(Content::Text(Text { body, format: Default::default(), mass_mentions: false }))
}

fn card(choices: usize, text: usize) -> Card {
    let buttons = (0..choices).map(|at| Button::new("pick", format!("No. {at}")).value(at.to_string()));
    buttons.fold(Card::new("").text("a".repeat(text)), Card::button)
}

#[tokio::test]
async fn a_card_is_buttons_then_quick_replies_and_then_too_long() {
    let bench = Bench::new().await;
    let chat = bench.chat().await;
    for (card, is_quick) in [(card(3, 640), false), (card(2, 641), true), (card(13, 2000), true)] {
        bench.adapter.send(&chat, post(Content::Card(&card))).await.unwrap();
        assert_eq!(bench.fake.replies(0).pop().unwrap()["quick_replies"].is_array(), is_quick);
        let event = bench.events(&bench.fake.tap(0, "No. 1").unwrap()).await.remove(0);
        assert!(matches!(event.kind, EventKind::Action(it) if it.id == "pick" && it.value.as_deref() == Some("1")));
    }
    for card in [card(14, 1), card(1, 2001), Card::new("A").button(Button::new("a", "a".repeat(21)))] {
        assert_eq!(bench.adapter.send(&chat, post(Content::Card(&card))).await.unwrap_err().failure, Failure::TooLong);
    }
}

#[tokio::test]
async fn a_closed_window_and_a_block_are_not_taken_for_a_bad_token() {
    let bench = Bench::new().await;
    let chat = bench.chat().await;
    bench.fake.server.inject("POST */messages", refuse(200, Some(1545041), "This person isn't available"));
    assert_eq!(bench.adapter.send(&chat, text("Hi")).await.unwrap_err().failure, Failure::Rejected);
    bench.fake.server.world().open.clear();
    let error = bench.adapter.send(&chat, text("Hi")).await.unwrap_err();
    assert!(error.failure == Failure::WindowClosed && error.detail.contains("24 hours"), "{error:?}");
}

#[tokio::test]
async fn a_read_back_takes_only_the_pages_latest_message_since_the_attempt() {
    let bench = Bench::new().await;
    let (chat, since) = (bench.chat().await, Timestamp::now());
    let find = async |body, since| bench.adapter.read_back().unwrap().find(&chat, text(body), since).await.unwrap();
    assert_eq!(find("Hi", since).await, None);
    bench.adapter.send(&chat, text("One")).await.unwrap();
    let id = bench.adapter.send(&chat, text("Two")).await.unwrap();
    bench.chat().await;
    let later = Timestamp::now() + Duration::from_secs(1);
    assert_eq!([find("One", since).await, find("Two", since).await, find("Two", later).await], [None, id, None]);
}
