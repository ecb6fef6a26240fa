//! The cursor, invites and encrypted rooms.

use channels_fake::Reply;

use crate::support::*;

const NEW: &str = "!new:example.org";

#[tokio::test]
async fn nothing_from_before_the_first_start_is_heard_and_all_of_an_outage_is() {
    let fake = fake::platform().await.unwrap();
    let say = |text: &str| fake.server.world().send(ROOM, ANN, MESSAGE, words(text));
    say("Old");
    let mut alone = Alone::start(fake.settings()).await;
    alone.stop().await;
    let missed: Vec<_> = (0..250).map(|number| number.to_string()).collect();
    missed.iter().for_each(|text| drop(say(text)));
    alone.listen().await;
    assert_eq!(alone.heard(), missed);
}

#[tokio::test]
async fn the_cursor_stays_behind_what_could_not_be_stored() {
    let (fake, mut alone) = Alone::on_fake().await;
    alone.host.refuse(true);
    fake.server.world().send(ROOM, ANN, MESSAGE, words("Kept"));
    assert_eq!(alone.failure().await, Failure::Transient);
    alone.host.refuse(false);
    alone.listen().await;
    assert_eq!(alone.heard(), ["Kept"]);
}

#[tokio::test]
async fn a_new_room_is_heard_from_the_invite_on() {
    let (fake, mut alone) = Alone::on_fake().await;
    alone.stop().await;
    let id = {
        let mut world = fake.server.world();
        world.create(NEW, &[ANN]);
        world.send(NEW, ANN, MESSAGE, words("Before"));
        world.set_member(NEW, ANN, BOT, "invite");
        world.send(NEW, ANN, MESSAGE, words("After"))
    };
    alone.listen().await;
    assert_eq!(alone.hears(&id).await.thread.kind, ThreadKind::Direct);
    assert_eq!(alone.heard(), ["After"]);

    fake.server.world().set_member(NEW, ANN, BOB, "invite");
    let id = fake.server.world().send(NEW, ANN, MESSAGE, words("Three"));
    assert_eq!(alone.hears(&id).await.thread.kind, ThreadKind::Thread);
}

#[tokio::test]
async fn invites_are_accepted_by_user_room_or_server_and_otherwise_declined() {
    let fake = fake::platform().await.unwrap();
    let channel = fake.adapter().unwrap().allow([ANN, "!listed:far.example", "role:near.example"]);
    let _running = serve(channel, &MemoryState::new()).await;
    for (room, inviter, outcome) in [
        ("!a:example.org", ANN, "join"),
        ("!b:example.org", BOB, "leave"),
        ("!listed:far.example", "@eve:far.example", "join"),
        ("!c:near.example", "@sam:near.example", "join"),
        ("!d:near.example", "@sam:near.example.far.example", "leave"),
    ] {
        fake.server.world().set_member(room, inviter, BOT, "invite");
        until(|| fake.server.world().membership(room) != "invite").await;
        assert_eq!(fake.server.world().membership(room), outcome, "{room}");
    }
}

#[tokio::test]
async fn an_empty_allow_list_declines_every_invite() {
    let fake = fake::platform().await.unwrap();
    let _running = serve(fake.adapter().unwrap().allow(Vec::<String>::new()), &MemoryState::new()).await;
    fake.server.world().set_member(NEW, ANN, BOT, "invite");
    until(|| fake.server.world().membership(NEW) != "invite").await;
    assert_eq!(fake.server.world().membership(NEW), "leave");
}

#[tokio::test]
async fn what_was_said_between_a_kick_and_a_new_invite_is_not_heard() {
    let (fake, alone) = Alone::on_fake().await;
    let id = fake.server.world().send(ROOM, ANN, MESSAGE, words("First"));
    alone.hears(&id).await;
    let id = {
        let mut world = fake.server.world();
        world.set_member(ROOM, ANN, BOT, "leave");
        world.send(ROOM, ANN, MESSAGE, words("Private"));
        world.set_member(ROOM, ANN, BOT, "invite");
        world.send(ROOM, ANN, MESSAGE, words("Back"))
    };
    alone.hears(&id).await;
    assert_eq!(alone.heard(), ["First", "Back"]);
}

#[tokio::test]
async fn a_join_that_must_wait_holds_up_no_message_and_outlasts_a_restart() {
    let (fake, mut alone) = Alone::on_fake().await;
    fake.server.inject("POST */join", Reply::new(429, json!({ "errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 700 })));
    let before = alone.host.connections();
    fake.server.world().set_member(NEW, ANN, BOT, "invite");
    until(|| alone.host.connections() > before && !fake.server.calls("POST */join").is_empty()).await;
    let id = fake.server.world().send(ROOM, ANN, MESSAGE, words("Meanwhile"));
    alone.hears(&id).await;
    alone.stop().await;
    alone.listen().await;
    until(|| fake.server.world().membership(NEW) == "join").await;
}

#[tokio::test]
async fn an_encrypted_room_is_told_once_and_only_for_someone_allowed() {
    let (fake, state) = (fake::platform().await.unwrap(), MemoryState::new());
    let notices = || fake.server.calls("PUT */send/m.room.message/unreadable*").len();
    for (round, (sender, expected)) in [(BOB, 0), (ANN, 1), (ANN, 1)].into_iter().enumerate() {
        let running = serve(fake.adapter().unwrap().allow([ANN]), &state).await;
        // The second answer comes by a later sync than the one that could lead to a notice.
        for turn in 1..=2 {
            fake.server.world().send(ROOM, sender, "m.room.encrypted", json!({ "ciphertext": "AwgA" }));
            fake.server.world().send(ROOM, ANN, MESSAGE, words(BOT));
            let is_answer = |event: &&Value| event["content"]["body"] == "Hello";
            until(|| fake.server.world().sent(ROOM).iter().filter(is_answer).count() == round * 2 + turn).await;
        }
        assert_eq!(notices(), expected, "round {round}");
        until(|| state.is_idle()).await;
        drop(running);
        state.restart();
    }
}
