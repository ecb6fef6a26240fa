//! Against a real homeserver.

mod client;
mod killed;

use channels_adapter_kit::api::Method;
use channels_core::File;
use channels_testkit::ScriptedPerson;
use client::Client;

use crate::support::*;

/// A listening bot, and a person in a room with it.
async fn together() -> (Alone, Client, Client, String) {
    let (bot, ann) = (Client::register().await, Client::register().await);
    let alone = Alone::start(bot.settings()).await;
    let room = ann.create(json!({ "invite": [bot.id], "is_direct": true })).await;
    ann.sees_member(&room, &bot, "join").await;
    (alone, bot, ann, room)
}

#[tokio::test]
#[ignore = "needs Synapse: cargo xtask with-synapse"]
async fn a_room_is_heard_from_the_invite_on_and_through_a_gap() {
    let (bot, ann) = (Client::register().await, Client::register().await);
    let mut alone = Alone::start(bot.settings()).await;
    alone.stop().await;
    let room = ann.create(json!({})).await;
    ann.send(&room, MESSAGE, words("Before")).await;
    ann.invite(&room, &bot).await;
    let first = ann.send(&room, MESSAGE, words("0")).await;
    alone.listen().await;
    assert_eq!(alone.hears(&first).await.thread.kind, ThreadKind::Direct);
    // Once this is heard, the cursor is past the first.
    alone.hears(&ann.send(&room, MESSAGE, words("1")).await).await;
    alone.stop().await;

    let said: Vec<_> = (0..110).map(|number| number.to_string()).collect();
    for text in &said[2..] {
        ann.send(&room, MESSAGE, words(text)).await;
    }
    alone.listen().await;
    let mut heard = alone.heard();
    heard.dedup();
    assert_eq!(heard, said);

    ann.invite(&room, &Client::register().await).await;
    assert_eq!(alone.hears(&ann.send(&room, MESSAGE, words("Three")).await).await.thread.kind, ThreadKind::Thread);
}

#[tokio::test]
#[ignore = "needs Synapse: cargo xtask with-synapse"]
async fn a_message_that_races_the_join_is_heard() {
    let (bot, ann) = (Client::register().await, Client::register().await);
    let alone = Alone::start(bot.settings()).await;
    for _ in 0..3 {
        let room = ann.create(json!({ "invite": [bot.id] })).await;
        alone.hears(&ann.send(&room, MESSAGE, words("At once")).await).await;
    }
}

#[tokio::test]
#[ignore = "needs Synapse: cargo xtask with-synapse"]
async fn a_reply_notifies_the_person() {
    let (alone, _, ann, room) = together().await;
    let id = alone.send("a", &ThreadRef::new(ThreadKind::Direct, room.as_str()), markdown("Done")).await.unwrap();
    assert!(ann.notifications().await.iter().any(|it| it["event"]["event_id"] == *id));
}

#[tokio::test]
#[ignore = "needs Synapse: cargo xtask with-synapse"]
async fn synapse_takes_each_kind_of_call() {
    let (alone, bot, ann, room) = together().await;
    let mut asked = alone.hears(&ann.send(&room, MESSAGE, words("Question")).await).await;
    let direct = alone.adapter.direct_messages().unwrap();
    assert_eq!(direct.open(&"".into(), &ann.id.as_str().into()).await.unwrap().id, asked.thread.id);
    let stranger = channels_core::UserId(Client::register().await.id);
    assert_eq!(direct.open(&"".into(), &stranger).await.unwrap(), direct.open(&"".into(), &stranger).await.unwrap());

    let member = json!({ "membership": "join", "displayname": "Ann" });
    ann.call(Method::PUT, &["rooms", &room, "state", "m.room.member", &ann.id], member).await;
    alone.adapter.enrich(&mut asked).await.unwrap();
    assert_eq!(asked.author.name, "Ann");

    let thread = ThreadRef::new(ThreadKind::Thread, room.as_str()).with_topic(&asked.key);
    let (editor, status) = (alone.adapter.editor().unwrap(), alone.adapter.status().unwrap());
    status.set(&thread, Some("")).await.unwrap();
    status.set(&thread, None).await.unwrap();
    let id = alone.send("a", &thread, markdown("Draft")).await.unwrap();
    assert_eq!(alone.send("a", &thread, markdown("Draft")).await.unwrap(), id);
    let longest = format!("**{}**", "a".repeat(alone.adapter.abilities(&thread).edit_limit.max - 4));
    editor.edit(&thread, &id, markdown(&longest), None).await.unwrap();
    let error = editor.edit(&thread, &id, markdown(&"& ".repeat(10_000)), None).await.unwrap_err();
    assert_eq!(error.failure, Failure::TooLong);
    editor.edit(&thread, &id, markdown("Answer"), None).await.unwrap();
    let mistake = alone.send("b", &thread, markdown("Mistake")).await.unwrap();
    for _ in 0..2 {
        editor.delete(&thread, &mistake).await.unwrap();
    }
    for (thread, texts) in [(&thread, &["Question", "Answer"][..]), (&asked.thread, &["Question"])] {
        let page = alone.adapter.history().unwrap().read(thread, None, 10).await.unwrap();
        assert_eq!(page.messages.iter().map(|earlier| &*earlier.message.text).collect::<Vec<_>>(), texts);
        assert!(!page.partial);
    }

    for (add, shown) in [(true, 1), (true, 1), (false, 0), (false, 0), (true, 1)] {
        alone.adapter.reactions().unwrap().react(&thread, &id, "+1", add).await.unwrap();
        let events = ann.events(&room).await;
        assert_eq!(events.iter().filter(|event| event["content"]["m.relates_to"]["key"] == "👍").count(), shown);
    }

    let file = File::new("a b.bin", "application/octet-stream", (0..=255).collect::<Vec<u8>>());
    alone.send("c", &thread, Content::File(&file)).await.unwrap();
    let posted = ann.sees(&room, |event| event["sender"] == *bot.id && event["content"]["msgtype"] == "m.file").await;
    let shared = alone.hears(&ann.send(&room, MESSAGE, posted["content"].clone()).await).await;
    let attachment = &message(&shared).attachments[0];
    let bytes = alone.adapter.downloads().unwrap().download(&thread, attachment, 1000).await.unwrap();
    assert_eq!(File::new(&attachment.name, &attachment.mime_type, bytes), file);

    ann.call(Method::POST, &["rooms", &room, "kick"], json!({ "user_id": bot.id })).await;
    assert_eq!(alone.send("d", &thread, markdown("Hi")).await.unwrap_err().failure, Failure::Rejected);
}

#[tokio::test]
#[ignore = "needs Synapse: cargo xtask with-synapse"]
async fn a_stranger_is_declined_and_an_encrypted_room_is_told_once() {
    let (bot, ann, eve) = (Client::register().await, Client::register().await, Client::register().await);
    let owner = ScriptedPerson::new(channels_adapter_matrix::FACTORY).answer("MATRIX_BASE_URL", client::url());
    let owner = owner.answer("MATRIX_USERNAME", &bot.id).answer("MATRIX_PASSWORD", client::PASSWORD);
    assert_eq!(owner.connect().await.unwrap().problems, []);
    let _running = serve(owner.channel().unwrap().allow([ann.id.as_str()]), &MemoryState::new()).await;
    eve.sees_member(&eve.create(json!({ "invite": [bot.id] })).await, &bot, "leave").await;

    let encryption = json!({ "type": "m.room.encryption", "content": { "algorithm": "m.megolm.v1.aes-sha2" } });
    let room = ann.create(json!({ "invite": [bot.id], "initial_state": [encryption] })).await;
    let sealed = json!({ "algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "AwgA", "session_id": "s" });
    ann.send(&room, "m.room.encrypted", sealed.clone()).await;
    ann.sees(&room, |event| event["content"].string("body").contains("encrypted")).await;
    ann.send(&room, "m.room.encrypted", sealed).await;
    ann.send(&room, MESSAGE, words("In the clear")).await;
    ann.sees(&room, |event| event["content"]["body"] == "Hello").await;
    assert_eq!(ann.screen(&room, &bot).await.len(), 2);
    assert!(matches!(&owner.problems().await[..], [problem] if problem.what.contains("encrypted")));
}
