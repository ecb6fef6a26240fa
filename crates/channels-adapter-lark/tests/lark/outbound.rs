use channels_core::display::{Task, TaskStatus};
use channels_core::markdown::{Document, Options};
use channels_core::{Button, Card, EventKind, File, Select, ThreadKind, ThreadRef};

use crate::support::*;

fn streamer<'a>(lark: &'a dyn Adapter, thread: &ThreadRef) -> &'a dyn Streamer {
    let Some(Streaming::Native { streamer, .. }) = lark.abilities(thread).streaming else { panic!() };
    streamer
}

fn update<'a>(whole: &'a str, tasks: &'a [Task]) -> StreamUpdate<'a> {
    StreamUpdate { delta: whole, whole, tasks, grouped: false }
}

#[tokio::test]
async fn a_reply_goes_as_near_to_its_thread_as_it_can() {
    let bot = Bot::new().await;
    let place = async |thread: &ThreadRef| {
        let posted = bot.posted(&bot.send(thread, markdown("Hi")).await.unwrap());
        (posted.root, posted.thread.is_some())
    };
    let (one, two) = (bot.say(GROUP, None, "one").await, bot.say(GROUP, None, "two").await);
    assert_eq!(place(&one.thread).await, (Some(one.key), true));
    bot.fake.server.world().refuses_threads = true;
    assert_eq!(place(&two.thread).await, (Some(two.key.clone()), false));
    bot.fake.server.world().messages.get_mut(&two.key).unwrap().is_recalled = true;
    assert_eq!(place(&two.thread).await, (None, false));
}

#[tokio::test]
async fn refusals_are_classed_and_quote_nothing() {
    let bot = Bot::new().await;
    let thread = bot.say(DM, None, "hi").await.thread;
    let refused = async |thread: &ThreadRef, text: &str| bot.send(thread, markdown(text)).await.unwrap_err();
    assert_eq!(refused(&thread, &"\"".repeat(10_000)).await.failure, Failure::TooLong);
    let tables = refused(&thread, &"| a |\n|---|\n\n".repeat(6)).await;
    assert_eq!(
        (tables.failure, &*tables.detail),
        (Failure::BadFormatting, "Lark answered 400 230099: Failed to create card content")
    );
    let outside = refused(&ThreadRef::new(ThreadKind::Room, "oc_other"), "Hi").await;
    assert!(outside.failure == Failure::Rejected && outside.detail.contains("add the bot"), "{outside}");
}

#[tokio::test]
async fn a_token_is_kept_until_it_is_refused() {
    let bot = Bot::new().await;
    let thread = bot.say(DM, None, "hi").await.thread;
    for (token, grants) in [(0, 1), (1, 2), (1, 2)] {
        bot.fake.server.world().token = token;
        bot.send(&thread, markdown("Hi")).await.unwrap();
        assert_eq!(bot.fake.server.calls("POST *tenant_access_token*").len(), grants);
    }
}

#[tokio::test]
async fn no_way_of_writing_notifies_the_group_or_shows_a_remote_image() {
    const LOUD: &str = "<at id=all></at> &lt;at id=all> <AT id=all> ![x](https://a.example/x.png)";
    let bot = Bot::new().await;
    let thread = bot.say(GROUP, None, "hi").await.thread;
    let text = Document::parse(LOUD).render(bot.lark.abilities(&thread).dialect, Options::default());
    let card = Card::default().text(LOUD).field("<at id=all>", "<at id=all>").table([["<at id=all>"]]);
    let task = Task { id: "1".into(), title: "<at id=all>".into(), status: TaskStatus::Error, output: None };
    for id in [
        bot.send(&thread, markdown(&text)).await.unwrap(),
        bot.send(&thread, Content::Card(&card)).await.unwrap(),
        streamer(&*bot.lark, &thread).open(&thread, update("", &[task])).await.unwrap(),
    ] {
        let shown = bot.shown(&id).to_lowercase();
        assert!(shown.contains("id=all") && !shown.contains("<at"), "{shown}");
    }
}

#[tokio::test]
async fn a_press_or_a_choice_comes_back_to_its_conversation_and_a_note_stays_private() {
    let bot = Bot::new().await;
    let card = Card::new("Pick").button(Button::new("go", "Go").value("7")).link("Docs", "https://a.example");
    let card = card.select(Select::new("size", "Size").option("Big", "9"));
    for (chat, label, id, value) in [(GROUP, "Go", "go", "7"), (DM, "Big", "size", "9")] {
        let thread = bot.say(chat, None, "hi").await.thread;
        let posted = bot.posted(&bot.send(&thread, Content::Card(&card)).await.unwrap());
        let press = bot.fake.server.world().press(&posted, ANN, label).unwrap();
        let event = bot.deliver(&press).await.unwrap();
        let EventKind::Action(action) = &event.kind else { panic!() };
        assert_eq!((&event.thread.id, &*action.id, action.value.as_deref()), (&thread.id, id, Some(value)));

        bot.lark.acknowledger().unwrap().acknowledge(&thread, &event.author, action, Some("Not yours")).await.unwrap();
        let note = bot.fake.server.world().messages.all().next_back().unwrap().clone();
        assert_eq!((&*note.chat, &*bot.shown(&note.id)), (DM, "Not yours"));
    }
}

#[tokio::test]
async fn a_stream_shows_its_tasks_and_another_instance_can_finish_it() {
    let bot = Bot::new().await;
    let (thread, key) = (bot.say(DM, None, "hi").await.thread, SendKey("key".into()));
    let task = |id: &str, status| [Task { id: id.into(), title: id.into(), status, output: None }];
    let own = streamer(&*bot.lark, &thread);
    let id = own.open_once(&thread, update("", &task("find", TaskStatus::InProgress)), &key).await.unwrap();
    own.append(&thread, &id, update("One", &task("read", TaskStatus::InProgress))).await.unwrap();
    own.append(&thread, &id, update("One two", &task("find", TaskStatus::Complete))).await.unwrap();
    assert_eq!(bot.shown(&id), "✅ find\n\n⏳ read\n\nOne two");
    // This is how the runtime finds a stream whose id a crash has lost.
    let found = bot.lark.send(&thread, Post { key: &key, content: markdown("…"), role: Role::Answer }).await;
    assert!(id.starts_with(&format!("{}:", found.unwrap().unwrap())));

    tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    let successor = bot.fake.adapter().unwrap().adapter;
    let other = streamer(&*successor, &thread);
    other.close(&thread, &id, update("One two three", &[]), &key).await.unwrap();
    assert_eq!(bot.shown(&id), "One two three");
    assert_eq!(other.append(&thread, &id, update("More", &[])).await.unwrap_err().failure, Failure::StreamEnded);
    successor.editor().unwrap().edit(&thread, &id, markdown("Rewritten"), None).await.unwrap();
    assert_eq!(bot.shown(&id), "Rewritten");
}

#[tokio::test]
async fn an_image_that_lark_cannot_read_goes_as_a_file() {
    let bot = Bot::new().await;
    let thread = bot.say(DM, None, "hi").await.thread;
    for (bytes, kind) in [(&b"\x89PNG"[..], "image"), (b"not a picture", "file")] {
        let id = bot.send(&thread, Content::File(&File::new("图.png", "image/png", bytes))).await.unwrap();
        assert_eq!(bot.posted(&id).kind, kind);
    }
}

#[tokio::test]
async fn a_reaction_is_given_by_emoji_short_code_or_larks_own_name() {
    let bot = Bot::new().await;
    let (said, reactions) = (bot.say(DM, None, "hi").await, bot.lark.reactions().unwrap());
    for (emoji, add) in [("👀", true), ("white_check_mark", true), ("❤", true), ("OnIt", true), ("eyes", false)] {
        reactions.react(&said.thread, &message(&said).id, emoji, add).await.unwrap();
    }
    assert_eq!(bot.posted(&said.key).reactions, ["DONE", "HEART", "OnIt"]);
}
