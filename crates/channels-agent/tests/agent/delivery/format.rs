//! Payloads as format version 1 wrote them. They must open in every later release, so never edit one: add others.

use channels_agent::adapter::transcript::Item;
use channels_agent::adapter::{Content, Post, Role, SendKey, StreamUpdate, Streamer, Text};
use channels_agent::settings::TextFormat;
use channels_agent::{Adapter, Author, Bytes, Runtime, StateAdapter};
use channels_core::state::{Accepted, Changes, ConversationKey, Entry, Incoming, Log, Record, RecordKey};

use super::*;

/// What the records of the conversation below are named by.
const SCOPE: &str = "b7e091dc143fdbb9";
const HEAD: &str = r#""at":1790000000000,"thread":{"id":{"room":"dm-ann"},"kind":"direct"}"#;
const ANN: &str = r#"{"id":"ann","name":"Ann"}"#;

fn payload(json: &str) -> Bytes {
    format!("\x01{}", json.replace("HEAD", HEAD).replace("ANN", ANN)).into()
}

#[derive(Default)]
struct Stored<'a> {
    state: &'a str,
    /// The `input` of each event.
    inbox: &'a [&'a str],
    logs: &'a [(Log, &'a [&'a str])],
    records: &'a [(&'a str, &'a str, Bytes)],
}

/// Starts a server on a store that a crash left this way.
async fn open(world: &World, stored: Stored<'_>) -> Runtime {
    let key = ConversationKey { channel: "support/memory".into(), install: "".into(), thread: "dm-ann".into() };
    let incoming = |(at, input): (usize, &&str)| Incoming {
        key: key.clone(),
        lock: None,
        dedupe_key: format!("old{at}"),
        dedupe_ttl: secs(60.0),
        only_if_followed: false,
        follow: false,
        max_pending: 100,
        lease_for: Some(secs(60.0)),
        person: None,
        trace: None,
        payload: payload(&format!(r#"{{HEAD,"key":"old{at}","author":ANN,"input":{input}}}"#)),
    };
    let answers = world.state.accept(stored.inbox.iter().enumerate().map(incoming).collect()).await.unwrap();
    let Accepted::Leased(work) = &answers[0] else { panic!("{answers:?}") };
    let mut changes = Changes { state: Some(payload(stored.state)), ..Changes::default() };
    for (log, entries) in stored.logs {
        let entry = |(number, json): (u64, &&str)| (*log, Entry { number, person: None, payload: payload(json) });
        changes.append.extend((1..).zip(*entries).map(entry));
    }
    for (space, name, value) in stored.records {
        changes.records.push((RecordKey::new(*space, *name), Some(Record::new(value.clone()))));
    }
    world.state.commit(&work.lease, changes).await.unwrap();
    world.state.restart();
    let server = world.server(world.agent().tool(work_tool()));
    let server = server.configure(|settings| settings.max_age = Duration::MAX).start().await.unwrap();
    pass(10.0).await;
    server
}

async fn post_earlier(world: &World, key: &str, body: &str) {
    let content = Content::Text(Text { body, format: TextFormat::Markdown, mass_mentions: false });
    let post = Post { key: &SendKey(key.into()), content, role: Role::Answer };
    world.chat.send(&world.chat.dm("ann"), post).await.unwrap();
}

async fn stream_earlier(world: &World, delta: &str) {
    world.chat.open(&world.chat.dm("ann"), StreamUpdate { delta, ..StreamUpdate::default() }).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_stored_run_goes_on_with_its_memory_and_removes_its_preview() {
    let world = world(native());
    stream_earlier(&world, "Let me").await;
    world.model.push("Found it.");
    let stored = Stored {
        state: r#"{"identity":{"thread_id":"t-1","resource_id":"memory:ann"},"has_history":true,"last_memory":4,
            "last_send":0,"taken":{"events":[1],"route":"direct"},"handling":{"1":{"changes":[0],"done":false}},
            "crashes":1,"run":{"event":1,"sender":ANN,"memory_after":0,"steps":2,"stepping":false,
            "unsent":"Let me look.\n\n","step":4,"deferred":[],"calls":[{"call":{"id":"c2","name":"work",
            "arguments":{"seconds":1}},"memory_id":"c2","started":false,"is_approved":false,"resumed_with":null,
            "view":null}]},"preview":{"thread":{"id":{"room":"dm-ann"},"kind":"direct"},"is_stream":true,
            "messages":["m1"],"unknown":["0123456789abcdef",1790000000000]}}"#,
        inbox: &[r#"{"event":{"message":{"id":"m9","text":"where?"}}}"#],
        logs: &[(
            Log::Memory,
            &[
                r#"{"said":{"user":{"author":ANN,"id":"m9"}},"text":"where?"}"#,
                r#"{"said":{"assistant":{"calls":[{"id":"c1","name":"work","arguments":{}}],"opaque":[1]}},"text":"a"}"#,
                r#"{"said":{"tool":{"call":"c1","name":"work","is_error":false}},"text":"nothing"}"#,
                r#"{"said":{"assistant":{"calls":[{"id":"c2","name":"work","arguments":{"seconds":1}}]}},"text":"b"}"#,
            ],
        )],
        ..Stored::default()
    };
    let _server = open(&world, stored).await;
    let seen = world.chat.dm("ann").seen();
    assert!(seen.len() == 3 && seen[0] == "Let me look." && seen[2] == "Found it.", "{seen:?}");
    let prompt = format!("{:?}", world.model.prompts()[0].messages);
    assert!(["where?", "c1", "nothing", "c2", "worked"].iter().all(|piece| prompt.contains(piece)), "{prompt}");
    assert!(!prompt.contains("could not be read"));
}

#[tokio::test(start_paused = true)]
async fn a_stored_outbox_and_inbox_are_worked_off() {
    let world = world(native());
    post_earlier(&world, "k14", "two").await;
    stream_earlier(&world, "A str").await;
    post_earlier(&world, "k2", "Running").await;
    post_earlier(&world, "k3", "Doomed").await;
    let stored = Stored {
        state: r#"{"last_memory":0,"last_send":6,"sending":{"sent":4,"doubt":1790000000000,"failures":1}}"#,
        inbox: &[
            r#""pause""#,
            r#""resume""#,
            r#"{"post":{"plain":"Posted"}}"#,
            r#"{"resend":[{HEAD,"key":"k9","turn":1,"op":{"write":{"body":{"markdown":"Resent"}}}}]}"#,
            r#"{"wake":"woken"}"#,
        ],
        logs: &[(
            Log::Outbox,
            &[
                r#"{HEAD,"key":"k1","turn":1,"op":{"write":{"body":{"markdown":"one two"}}}}"#,
                r#"{HEAD,"key":"k4","turn":1,"op":{"write":{"body":{"markdown":"A stream"},"replace":{"message":
                    {"id":"m2"},"is_stream":true,"closing":{"sent":"A str","upto":5,"has_tasks":true,
                    "tasks":[{"id":"c1","title":"work","status":"complete","output":null}]}}}}}"#,
                r#"{HEAD,"key":"k5","turn":1,"op":{"write":{"body":{"plain":"Done"},"role":"progress",
                    "replace":{"message":{"sent":"k2"}}}}}"#,
                r#"{HEAD,"key":"k6","turn":1,"op":{"delete":{"id":"m4"}}}"#,
                r#"{HEAD,"key":"k7","turn":1,"op":{"react":{"message":{"id":"m1"},"emoji":"eyes","add":true}}}"#,
                r#"{HEAD,"key":"k8","turn":1,"op":{"write":{"track":true,
                    "body":{"file":{"id":"f1","name":"a.txt","mime_type":"text/plain"}}}}}"#,
            ],
        )],
        records: &[
            ("channels/sent", &format!("{SCOPE}k2"), payload(r#""m3""#)),
            ("channels/file", &format!("{SCOPE}f1"), "bytes".into()),
        ],
    };
    let (_server, dm) = (open(&world, stored).await, world.chat.dm("ann"));
    assert_eq!(dm.seen(), ["two", "A stream", "Done", "[a.txt]", "Posted", "Resent", "echo: woken"]);
    assert_eq!((dm.messages()[1].tasks.len(), dm.reactions().len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_stored_approval_transcript_and_parked_event_are_taken_up() {
    let world = world(plain().tailed());
    let address = r#"{"agent":"support","channel":"memory","thread":{"id":{"room":"dm-ann"},"kind":"direct"}}"#;
    let approval = format!(
        r#"{{"code":"2ABCDEF","address":{address},"requester":ANN,"expires":9000000000000,
        "call":{{"id":"c1","name":"work","arguments":{{"seconds":1}}}}}}"#
    );
    let parked = format!(
        r#"{{"parked":{{"id":"p1","address":{address},"kind":"event","reason":"why","at":1790000000000}},
        "retry":[{{HEAD,"key":"e0","author":ANN,"input":{{"post":{{"markdown":"Again"}}}}}}]}}"#
    );
    let stored = Stored {
        state: &format!(
            r#"{{"identity":{{"thread_id":"t-1","resource_id":"memory:ann"}},"last_memory":0,"last_send":0,
            "last_line":2,"waiting":[{{"approval":{approval},"step":1,"view":null}}]}}"#
        ),
        inbox: &[r#"{"decide":{"code":"2UNKNWN","approved":false}}"#],
        logs: &[(
            Log::Transcript,
            &[r#"{"turn":"e0","item":{"text":"Hello"}}"#, r#"{"turn":"e0","item":{"end":"stop"}}"#],
        )],
        records: &[("channels/approval", "2ABCDEF", payload(&approval)), ("channels/parked", "p1", payload(&parked))],
    };
    let server = open(&world, stored).await;
    let control = server.control();
    assert_eq!(control.approvals(None, 10).await.unwrap()[0].call.name, "work");
    control.decide("2ABCDEF", true, Author::new("bo", "Bo")).await.unwrap();
    control.retry("p1").await.unwrap();
    pass(10.0).await;
    let items: Vec<_> = world.chat.dm("ann").lines().await.into_iter().map(|line| line.item).collect();
    assert_eq!((&items[0], server.channels()[0].parked), (&Item::Text("Hello".into()), 0));
    assert!(
        items.contains(&Item::ToolResult { call: "c1".into(), text: "worked".into(), is_error: false }),
        "{items:?}"
    );
    assert!(items.contains(&Item::Text("Again".into())), "{items:?}");
}

#[tokio::test(start_paused = true)]
async fn what_a_later_version_stored_is_left_untouched_and_others_are_served() {
    let world = world(plain());
    let _server = open(&world, Stored { state: "{}", inbox: &[r#"{"hologram":1}"#], ..Stored::default() }).await;
    world.chat.dm("bo").say("hi").await;
    pass(60.0).await;
    assert_eq!((world.state.entries(Log::Inbox).len(), world.chat.dm("bo").seen().len()), (1, 1));
    assert!(world.state.writes() < 10);
}
