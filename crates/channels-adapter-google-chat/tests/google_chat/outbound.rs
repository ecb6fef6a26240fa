//! Calls to the API.

use channels_core::adapter::{Acknowledger, Content, DirectMessages, Downloads, Editor, Failure, History};
use channels_core::markdown::{Document, Options, Plain};
use channels_core::{Action, Author, Card, ThreadKind, ThreadRef};

use crate::support::*;

#[tokio::test]
async fn plain_text_shows_as_it_is_and_notifies_nobody() {
    let bot = Bot::new(Shape::AddOn, false).await;
    let text = "*a* _b_ `c` [d](e) <users/all> <chat-user data-user=\"users/all\"> &amp;";
    bot.send(&bot.thread().await, plain(text)).await.unwrap();
    let [reply] = bot.fake.replies(0).try_into().unwrap();
    assert!(!reply.string("text").contains("<users/all>") && !reply.string("text").contains("<chat-user"));
    let shown = Document::parse(reply.string("text")).render(&Plain, Options::default());
    assert_eq!(shown.replace('\u{200B}', ""), text);
}

#[tokio::test]
async fn an_edit_to_text_takes_the_buttons_away_and_a_note_is_private() {
    let bot = Bot::new(Shape::AddOn, false).await;
    let thread = bot.thread().await;
    let id = bot.send(&thread, Content::Card(&full_card())).await.unwrap();
    bot.chat.edit(&thread, &id, plain("Paid"), None).await.unwrap();
    assert_eq!(bot.fake.click(0, "Pay"), None);

    bot.chat.acknowledge(&thread, &Author::new("users/7", "Bo"), &Action::default(), Some("No")).await.unwrap();
    assert_eq!(bot.fake.replies(0)[1]["privateMessageViewer"]["name"], "users/7");
    assert_eq!(bot.fake.server.calls("POST /token").len(), 1);
}

#[tokio::test]
async fn what_cannot_be_sent_says_why() {
    let bot = Bot::new(Shape::AddOn, true).await;
    let error = bot.chat.open(&"".into(), &"users/0".into()).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("add it first"), "{error:?}");
    let thread = bot.thread().await;
    assert_eq!(bot.chat.open(&"".into(), &"users/0".into()).await.unwrap(), thread);

    let error = bot.send(&ThreadRef::new(ThreadKind::Room, "spaces/other"), plain("Hi")).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("not a member"), "{error:?}");
    for card in [(0..101).fold(Card::new(""), |card, _| card.text("a")), Card::new("").text("a".repeat(33_000))] {
        assert_eq!(bot.send(&thread, Content::Card(&card)).await.unwrap_err().failure, Failure::TooLong);
    }
    let file = channels_adapter_kit::content::attachment(None, None, None, "../spaces");
    assert_eq!(bot.chat.download(&thread, &file, 999).await.unwrap_err().failure, Failure::Rejected);
}

#[tokio::test]
async fn history_pages_back_to_a_threads_first_message() {
    let bot = Bot::new(Shape::AddOn, false).await;
    let thread = bot.thread().await;
    (0..1010).for_each(|number| drop(bot.fake.say(0, &number.to_string())));
    let texts = async |thread: &ThreadRef| {
        let page = bot.chat.read(thread, None, 3).await.unwrap();
        (Vec::from_iter(page.messages.into_iter().map(|it| it.message.text)).join(" "), page.omitted)
    };
    assert_eq!(texts(&thread).await, ("Hello 1008 1009".to_owned(), 1008));
    assert_eq!(texts(&ThreadRef::new(ThreadKind::Room, thread.id.room.clone())).await.0, "1007 1008 1009");
}

#[tokio::test]
async fn plain_text_keeps_its_lines() {
    let bot = Bot::new(Shape::AddOn, true).await;
    bot.send(&bot.thread().await, plain("One\nTwo\n\nThree")).await.unwrap();
    assert_eq!(bot.fake.replies(0)[0]["text"], "One  \nTwo\n\nThree");
}
