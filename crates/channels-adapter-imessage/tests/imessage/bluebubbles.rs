//! Reading a Mac's messages, and sending through it.

use std::sync::Arc;
use std::time::Duration;

use channels_adapter_imessage::fake::{ACCOUNT, FakeBlueBubbles, chat, refusal};
use channels_core::adapter::{Content, Failure, PlatformResult, Post, Role, SendKey, Text};
use channels_core::settings::TextFormat;
use channels_core::{Adapter, Event, EventKind, File, MessageId, MessageRef, ThreadKind, ThreadRef, Timestamp};
use channels_testkit::RecordingHost;
use channels_testkit::adapter_suite::FakePlatform;
use serde_json::{Value, json};

const HELLO: Content<'_> = Content::Text(Text { body: "Hello", format: TextFormat::Plain, mass_mentions: false });

struct Bench {
    fake: FakeBlueBubbles,
    adapter: Arc<dyn Adapter>,
    host: RecordingHost,
}

fn texts(events: &[Event]) -> Vec<&str> {
    events
        .iter()
        .filter_map(|event| if let EventKind::Message(it) = &event.kind { Some(&*it.text) } else { None })
        .collect()
}

impl Bench {
    /// The Mac has one message from before the first start.
    async fn new() -> Self {
        let fake = FakeBlueBubbles::start().await.unwrap();
        let bench = Self { adapter: fake.adapter().unwrap().adapter, fake, host: RecordingHost::new() };
        bench.write(&chat(0), "Before", json!({ "dateCreated": Timestamp::now().0 - 60_000 }));
        bench.adapter.start(bench.host.cx()).await.unwrap();
        bench.listen_until(|| bench.host.connections() > 0).await;
        bench
    }

    fn write(&self, chat: &str, text: &str, fields: Value) -> Value {
        let mut mac = self.fake.server.world();
        let mut row = mac.row(chat, text);
        fields.as_object().unwrap().iter().for_each(|(name, value)| row[name] = value.clone());
        mac.insert(row.clone());
        row
    }

    async fn listen_until(&self, is_done: impl Fn() -> bool) {
        let (cx, done) = (self.host.cx(), async {
            while !is_done() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        });
        tokio::select! {
            ended = self.adapter.listener().unwrap().listen(&cx) => panic!("{ended:?}"),
            waited = tokio::time::timeout(Duration::from_secs(60), done) => waited.unwrap(),
        }
    }

    /// The events for all that was written while nothing listened.
    async fn catch_up(&self) -> Vec<Event> {
        self.write(&chat(9), "End", json!({}));
        self.listen_until(|| texts(&self.host.events()).contains(&"End")).await;
        self.host.events().into_iter().filter(|event| texts(std::slice::from_ref(event)) != ["End"]).collect()
    }

    async fn thread(&self) -> ThreadRef {
        self.adapter.direct_messages().unwrap().open(&Default::default(), &"+15552000000".into()).await.unwrap()
    }

    async fn post(&self, content: Content<'_>) -> PlatformResult<MessageId> {
        let post = Post { key: &SendKey("k".into()), content, role: Role::Answer };
        self.adapter.send(&self.thread().await, post).await.map(Option::unwrap)
    }
}

#[tokio::test]
async fn all_that_came_while_down_arrives_in_order_and_nothing_older() {
    let bench = Bench::new().await;
    let (now, expected) = (Timestamp::now().0, (0..1100).map(|number| format!("n{number}")).collect::<Vec<_>>());
    for (text, number) in expected.iter().zip(0..) {
        // Dates need not follow the rows' order.
        bench.write(&chat(0), text, json!({ "dateCreated": now - number * 7 % 1000 }));
    }
    bench.write(&chat(0), "Synced from iCloud", json!({ "dateCreated": now - 3_600_000 }));
    assert_eq!(texts(&bench.catch_up().await), expected);
}

#[tokio::test]
async fn a_row_that_shows_after_a_later_one_is_not_skipped() {
    let bench = Bench::new().await;
    bench.write(&chat(0), "Slow", json!({}));
    bench.write(&chat(1), "Quick", json!({}));
    let hidden = std::cell::Cell::new(Some(bench.fake.server.world().rows.remove(1)));
    let reveal = || {
        let heard = bench.host.events().len();
        if heard == 1 {
            bench.fake.server.world().rows.extend(hidden.take());
        }
        heard == 2
    };
    bench.listen_until(reveal).await;
    assert_eq!(texts(&bench.host.events()), ["Quick", "Slow"]);
}

#[tokio::test]
async fn an_empty_row_waits_for_its_files() {
    let bench = Bench::new().await;
    // Dated ahead, so that it stays new for longer.
    bench.write(&chat(0), "", json!({ "dateCreated": Timestamp::now().0 + 4900 }));
    assert_eq!(bench.catch_up().await, []);
    let file = bench.fake.server.world().keep(File::new("a.heic", "image/heic", "a"));
    bench.fake.server.world().rows[1]["attachments"] = json!([file]);
    let has_it = |event: &Event| matches!(&event.kind, EventKind::Message(it) if it.attachments.len() == 1);
    bench.listen_until(|| bench.host.events().iter().any(has_it)).await;
}

#[tokio::test]
async fn a_reflected_reply_starts_no_turn_and_a_person_who_repeats_it_does() {
    let bench = Bench::new().await;
    bench.post(HELLO).await.unwrap();
    let reflection = bench.fake.echo(0).unwrap().value();
    let sent = reflection["dateCreated"].as_u64().unwrap();
    bench.fake.server.world().insert(reflection);
    bench.write(&chat(0), "From our own address", json!({ "handle": { "address": ACCOUNT.to_uppercase() } }));
    let again = bench.write(&chat(0), "Hello", json!({ "dateCreated": sent + 2500 }));
    let elsewhere = bench.write(&chat(1), "Hello", json!({ "dateCreated": sent }));
    let keys: Vec<_> = bench.catch_up().await.into_iter().map(|event| Value::from(event.key)).collect();
    assert_eq!(keys, [again["guid"].clone(), elsewhere["guid"].clone()]);
}

#[tokio::test]
async fn the_owner_of_the_macs_icloud_account_is_heard() {
    let bench = Bench::new().await;
    bench.write(&chat(0), "Hi", json!({ "handle": { "address": "owner@example.com" } }));
    assert_eq!(texts(&bench.catch_up().await), ["Hi"]);
}

#[tokio::test]
async fn a_chats_style_decides_whether_it_is_direct_whatever_its_id() {
    let bench = Bench::new().await;
    for style in [json!(45), json!(43), Value::Null] {
        bench.write(
            &chat(0),
            "Hi",
            json!({ "chats": [{ "guid": chat(0), "chatIdentifier": "+15552000000", "style": style }] }),
        );
    }
    let events = bench.catch_up().await;
    let kinds: Vec<_> = events.iter().map(|event| event.thread.kind).collect();
    assert_eq!(kinds, [ThreadKind::Direct, ThreadKind::Room, ThreadKind::Room]);
    assert_eq!(events[0].thread.id, bench.thread().await.id);
    assert_ne!(events[0].thread.id, events[1].thread.id);
}

#[tokio::test]
async fn tapbacks_replies_and_apps_are_told_apart() {
    let bench = Bench::new().await;
    let (ours, group) = (bench.post(HELLO).await.unwrap(), "iMessage;+;chat1");
    bench.write(
        group,
        "Liked “Hello”",
        json!({ "associatedMessageType": "-like", "associatedMessageGuid": format!("p:0/{ours}") }),
    );
    bench.write(group, "Yes", json!({ "threadOriginatorGuid": ours }));
    bench.write(group, "", json!({ "balloonBundleId": "com.apple.Handwriting.HandwritingProvider" }));
    let kinds: Vec<_> = bench.catch_up().await.into_iter().map(|event| event.kind).collect();
    let [EventKind::Reaction(tapback), EventKind::Message(reply), EventKind::Message(app)] = &kinds[..] else {
        panic!("{kinds:?}")
    };
    assert_eq!((&tapback.message, &*tapback.emoji, tapback.added), (&ours, "👍", false));
    assert_eq!((reply.is_mention, reply.quote.as_deref()), (true, Some("Hello")));
    assert_eq!(app.text, "[A kind of message that this bot cannot read: HandwritingProvider]");
}

#[tokio::test]
async fn a_send_that_fails_later_is_reported() {
    let bench = Bench::new().await;
    let id = bench.post(HELLO).await.unwrap();
    bench.fake.server.world().rows[1]["error"] = 22.into();
    bench.listen_until(|| !bench.host.events().is_empty()).await;
    let EventKind::Undelivered(report) = bench.host.events().remove(0).kind else { panic!() };
    assert_eq!((report.post, &*report.reason), (MessageRef::Id(id), "Messages reported error 22"));
}

#[tokio::test]
async fn refusals_say_what_to_do_next_and_quote_no_message() {
    let bench = Bench::new().await;
    for (reply, failure) in [
        (refusal(500, "iMessage Error", "Message failed to send!", json!({ "error": 22 })), Failure::Rejected),
        (refusal(500, "iMessage Error", "osascript -e 'send \"Hello\"' failed", Value::Null), Failure::Unknown),
        (refusal(400, "Validation Error", "Message is already queued to be sent!", Value::Null), Failure::Unknown),
    ] {
        bench.fake.server.inject("*/text", reply);
        let error = bench.post(HELLO).await.unwrap_err();
        assert!(error.failure == failure && !error.detail.contains("Hello"), "{error:?}");
    }
}

#[tokio::test]
async fn an_earlier_post_with_the_same_words_is_not_the_one_in_doubt() {
    let bench = Bench::new().await;
    let since = Timestamp::now();
    bench.post(HELLO).await.unwrap();
    let (post, thread) = (Post { key: &SendKey("b".into()), content: HELLO, role: Role::Answer }, bench.thread().await);
    assert_eq!(bench.adapter.read_back().unwrap().find(&thread, post, since).await.unwrap(), None);
}

#[tokio::test]
async fn without_the_private_api_text_and_files_still_go() {
    let bench = Bench::new().await;
    bench.fake.server.world().lacks_private_api = true;
    bench.adapter.start(bench.host.cx()).await.unwrap();
    assert!(bench.adapter.reactions().is_none() && bench.adapter.abilities(&bench.thread().await).status.is_none());
    bench.post(HELLO).await.unwrap();
    bench.post(Content::File(&File::new("../\"a\".txt", "text/plain", "a"))).await.unwrap();
    assert_eq!(bench.fake.replies(0)[1]["attachments"][0]["transferName"], "__a_.txt");
}
