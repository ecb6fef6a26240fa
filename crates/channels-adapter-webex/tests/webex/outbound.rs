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
        let since = Timestamp::now();
        let find = async || bot.webex.find(&thread, Post { key: &key, content, role: Role::Answer }, since).await;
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

#[tokio::test]
async fn after_a_restart_an_earlier_file_is_not_taken_for_one_that_never_went() {
    let (bot, key, since) = (Bot::new(true).await, SendKey("next".into()), Timestamp::now());
    let thread = bot.thread().await;
    // With its answer lost, the adapter knows as little of it as a new process would.
    bot.fake.inject(Trouble::LostResponse);
    bot.send(&thread, Content::File(&File::new("a.txt", "text/plain", "a"))).await.unwrap_err();
    for (name, text, is_found) in [("b.txt", "a", false), ("a.txt", "ab", false), ("a.txt", "a", true)] {
        let file = File::new(name, "text/plain", text);
        let post = Post { key: &key, content: Content::File(&file), role: Role::Answer };
        assert_eq!(bot.webex.find(&thread, post, since).await.unwrap().is_some(), is_found, "{name} {text}");
    }
}

#[tokio::test]
async fn a_read_back_in_a_space_fails_for_good_so_that_the_post_is_repeated() {
    let (bot, key) = (Bot::new(false).await, SendKey("key".into()));
    let post = Post { key: &key, content: markdown("Hi"), role: Role::Answer };
    let error = bot.webex.find(&bot.thread().await, post, Timestamp::now()).await.unwrap_err();
    assert_eq!(error.failure, Failure::Rejected);
}
