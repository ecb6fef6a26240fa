//! What the socket's events become.

use channels_core::{Deletion, Reaction};

use crate::support::*;

#[tokio::test]
async fn only_the_bots_whole_name_outside_code_is_a_mention() {
    let alone = Alone::listening().await;
    for (text, is_mention, addresses_others) in [
        ("@helper hi", true, false),
        ("Thanks, @Helper.", true, false),
        ("**@helper**: `a` b", true, false),
        ("it`s for @helper", true, false),
        ("```\na\n```\n@helper", true, false),
        ("@bob and @helper", true, false),
        ("@helper.two hi", false, true),
        ("@helpers hi", false, true),
        ("me@helper.example", false, false),
        ("see `@helper`", false, false),
        ("```\n@helper\n```", false, false),
        ("@channel lunch", false, false),
    ] {
        let event = alone.hear(|| alone.post(json!({ "message": text }))).await;
        let got = message(&event);
        assert_eq!((got.is_mention, got.addresses_others), (is_mention, addresses_others), "{text}");
    }
}

#[tokio::test]
async fn any_text_arrives_as_it_was_written() {
    const PIECES: [&str; 9] = ["@", "helper", "`", "```", ".", "_", "é", " ", "\r\n"];
    let (alone, mut random) = (Alone::listening().await, fastrand::Rng::with_seed(1));
    let text = |_| (0..random.usize(..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>();
    let texts: Vec<_> = (0..1000).map(text).filter(|text| !text.trim().is_empty()).collect();
    texts.iter().for_each(|text| drop(alone.post(json!({ "message": text }))));
    until(|| alone.host.events().len() == texts.len()).await;
    assert_eq!(alone.heard(), texts);
}

#[tokio::test]
async fn cards_are_read_unknown_posts_are_described_and_the_servers_own_are_left_out() {
    let alone = Alone::listening().await;
    alone.post(json!({ "type": "system_join_channel", "message": "@helper joined the channel." }));
    let card = json!({ "title": "Build", "text": "Failed", "fields": [{ "title": "Tries", "value": 2 }] });
    let hook = alone.hear(|| alone.post(json!({ "props": { "from_webhook": "true", "attachments": [card] } }))).await;
    assert_eq!((&*message(&hook).text, hook.author.is_bot), ("Build\nFailed\nTries: 2", true));
    let call = alone.hear(|| alone.post(json!({ "type": "custom_calls" }))).await;
    assert_eq!(message(&call).text, "[A kind of message that this bot cannot read: custom_calls]");
    assert_eq!((&*call.author.name, call.author.is_bot), ("ann", false));
}

#[tokio::test]
async fn a_dm_is_one_conversation_and_its_thread_is_answered_in_place() {
    let (alone, dm) = (Alone::listening().await, fake::dm(0));
    let opened = alone.adapter.direct_messages().unwrap().open(&"".into(), &ANN.into()).await.unwrap();
    let first = alone.hear(|| alone.post(json!({ "channel_id": dm, "message": "a" }))).await;
    let reply = alone.hear(|| alone.post(json!({ "channel_id": dm, "message": "b", "root_id": first.key }))).await;
    assert_eq!((&first.thread, &reply.thread.id), (&opened, &opened.id));
    assert_eq!(alone.send(&first.thread, markdown("c")).await.unwrap()["root_id"], "");
    assert_eq!(alone.send(&reply.thread, markdown("d")).await.unwrap()["root_id"], *first.key);
}

#[tokio::test]
async fn edits_reactions_and_deletions_come_in_their_posts_thread() {
    let alone = Alone::listening().await;
    let root = alone.hear(|| alone.post(json!({ "message": "Root" }))).await;
    let id = alone.hear(|| alone.post(json!({ "message": "Old", "root_id": root.key }))).await.key;
    let post =
        json!({ "id": id, "user_id": ANN, "channel_id": CHANNEL, "root_id": root.key, "message": "New", "edit_at": 1 });
    let about_post = |name| alone.fake.server.world().event(name, &post);
    let reaction = json!({ "reaction": json!({ "user_id": ANN, "post_id": id, "emoji_name": "+1" }).to_string() });
    let about_reaction = |name| json!({ "event": name, "data": reaction, "broadcast": { "channel_id": CHANNEL } });
    let thumb = |added| EventKind::Reaction(Reaction { message: id.as_str().into(), emoji: "+1".into(), added });
    for (frame, kind) in [
        (about_post("post_edited"), EventKind::Edit(Message::new(id.as_str(), "New"))),
        (about_reaction("reaction_added"), thumb(true)),
        (about_reaction("reaction_removed"), thumb(false)),
        (about_post("post_deleted"), EventKind::Delete(Deletion { message: id.as_str().into() })),
    ] {
        let mut event = alone.hear(|| alone.fake.server.world().broadcast(frame)).await;
        alone.adapter.enrich(&mut event).await.unwrap();
        assert_eq!((event.kind, &event.thread, &*event.author.name), (kind, &root.thread, "ann"));
    }
}
