use channels_agent::adapter::{Call, Failure};
use channels_testkit::state_suite::fill_store;
use channels_testkit::{Fault, MemoryAdapter, Step};
use futures_util::StreamExt;

use super::*;

async fn threads(server: &Runtime, query: ConversationQuery) -> (Vec<String>, Option<String>) {
    let page = server.admin().conversations(query).await.unwrap();
    (page.items.into_iter().map(|found| found.id.thread).collect(), page.next)
}

#[tokio::test(start_paused = true)]
async fn conversations_are_listed_by_activity_across_channels_and_can_be_narrowed() {
    let (world, second) = (world(), MemoryAdapter::new());
    let server = world.start(world.agent().adapter(second.clone().named("second"))).await;
    let (ann, bo, cy) = (world.chat.dm("ann"), second.dm("bo"), world.chat.thread("t", "cy"));
    for person in [&ann, &bo, &cy, &ann] {
        ask(person, "hi").await;
    }
    server.admin().pause(&address(&cy)).await.unwrap();
    settle().await;
    let all = ConversationQuery::default;
    let (first, cursor) = threads(&server, ConversationQuery { limit: Some(2), ..all() }).await;
    assert_eq!(first, ["general#t", "dm-ann"]);
    for (query, expected) in [
        (ConversationQuery { cursor, ..all() }, "dm-bo"),
        (ConversationQuery { channel: Some("second".into()), ..all() }, "dm-bo"),
        (ConversationQuery { paused: true, ..all() }, "general#t"),
        (ConversationQuery { thread: Some("dm-ann".into()), ..all() }, "dm-ann"),
    ] {
        assert_eq!(threads(&server, query).await, (vec![expected.to_owned()], None));
    }
    let summary = server.admin().conversation(&id(&cy)).await.unwrap().summary;
    assert_eq!(
        (summary.paused, summary.excerpt.as_deref(), summary.author.unwrap().name),
        (true, Some("ok"), "cy".into())
    );
    server.admin().resume(&address(&cy)).await.unwrap();
    settle().await;
    assert_eq!(threads(&server, ConversationQuery { paused: true, ..all() }).await, (vec![], None));
    let unknown = server.admin().conversation(&id(&world.chat.dm("nobody"))).await;
    assert!(matches!(unknown, Err(AdminError::NotFound(_))));
}

#[tokio::test(start_paused = true)]
async fn a_transcript_shows_calls_approvals_and_an_operators_reply_and_decisions_are_listed() {
    let (world, diary) = (world(), Diary::default());
    let server = world.start(world.agent().tool(diary.tool("delete").require_approval())).await;
    let (admin, dm) = (server.admin(), world.chat.dm("ann"));
    for (path, approved) in [("a", true), ("b", false)] {
        world.model.push(call("delete", path));
        tell(&dm, "delete it").await;
        let detail = admin.conversation(&id(&dm)).await.unwrap();
        assert_eq!((detail.summary.activity, outcomes(&server).await.pop()), (Activity::Waiting, Some(Outcome::Asked)));
        admin.decide(&detail.approvals[0].code, approved, operator()).await.unwrap();
        settle().await;
    }
    let newest = admin.decisions(None, 1).await.unwrap();
    let older = admin.decisions(newest.next.as_deref(), 1).await.unwrap();
    assert_eq!((newest.items[0].approved, older.items[0].approved, older.next), (false, true, None));

    admin.post(&admin.address(&id(&dm)).await.unwrap(), "A person here.".into(), "k").await.unwrap();
    settle().await;
    let last = admin.transcript(&id(&dm), None, 12).await.unwrap();
    let first = admin.transcript(&id(&dm), last.earlier, 12).await.unwrap();
    assert_eq!((&last.lines[11].from, &*last.lines[11].text, first.earlier), (&Speech::Post, "A person here.", None));
    let from: Vec<_> = first.lines.iter().map(|line| &line.from).collect();
    assert!(
        matches!(from[..], [Speech::Person { .. }, Speech::Agent { calls }, Speech::Tool { .. }] if calls[0].name == "delete"),
        "{from:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_conversation_is_followed_and_taken_over_from_another_instance_during_its_first_turn() {
    let world = world_on(MemoryAdapter::bare().build());
    let (other, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    let _holder = world.start(world.agent()).await;
    let mut news = other.admin().follow(&id(&dm), 0).unwrap();
    world.model.push(Step::hang());
    dm.say("help").await;
    let Some(Live::State(detail)) = news.next().await else { panic!("its state comes first") };
    assert_eq!(detail.queued[0].text, "help");
    let address = other.admin().address(&id(&dm)).await.unwrap();
    other.admin().pause(&address).await.unwrap();
    other.admin().post(&address, "Hello.".into(), "k").await.unwrap();
    settle().await;
    let (lines, state) = ([news.next().await, news.next().await], news.next().await);
    assert!(
        matches!(&lines, [Some(Live::Line(a)), Some(Live::Line(b))] if a.text == "help" && b.text == "Hello."),
        "{lines:?}"
    );
    assert!(matches!(&state, Some(Live::State(now)) if now.summary.paused && now.queued.is_empty()), "{state:?}");
    drop(other);
    assert_eq!(news.next().await, None);
}

#[tokio::test(start_paused = true)]
async fn discarded_work_is_gone_with_its_file() {
    let world = world();
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.chat.inject(Call::Post, Fault::fail(Failure::Rejected));
    server.admin().post(&address(&dm), png("chart").into(), "k").await.unwrap();
    settle().await;
    let parked = server.admin().parked(None, 9).await.unwrap().remove(0);
    server.admin().discard(&parked.id).await.unwrap();
    assert_eq!((server.admin().parked(None, 9).await.unwrap(), world.stored_files()), (vec![], 0));
    assert!(matches!(server.admin().retry(&parked.id).await.map_err(AdminError::from), Err(AdminError::NotFound(_))));
}

#[tokio::test(start_paused = true)]
async fn a_filled_store_works_like_a_real_one() {
    let world = world();
    fill_store(&world.state, "support/memory", 3, 2).await.unwrap();
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("user1"));
    assert_eq!(outcomes(&server).await, [Outcome::Answered; 6]);
    assert_eq!(server.admin().address(&id(&dm)).await.unwrap(), address(&dm));
    tell(&dm, "and now?").await;
    assert_eq!(world.prompt().messages.len(), 5);
}
