//! Events for the application. Those that reach it go over a real socket, so they run on the real clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use channels_adapter_kit::webhook::StandardWebhooks;
use channels_agent::EventSettings;
use channels_agent::adapter::{Call, Failure};
use channels_testkit::{Fault, Step, eventually};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::*;

const SECRET: &str = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

/// An application that checks each signature, and answers with `status`.
#[derive(Clone)]
struct App {
    url: String,
    status: Arc<AtomicU16>,
    got: Arc<Mutex<Vec<(String, Value)>>>,
}

impl App {
    async fn start(status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let app = Self { url, status: Arc::new(status.into()), got: Arc::default() };
        let own = app.clone();
        let take = async move |headers: HeaderMap, body: String| {
            let [id, time, given] =
                ["id", "timestamp", "signature"].map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
            assert_eq!(StandardWebhooks::new(&SECRET.into(), "").unwrap().sign(id, time, body.as_bytes()), given);
            own.got.lock().push((id.to_owned(), serde_json::from_str(&body).unwrap()));
            StatusCode::from_u16(own.status.load(Relaxed)).unwrap()
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().route("/", axum::routing::post(take))).into_future());
        app
    }

    fn settings(&self) -> EventSettings {
        EventSettings::new(&self.url, SECRET)
    }

    fn all(&self, kind: &str) -> Vec<Value> {
        self.got.lock().iter().filter(|(_, body)| body["type"] == kind).map(|(_, body)| body["data"].clone()).collect()
    }

    async fn first(&self, kind: &str) -> Value {
        eventually(|| !self.all(kind).is_empty()).await;
        self.all(kind).remove(0)
    }
}

/// An application that never answers.
pub async fn silent() -> (TcpListener, EventSettings) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let settings = EventSettings::new(format!("http://{}/", listener.local_addr().unwrap()), SECRET);
    (listener, settings)
}

pub async fn unsent(server: &Runtime) -> Vec<UnsentEvent> {
    server.admin().unsent_events(None, LARGEST_PAGE).await.unwrap().items
}

async fn unsent_when(server: &Runtime, holds: impl Fn(&[UnsentEvent]) -> bool) -> Vec<UnsentEvent> {
    for _ in 0..3000 {
        if let Some(events) = Some(unsent(server).await).filter(|events| holds(events)) {
            return events;
        }
        pass(0.01).await;
    }
    panic!("the events stay as {:?}", unsent(server).await);
}

#[tokio::test]
async fn two_instances_tell_of_approvals_hand_overs_parked_work_and_usage_once_each() {
    let (world, diary, app) = (world(), Diary::default(), App::start(204).await);
    let start = || world.server(world.agent().tool(diary.tool("rm").require_approval())).events(app.settings()).start();
    let (_other, server, ann) = (start().await.unwrap(), start().await.unwrap(), world.chat.dm("ann"));
    world.model.push(call("rm", "a").usage(7, 3));
    ann.say("remove a").await;
    let asked = app.first("approval.requested").await;
    assert_eq!((&asked["call"]["arguments"]["path"], &asked["requester"]["id"]), (&json!("a"), &json!("ann")));
    let usage = app.first("usage.recorded").await;
    assert_eq!((&usage["channel"], &usage["tokens"]), (&json!("memory"), &json!({ "input": 7, "output": 3 })));

    world.chat.inject(Call::Post, Fault::fail(Failure::Rejected).always());
    world.model.push(Step::text("done"));
    server.control().decide(asked["code"].as_str().unwrap(), true, operator()).await.unwrap();
    assert_eq!(app.first("approval.decided").await["by"]["id"], "operator");
    assert_eq!(app.first("work.parked").await["kind"], "send");

    for _ in 0..2 {
        server.control().pause(&address(&ann)).await.unwrap();
    }
    assert_eq!(app.first("handover.started").await["address"], json!(address(&ann)));
    server.control().resume(&address(&ann)).await.unwrap();
    app.first("handover.ended").await;
    unsent_when(&server, <[_]>::is_empty).await;
    let kinds = ["approval.requested", "approval.decided", "handover.started", "handover.ended", "usage.recorded"];
    assert_eq!(kinds.map(|kind| app.all(kind).len()), [1, 1, 1, 1, 2]);
}

#[tokio::test]
async fn an_event_that_is_refused_outlasts_a_crash_and_comes_again_under_its_id() {
    let (world, app) = (world(), App::start(500).await);
    let start = || world.server(world.agent()).events(app.settings().topics([Topic::Handover])).start();
    let (server, ann) = (start().await.unwrap(), world.chat.dm("ann"));
    ann.say("hi").await;
    ann.replies(1).await;
    server.control().pause(&address(&ann)).await.unwrap();
    let waiting = unsent_when(&server, |events| events.iter().any(|event| event.failures > 0)).await;
    assert_eq!(waiting.len(), 1, "usage was not asked for");
    assert_eq!(waiting[0].problem.as_deref(), Some("the application answered 500 Internal Server Error"));
    world.crash(server).await;

    app.status.store(200, Relaxed);
    let server = start().await.unwrap();
    // It may have fallen due by itself.
    let _ = server.admin().retry_event(&waiting[0].id).await;
    unsent_when(&server, <[_]>::is_empty).await;
    let got = app.got.lock();
    assert!(got.len() > 1 && got.iter().all(|(id, body)| *id == waiting[0].webhook_id && *body == waiting[0].body));
}

#[tokio::test(start_paused = true)]
async fn an_event_is_given_up_on_after_three_days_and_kept_for_the_operator() {
    let (world, (_app, settings)) = (world(), silent().await);
    let slow = |settings: &mut channels_agent::ServerSettings| settings.lease_ttl = Duration::from_secs(3600);
    let server = world.server(world.agent()).configure(slow).events(settings).start().await.unwrap();
    tell(&world.chat.dm("ann"), "hi").await;
    let hours = async |count| {
        for _ in 0..count {
            tokio::time::advance(Duration::from_secs(3600)).await;
            pass(40.0).await;
        }
    };
    hours(72).await;
    assert!(unsent(&server).await[0].next_try.is_some());
    hours(24).await;
    let [event] = &unsent(&server).await[..] else { panic!("one turn is one event") };
    assert_eq!((event.failures, event.next_try), (10, None));
    server.admin().discard_event(&event.id).await.unwrap();
    assert!(unsent(&server).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn erasing_a_person_takes_their_unsent_events_and_leaves_the_usage() {
    let (world, diary, (_app, settings)) = (world(), Diary::default(), silent().await);
    let agent = world.agent().tool(diary.tool("rm").require_approval());
    let server = world.server(agent).events(settings).start().await.unwrap();
    world.model.push(call("rm", "diary.txt"));
    tell(&world.chat.dm("ann"), "remove it").await;
    assert_eq!(unsent(&server).await.len(), 2);
    let ann = Person { agent: "support".into(), channel: "memory".into(), user: "ann".into(), ..Person::default() };
    server.admin().erase_person(&ann).await.unwrap();
    pass(60.0).await;
    assert_eq!(
        Vec::from_iter(unsent(&server).await.iter().map(|event| event.body["type"].clone())),
        ["usage.recorded"]
    );
    assert_eq!(holding(&world.state, "diary.txt").await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_url_or_a_weak_secret_is_named_at_start_up() {
    let world = world();
    for (url, secret, key) in [("example.com/hook", SECRET, "url"), ("https://example.com", "whsec_c2hvcnQ=", "secret")]
    {
        let started = world.server(world.agent()).events(EventSettings::new(url, secret)).start().await;
        assert_eq!(started.err().unwrap().key.unwrap(), format!("server.events.{key}"));
    }
}
