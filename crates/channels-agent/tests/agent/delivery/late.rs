//! Posts that the platform accepts and later reports as failed, and replies that wait for the person to write.

use channels_agent::adapter::{Call, LateFailures, SendKey};
use channels_agent::admin::{FateQuery, Outcome};
use channels_agent::{Address, Author, Event, EventKind, File, MessageRef, Parked, Runtime, Undelivered};
use channels_testkit::{Posted, TestThread};

use super::*;

const DAY: Duration = Duration::from_secs(24 * 3600);
const WAYS: [LateFailures; 2] = [LateFailures::ByKey(DAY), LateFailures::ById(DAY)];

fn reporting(way: LateFailures) -> MemoryAdapterBuilder {
    MemoryAdapter::bare().profile(|profile| profile.late_failures = Some(way))
}

fn name(way: LateFailures, posted: &Posted) -> MessageRef {
    match way {
        LateFailures::ByKey(_) => MessageRef::Sent(posted.key.clone().unwrap()),
        LateFailures::ById(_) => MessageRef::Id(posted.id.clone()),
    }
}

fn report(at: &TestThread, post: MessageRef, failure: Failure) -> Event {
    let event = at.event(EventKind::Undelivered(Undelivered::new(post, failure.because("no such phone"))));
    Event { author: Author::default(), ..event }
}

async fn parked(server: &Runtime) -> Vec<Parked> {
    pass(5.0).await;
    server.admin().parked(None, 9).await.unwrap()
}

async fn unanswered(server: &Runtime) -> Vec<(Outcome, Option<String>)> {
    let fates = server.admin().fates(FateQuery { unanswered: true, ..FateQuery::default() }).await.unwrap();
    fates.items.into_iter().map(|fate| (fate.outcome, fate.detail)).collect()
}

fn address(dm: &TestThread) -> Address {
    Address::new("support", "memory", dm.message("").thread)
}

#[tokio::test(start_paused = true)]
async fn a_reported_reply_is_parked_once_with_its_reason_after_a_restart_and_can_be_retried() {
    for way in WAYS {
        let world = world(reporting(way).idempotency_keys(true));
        let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
        dm.say("hello").await;
        let reply = dm.replies(1).await.remove(0);
        pass(1.0).await;
        world.crash(server).await;
        let server = world.start(world.agent()).await;
        // The platform need not know the thread, and may report twice.
        for _ in 0..2 {
            let event = report(&world.chat.dm("unknown"), name(way, &dm.messages()[0]), Failure::Rejected);
            world.chat.deliver(event).await.unwrap();
        }
        let [work] = &parked(&server).await[..] else { panic!("one reply failed") };
        assert_eq!((&*work.reason, &work.address), ("no such phone", &address(&dm)));
        assert_eq!(unanswered(&server).await, [(Outcome::Parked, Some("no such phone".into()))]);

        server.admin().retry(&work.id).await.unwrap();
        assert_eq!(parked(&server).await, []);
        assert_eq!((dm.seen(), unanswered(&server).await), (vec![reply.clone(), reply], vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_report_that_outruns_the_answer_to_its_post_is_not_lost() {
    for way in WAYS {
        let world = world(reporting(way));
        world.chat.inject(Call::Post, Fault::delay(secs(3.0)).after_effect());
        let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
        dm.say("hello").await;
        pass(1.0).await;
        world.chat.deliver(report(&dm, name(way, &dm.messages()[0]), Failure::Rejected)).await.unwrap();
        assert_eq!(parked(&server).await.len(), 1);
        assert_eq!(unanswered(&server).await, [(Outcome::Parked, Some("no such phone".into()))]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_post_whose_answer_was_lost_is_either_made_again_or_parked() {
    let chat = || reporting(WAYS[0]);
    for (chat, posts, parks) in [(chat(), 2, 0), (chat().read_back(true), 1, 1), (chat().idempotency_keys(true), 1, 1)]
    {
        let world = world(chat);
        world.chat.inject(Call::Post, lost_answer());
        let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
        dm.say("hello").await;
        pass(0.01).await;
        world.chat.deliver(report(&dm, name(WAYS[0], &dm.messages()[0]), Failure::Rejected)).await.unwrap();
        pass(10.0).await;
        assert_eq!(
            (dm.seen().len(), parked(&server).await.len(), unanswered(&server).await.len()),
            (posts, parks, parks)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_part_that_failed_is_sent_again() {
    let world = world(reporting(WAYS[0]).limit(Limit::chars(60)));
    world.model.push(Step::text(format!("**{}**", numbered(40))));
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    dm.say("count").await;
    pass(5.0).await;
    let parts = dm.messages();
    assert!(parts.len() > 2);
    world.chat.deliver(report(&dm, name(WAYS[0], &parts[1]), Failure::Rejected)).await.unwrap();
    server.admin().retry(&parked(&server).await[0].id).await.unwrap();
    pass(5.0).await;
    assert_eq!(dm.seen()[parts.len()..], [parts[1].text.clone()]);
}

#[tokio::test(start_paused = true)]
async fn a_reported_file_is_kept_for_as_long_as_it_is_parked() {
    let world = world(reporting(WAYS[0]).file_bytes(100));
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    let file = File::new("a.txt", "text/plain", "abc");
    server.admin().post(&address(&dm), file.clone().into(), "k").await.unwrap();
    pass(5.0).await;
    world.chat.deliver(report(&dm, name(WAYS[0], &dm.messages()[0]), Failure::Rejected)).await.unwrap();
    let id = parked(&server).await.remove(0).id;
    tokio::time::sleep(DAY * 2).await;
    server.admin().retry(&id).await.unwrap();
    pass(5.0).await;
    assert_eq!(dm.messages()[1].file, Some(file));
}

#[tokio::test(start_paused = true)]
async fn a_report_about_a_post_of_someone_else_leaves_nothing() {
    let world = world(reporting(WAYS[0]));
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.chat.deliver(report(&dm, MessageRef::Sent(SendKey("other".into())), Failure::Rejected)).await.unwrap();
    assert_eq!(parked(&server).await, []);
    assert_eq!(server.admin().fates(FateQuery::default()).await.unwrap().items, []);
}

#[tokio::test(start_paused = true)]
async fn replies_past_the_window_wait_behind_one_invitation_and_go_first_when_the_person_writes() {
    let world = world(reporting(WAYS[0]).invitations(true));
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    server.admin().post(&address(&dm), "one".into(), "1").await.unwrap();
    pass(5.0).await;
    world.chat.deliver(report(&dm, name(WAYS[0], &dm.messages()[0]), Failure::WindowClosed)).await.unwrap();
    pass(5.0).await;
    for text in ["two", "three"] {
        world.chat.inject(Call::Post, Fault::fail(Failure::WindowClosed));
        server.admin().post(&address(&dm), text.into(), text).await.unwrap();
        pass(5.0).await;
    }
    let held = parked(&server).await;
    assert_eq!((held.len(), dm.seen()), (3, vec!["one".to_owned(), "[invitation]".to_owned()]));

    world.crash(server).await;
    let server = world.start(world.agent()).await;
    world.model.push(Step::text("welcome back"));
    dm.say("yes?").await;
    // An operator's retry at the same moment may find it gone, and must not double it.
    let _ = server.admin().retry(&held[1].id).await;
    assert_eq!(parked(&server).await, []);
    assert_eq!(dm.seen()[2..], ["one", "two", "three", "welcome back"]);
    assert_eq!(unanswered(&server).await, []);
}

#[tokio::test(start_paused = true)]
async fn an_invitation_that_fails_is_parked_and_starts_no_other() {
    let world = world(reporting(WAYS[0]).invitations(true));
    let (server, dm) = (world.start(world.agent()).await, world.chat.dm("ann"));
    world.chat.inject(Call::Post, Fault::fail(Failure::WindowClosed));
    server.admin().post(&address(&dm), "one".into(), "1").await.unwrap();
    pass(5.0).await;
    world.chat.deliver(report(&dm, name(WAYS[0], &dm.messages()[0]), Failure::WindowClosed)).await.unwrap();
    assert_eq!((parked(&server).await.len(), dm.seen()), (2, vec!["[invitation]".to_owned()]));
}
