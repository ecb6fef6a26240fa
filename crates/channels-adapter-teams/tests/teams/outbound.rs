//! Calls to the Bot Connector and Graph.

use channels_core::adapter::{Content, DirectMessages, Failure, History, Post, ReadBack, Role, SendKey};
use channels_core::{Card, File, Timestamp};
use channels_fake::{Reply, Trouble};

use crate::support::*;

#[tokio::test]
async fn refusals_are_classified_with_their_reason() {
    let bot = Bot::new(Place::Personal).await;
    let thread = bot.thread().await;
    let error = |code: &str| json!({ "error": { "code": code, "message": "The text" } });
    let blocked = json!({ "errorCode": 209, "message": "{\"subCode\":\"MessageWritesBlocked\"}" });
    for (status, body, failure, said) in [
        (403, error("BotNotInConversationRoster"), Failure::Rejected, "add the app"),
        (403, error("BotDisabledByAdmin"), Failure::Rejected, "admin"),
        (403, blocked, Failure::Rejected, "blocked"),
        (404, error("ConversationNotFound"), Failure::Rejected, "gone"),
        (412, error("PreconditionFailed"), Failure::Transient, "412"),
        (413, error("MessageSizeTooBig"), Failure::TooLong, "MessageSizeTooBig"),
        (502, error("ServiceError"), Failure::Unknown, "502"),
    ] {
        bot.fake.server.inject("POST /*/activities", Reply::new(status, body));
        let error = bot.send(&thread, markdown("Hi")).await.unwrap_err();
        assert!(
            error.failure == failure && error.detail.contains(said) && !error.detail.contains("The text"),
            "{error:?}"
        );
    }
    assert_eq!(bot.fake.server.calls("*/token").len(), 1);
}

#[tokio::test]
async fn a_multi_tenant_bot_gets_its_token_from_the_bot_frameworks_tenant() {
    let bot = Bot::with(Place::Personal, json!({ "app_type": "multi_tenant" })).await;
    let thread = bot.thread().await;
    assert!(bot.send(&thread, markdown("Hi")).await.unwrap_err().detail.contains("app_type"));
    bot.fake.server.world().issuing_tenant = "botframework.com";
    bot.send(&thread, markdown("Hi")).await.unwrap();
}

#[tokio::test]
async fn a_first_message_goes_to_the_chat_that_the_person_answers_in() {
    let bot = Bot::new(Place::Personal).await;
    let event = bot.event(&bot.fake.activity(0, json!({}))).await;
    let thread = DirectMessages::open(&bot.teams, &"".into(), &event.author.id).await.unwrap();
    bot.send(&thread, markdown("Hi")).await.unwrap();
    assert_eq!((thread.id, bot.fake.replies(0).len()), (event.thread.id, 1));
}

#[tokio::test]
async fn a_file_is_uploaded_once_its_recipient_accepts_it() {
    let bot = Bot::new(Place::Personal).await;
    let (thread, file) = (bot.thread().await, File::new("report.csv", "text/csv", "a,b"));
    bot.send(&thread, Content::File(&file)).await.unwrap();
    let accept = bot.fake.consent(0, "accept").unwrap();

    let mut by_another = accept.clone();
    by_another["from"]["aadObjectId"] = json!("bo");
    assert_eq!(bot.events(&by_another).await.unwrap_err().status, 410);
    bot.fake.server.inject("PUT /drive/*", Trouble::Outage);
    assert_eq!(bot.events(&accept).await.unwrap_err().status, 503);

    assert_eq!(bot.events(&accept).await.unwrap(), []);
    assert_eq!(bot.fake.server.world().files["report.csv"], "a,b");
    let [link] = bot.fake.replies(0).try_into().unwrap();
    assert!(link.activity["attachments"][0].string("contentType").ends_with("file.info"));
    assert_eq!(bot.events(&accept).await.unwrap_err().status, 410);
}

#[tokio::test]
async fn a_declined_file_is_dropped_and_a_channel_takes_only_pictures() {
    let (bot, file) = (Bot::new(Place::Personal).await, File::new("report.csv", "text/csv", "a,b"));
    bot.send(&bot.thread().await, Content::File(&file)).await.unwrap();
    let [accept, decline] = ["accept", "decline"].map(|action| bot.fake.consent(0, action).unwrap());
    bot.events(&decline).await.unwrap();
    assert!(bot.events(&accept).await.is_err() && bot.fake.replies(0).is_empty());
    assert_eq!(bot.teams.person_of("file//ann/key"), Some(("".into(), "ann".into())));

    let bot = Bot::new(Place::Channel).await;
    assert_eq!(bot.send(&bot.thread().await, Content::File(&file)).await.unwrap_err().failure, Failure::BadFormatting);
}

#[tokio::test]
async fn history_pages_back_and_keeps_a_threads_first_message() {
    for (place, first) in [(Place::Channel, "Hello"), (Place::Group, "m60")] {
        let bot = Bot::new(place).await;
        let thread = bot.thread().await;
        (0..120).for_each(|number| drop(bot.fake.write(0, json!({ "text": format!("m{number}") }))));
        let page = bot.teams.read(&thread, None, 60).await.unwrap();
        assert!(page.messages[0].message.text.ends_with(first) && page.messages[59].message.text.ends_with("m119"));

        bot.fake.server.inject_when(|call| call.query.given("$skiptoken").is_some(), Trouble::Outage);
        assert!(bot.teams.read(&thread, None, 60).await.unwrap().partial);
        bot.fake.server.world().may_read = false;
        assert!(bot.teams.read(&thread, None, 60).await.unwrap_err().detail.contains("ChannelMessage.Read.Group"));
    }
}

#[tokio::test]
async fn a_post_in_doubt_is_found_and_an_earlier_one_with_the_same_words_is_not() {
    let bot = Bot::new(Place::Channel).await;
    let (thread, card, key) = (bot.thread().await, Card::new("Order"), SendKey("key".into()));
    for content in [markdown("**Done**, see [it](https://example.com):\n\n- a < b\n- `c`"), Content::Card(&card)] {
        let since = Timestamp::now();
        let find = async || bot.teams.find(&thread, Post { key: &key, content, role: Role::Answer }, since).await;
        bot.send(&thread, content).await.unwrap();
        assert_eq!(find().await.unwrap(), None);
        bot.fake.inject(Trouble::LostResponse);
        bot.send(&thread, content).await.unwrap_err();
        assert_eq!(&*find().await.unwrap().unwrap(), bot.fake.replies(0).pop().unwrap().activity.string("id"));
    }
}

#[tokio::test]
async fn after_a_restart_an_earlier_post_is_not_taken_for_one_that_never_went() {
    let (bot, key) = (Bot::new(Place::Channel).await, SendKey("next".into()));
    let (thread, start) = (bot.thread().await, Timestamp::now());
    let [first, second] = ["a.png", "b.png"].map(|name| File::new(name, "image/png", name));
    let pairs = [(Content::File(&first), Content::File(&second)), (markdown("?"), markdown("!"))];
    for (earlier, content) in pairs {
        // With its answer lost, the adapter knows as little of it as a new process would.
        bot.fake.inject(Trouble::LostResponse);
        bot.send(&thread, earlier).await.unwrap_err();
        let post = Post { key: &key, content, role: Role::Answer };
        assert_eq!(bot.teams.find(&thread, post, start).await.unwrap(), None);
    }
    bot.fake.inject(Trouble::LostResponse);
    bot.send(&thread, markdown("Done")).await.unwrap_err();
    let post = Post { key: &key, content: markdown("Done"), role: Role::Answer };
    let soon = Timestamp::now() + std::time::Duration::from_secs(3);
    assert_eq!(bot.teams.find(&thread, post, soon).await.unwrap(), None);
    assert!(bot.teams.find(&thread, post, start).await.unwrap().is_some());
}
