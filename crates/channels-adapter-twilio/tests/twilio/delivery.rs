//! Sends, files, and failures that come by status callback.

use channels_agent::admin::Person;
use channels_agent::{Agent, Server};
use channels_core::{ChannelExt, Timestamp};
use channels_testkit::adapter_suite::wire_to;
use channels_testkit::{MemoryState, ScriptedModel};

use crate::support::*;

#[tokio::test]
async fn a_reply_that_the_carrier_refuses_is_parked_with_the_reason_and_can_be_retried() {
    let fake = fake::platform().await.unwrap();
    let agent = Agent::builder("a").responder(ScriptedModel::answering(|_| "Answer"));
    let server = Server::new().agent(agent.adapter(fake.adapter().unwrap().allow([phone(0)])).build().unwrap());
    let server = server.state(MemoryState::new()).configure(|settings| settings.public_url = Some(PUBLIC_URL.into()));
    let runtime = server.start().await.unwrap();
    let wire = wire_to(&runtime).await.unwrap();
    let deliver =
        async |payload| assert_eq!(wire.send(fake.deliver(&wire, &payload).unwrap()).await.unwrap().status(), 200);
    deliver(fake.say(0, "Hi")).await;
    deliver(until(async || fake.report(0, "sent", None)).await).await;
    deliver(fake.report(0, "undelivered", Some("30034")).unwrap()).await;
    let parked = until(async || runtime.control().parked(None, 9).await.unwrap().pop()).await;
    assert!(parked.reason.contains("30034") && parked.reason.contains("A2P 10DLC"), "{parked:?}");
    runtime.control().retry(&parked.id).await.unwrap();
    assert_eq!(until(async || fake.replies(0).get(1).cloned()).await["body"], "Answer");
}

#[tokio::test]
async fn erasing_a_person_removes_the_copies_of_what_they_were_sent_even_if_they_never_wrote() {
    let (fake, store) = (fake::platform().await.unwrap(), MemoryState::new());
    let runtime = serve(&fake, &store).await;
    let (wire, admin) = (wire_to(&runtime).await.unwrap(), runtime.admin());
    wire.send(fake.deliver(&wire, &fake.say(0, "secret question")).unwrap()).await.unwrap();
    let to = admin.open_direct("a", "twilio", &Default::default(), &phone(1).into()).await.unwrap();
    admin.post(&to, "secret that fails".into(), "1").await.unwrap();
    let report = until(async || fake.report(1, "failed", None)).await;
    wire.send(fake.deliver(&wire, &report).unwrap()).await.unwrap();
    until(async || admin.parked(None, 9).await.unwrap().pop()).await;
    admin.post(&to, "secret post".into(), "2").await.unwrap();
    admin.post(&to, File::new("a.txt", "text/plain", "secret file").into(), "3").await.unwrap();
    until(async || (fake.replies(0).len() == 1 && fake.replies(1).len() == 3).then_some(())).await;

    let secrets = async || {
        let items = channels_testkit::state_suite::exported(&store).await.unwrap();
        items.iter().map(|item| format!("{item:?}")).filter(|item| item.contains("secret")).collect::<Vec<_>>()
    };
    assert_ne!(secrets().await, [""; 0]);
    for user in [phone(0), phone(1)] {
        let who = Person { agent: "a".into(), channel: "twilio".into(), user: user.into(), ..Person::default() };
        admin.erase_person(&who).await.unwrap();
    }
    // Twilio's log still has the question.
    runtime.drain().await.unwrap();
    assert_eq!(secrets().await, [""; 0]);
}

#[tokio::test]
async fn a_text_to_someone_who_opted_out_is_refused_for_good() {
    let bench = Bench::new().await;
    bench.fake.server.world().opted_out.insert(phone(0));
    let error = bench.send(text("Hi")).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("opted out"), "{error:?}");
}

#[tokio::test]
async fn a_trial_accounts_text_is_found_by_a_read_back() {
    let (bench, since) = (Bench::new().await, Timestamp::now());
    bench.fake.server.world().is_trial = true;
    let id = bench.send(text("Hi")).await.unwrap();
    for (body, found) in [("Hi", id), ("i", None)] {
        let post = Post { key: &SendKey("key1".into()), content: text(body), role: Role::Answer };
        assert_eq!(bench.adapter.read_back().unwrap().find(&ann(), post, since).await.unwrap(), found);
    }
}

#[tokio::test]
async fn a_file_is_served_only_at_its_own_address_never_as_a_page_and_is_its_recipients_data() {
    let bench = Bench::new().await;
    bench.send(Content::File(&File::new("a.html", "text/html", "<script>\n"))).await.unwrap();
    let url = bench.fake.replies(0)[0]["request"]["MediaUrl"].as_str().unwrap().to_owned();
    let path = url.strip_prefix(WEBHOOK.trim_end_matches("webhook")).unwrap();
    let get = async |path: &str| bench.adapter.receive(Request { path: path.into(), ..Request::default() }).await;
    let (head, body) = get(path).await.unwrap().response.into_parts();
    assert!(matches!(body, Body::Full(body) if body == "<script>\n"));
    assert_eq!(head.headers["content-security-policy"], "sandbox");
    assert_eq!(bench.adapter.person_of(path).unwrap().1, phone(0).into());
    bench.host.cx().set("taken_until", Some("text/plain\n1".into()), None).await.unwrap();
    for other in [&path[..path.len() - 1], "media/../taken_until", "taken_until"] {
        assert_eq!(get(other).await.err().unwrap().status, 404);
    }
    let large = File::new("a.pdf", "application/pdf", vec![0; 500_001]);
    assert_eq!(bench.send(Content::File(&large)).await.unwrap_err().failure, Failure::TooLong);
}
