//! Posts and edits.

use channels_core::adapter::{Content, DirectMessages, Editor, Failure, Post, ReadBack, Role, SendKey};
use channels_core::{Button, Card, File, Timestamp};

use crate::support::*;

#[tokio::test]
async fn a_preview_leaves_the_tenth_edit_for_the_finished_text() {
    let bot = Bot::new(true).await;
    let (thread, key) = (bot.thread().await, SendKey("key".into()));
    let id = bot.send(&thread, markdown("0")).await.unwrap();
    for number in 1..20 {
        assert_eq!(bot.webex.edit(&thread, &id, markdown(&number.to_string()), None).await.is_ok(), number <= 9);
    }
    bot.webex.edit(&thread, &id, markdown("Finished"), Some(&key)).await.unwrap();
    assert_eq!(bot.fake.replies(0)[0]["markdown"], "Finished");

    let error = bot.webex.edit(&thread, &id, markdown("Eleventh"), Some(&key)).await.unwrap_err();
    assert!(error.failure == Failure::MessageGone && bot.fake.replies(0).is_empty());
}

#[tokio::test]
async fn a_card_without_buttons_is_edited_in_place_and_a_settled_one_loses_its_buttons() {
    let bot = Bot::new(true).await;
    let (thread, key) = (bot.thread().await, SendKey("key".into()));
    let (running, done) = (Card::new("Running"), Card::new("Done <@all>"));
    let id = bot.send(&thread, Content::Card(&running)).await.unwrap();
    bot.webex.edit(&thread, &id, Content::Card(&done), Some(&key)).await.unwrap();
    assert_eq!(bot.fake.replies(0)[0]["markdown"], "**Done <\u{200B}@all>**");

    let id = bot.send(&thread, Content::Card(&running.button(Button::new("a", "Approve")))).await.unwrap();
    let error = bot.webex.edit(&thread, &id, Content::Card(&done), Some(&key)).await.unwrap_err();
    assert!(error.failure == Failure::MessageGone && bot.fake.click(0, "Approve").is_none());
}

#[tokio::test]
async fn a_first_message_makes_the_room_that_is_then_found() {
    let bot = Bot::new(true).await;
    let open = async || bot.webex.open(&"".into(), &"ann0".into()).await.unwrap();
    let first = open().await;
    let id = bot.send(&first, markdown("Hi")).await.unwrap();
    bot.webex.edit(&first, &id, markdown("Hello"), None).await.unwrap();
    assert_eq!(bot.fake.replies(0)[0].string("markdown"), "Hello");
    assert_eq!(open().await, bot.thread().await);
}

#[tokio::test]
async fn a_post_in_doubt_is_found_and_an_earlier_one_with_the_same_content_is_not() {
    let bot = Bot::new(true).await;
    let (thread, key) = (bot.thread().await, SendKey("key".into()));
    let (card, file) = (Card::new("").button(Button::new("a", "Go")), File::new("a.txt", "text/plain", "a"));
    for content in [markdown("**Done**"), Content::Card(&card), Content::File(&file)] {
        let find =
            async || bot.webex.find(&thread, Post { key: &key, content, role: Role::Answer }, Timestamp::now()).await;
        bot.send(&thread, content).await.unwrap();
        assert_eq!(find().await.unwrap(), None);
        bot.fake.inject(Trouble::LostResponse);
        bot.send(&thread, content).await.unwrap_err();
        assert_eq!(&*find().await.unwrap().unwrap(), bot.fake.replies(0).pop().unwrap().string("id"));
    }
}

#[tokio::test]
async fn a_refusal_keeps_webexs_reason() {
    let bot = Bot::new(false).await;
    let thread = bot.thread().await;
    assert_eq!(bot.send(&thread, markdown(&"a".repeat(7440))).await.unwrap_err().failure, Failure::TooLong);
    let refusal = channels_fake::Reply::new(404, json!({ "message": "Could not find a room with provided ID." }));
    bot.fake.server.inject("POST /messages", refusal);
    let error = bot.send(&thread, markdown("Hi")).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("find a room"), "{error:?}");
}
