//! What the API does. The client checks each request and answer against the OpenAPI document.

use std::collections::BTreeSet;

use channels_testkit::Step;
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::support::{ANN, DOCUMENT, METRICS_TOKEN, Site, TOKEN, operations};

fn to(place: Value) -> Value {
    let mut target = json!({ "agent": "support", "channel": "memory" });
    target.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
    target
}

fn column(page: &Value, list: &str, field: &str) -> Vec<Value> {
    page[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// Each story runs on a server of its own.
#[tokio::test(start_paused = true)]
async fn every_documented_operation_works_as_documented() {
    let mut exercised = BTreeSet::new();
    macro_rules! run {
        ($($story:ident),+) => {$(
            let site = Site::start().await;
            $story(&site).await;
            exercised.append(&mut site.exercised.lock());
        )+};
    }
    run!(reading, following, taking_over, sending, deciding, retrying, erasing, duties);
    let (site, _app) = crate::installs::hosting_site().await;
    crate::installs::installing(&site).await;
    exercised.append(&mut site.exercised.lock());
    let documented = operations().map(|(.., entry)| entry["operationId"].as_str().unwrap().to_owned());
    assert_eq!(exercised, documented.collect());
    assert_eq!(exercised.len(), operations().count(), "two operations have one id");
}

async fn duties(site: &Site) {
    let agent = &site.get("agents").await["items"][0];
    assert_eq!(agent["hand_over_to"]["room"], "staff");
    assert_eq!(agent["channels"][0]["rooms"]["staff"]["run_as"], "desk");
    assert_eq!(column(&site.get("schedules").await, "items", "name"), ["digest"]);
    site.model.push("All is well.");
    let run = |name| json!({ "agent": "support", "name": name, "key": "a" });
    site.ok("POST", "schedules/run", run("digest")).await;
    assert_eq!(site.chat.room("staff", "bo").replies(1).await, ["All is well."]);
    assert_eq!(site.call("POST", "schedules/run", run("other")).await.status, 404);

    site.model.push(Step::call("hand_over", json!({ "reason": "A refund" })));
    site.chat.dm("ann").say("a person, please").await;
    site.get_when("hand-overs", "/items/0/reason", "A refund").await;
    site.ok("POST", &format!("conversation/resume?{ANN}"), Value::Null).await;
    site.get_when("hand-overs", "/items", json!([])).await;
}

async fn reading(site: &Site) {
    site.talk("one", "first").await;
    site.talk("two", "second").await;
    site.chat.room("lobby", "bob").say("not for the bot").await;

    let agents = site.get("agents").await;
    assert_eq!(column(&agents["items"][0], "channels", "name"), ["memory", "playground"]);
    assert_eq!(column(&agents["items"][0], "channels", "health"), ["up", "up"]);
    assert_eq!(column(&site.get("playgrounds").await, "items", "agent"), ["support"]);
    site.get_when("conversations?agent=support&limit=1", "/items/0/id/thread", "dm-ann").await;
    site.get_when(&format!("conversation?{ANN}"), "/summary/activity", "idle").await;

    let newest = site.get(&format!("conversation/transcript?{ANN}&limit=3")).await;
    assert_eq!(column(&newest, "lines", "text"), ["first", "two", "second"]);
    let earlier = site.get(&format!("conversation/transcript?{ANN}&before={}", newest["earlier"])).await;
    assert_eq!((column(&earlier, "lines", "text"), &earlier["earlier"]), (vec![json!("one")], &Value::Null));

    site.get_when(&format!("messages?{ANN}"), "/items/0/outcome", "answered").await;
    assert_eq!(column(&site.get("messages?unanswered=true").await, "items", "outcome"), ["not_addressed"]);
    site.get_when("series?period=day", "/total/turns", 2).await;
    assert_eq!(site.get("openapi.json").await, *DOCUMENT);
    let bearer = format!("Bearer {METRICS_TOKEN}");
    assert!(site.raw("GET", "/metrics", &[("authorization", &bearer)], String::new()).await.text.contains("# TYPE"));
}

#[tokio::test(start_paused = true)]
async fn a_shared_thread_shows_what_was_written_without_the_prompts_prefix() {
    let site = Site::start().await;
    let ann = site.chat.thread("plans", "ann");
    site.model.push("Noon");
    ann.mention("when?").await;
    ann.replies(1).await;
    let id = site.get("conversations").await["items"][0]["id"].clone();
    let thread = String::from_iter(form_urlencoded::byte_serialize(id["thread"].as_str().unwrap().as_bytes()));
    let id = format!("agent=support&channel=memory&thread={thread}");
    site.ok("POST", &format!("conversation/pause?{id}"), Value::Null).await;
    ann.mention("and where?").await;
    site.get_when(&format!("messages?{id}"), "/items/0/outcome", "paused").await;
    site.get_when(&format!("conversation?{id}"), "/summary/activity", "idle").await;

    assert_eq!(site.get("conversations").await["items"][0]["excerpt"], "and where?");
    let transcript = site.get(&format!("conversation/transcript?{id}")).await;
    assert_eq!(column(&transcript, "lines", "text"), ["when?", "Noon", "and where?"]);
}

async fn following(site: &Site) {
    site.talk("old", "known").await;
    let (uri, bearer) = (format!("/api/admin/conversation/events?{ANN}&after=2"), format!("Bearer {TOKEN}"));
    let (head, body) = site.open("GET", &uri, &[("authorization", &bearer)], String::new()).await.into_parts();
    site.talk("new\n\ndata: forged", "news").await;
    let (mut frames, mut lines) = (body.into_data_stream(), Vec::new());
    while lines.len() < 2 {
        let frame = frames.next().await.unwrap().unwrap();
        let event: Value = serde_json::from_slice(frame.strip_prefix(b"data: ").unwrap()).unwrap();
        site.check("GET", &uri, head.status.as_u16(), &head.headers, &event);
        lines.extend((event["type"] == "line").then(|| event["data"]["text"].clone()));
    }
    assert_eq!(lines, ["new\n\ndata: forged", "news"]);
}

async fn taking_over(site: &Site) {
    let ann = site.talk("hi", "hello").await;
    let paused = site.ok("POST", &format!("conversation/pause?{ANN}"), Value::Null).await;
    ann.say("a person, please").await;
    site.get_when(&format!("messages?{ANN}"), "/items/0/outcome", "paused").await;
    site.get_when("conversations?paused=true", "/items/0/paused", true).await;
    site.ok("POST", "posts", json!({ "to": paused["conversation"], "text": "Here I am", "key": "1" })).await;
    site.ok("POST", &format!("conversation/resume?{ANN}"), Value::Null).await;
    site.talk("thanks", "welcome").await;
    assert_eq!(ann.seen(), ["hello", "Here I am", "welcome"]);
}

async fn sending(site: &Site) {
    let direct = site.ok("POST", "direct-threads", to(json!({ "user": "bob" }))).await;
    assert_eq!(direct["thread"]["id"]["room"], "dm-bob");
    site.model.push("Good morning").push("again");
    let post = json!({ "to": to(json!({ "user": "bob" })), "text": "Shipped", "plain": true, "key": "order-1" });
    let sender = json!({ "id": "cron", "name": "Cron" });
    let wake = json!({ "to": to(json!({ "room": "dm-bob" })), "prompt": "Greet", "sender": sender, "key": "day-1" });
    for (path, body) in [("posts", &post), ("posts", &post), ("wakes", &wake), ("wakes", &wake)] {
        assert_eq!(site.ok("POST", path, body.clone()).await["conversation"]["thread"], "dm-bob");
    }
    site.ok("POST", "posts", json!({ "to": to(json!({ "thread": "dm-bob" })), "text": "End", "key": "end" })).await;
    assert_eq!(site.chat.dm("bob").replies(3).await, ["Shipped", "Good morning", "End"]);

    let unseen = to(json!({ "room": "general", "topic": "news" }));
    site.ok("POST", "posts", json!({ "to": unseen, "text": "Released", "key": "1" })).await;
    assert_eq!(site.chat.thread("news", "bob").replies(1).await, ["Released"]);
}

async fn deciding(site: &Site) {
    let mut codes = Vec::new();
    for person in ["ann", "bob", "cat"] {
        codes.push(site.ask_refund(person, json!({ "for": person })).await);
    }
    let first = site.get("approvals?limit=2").await;
    let rest = site.get(&format!("approvals?limit=1&cursor={}", first["next"].as_str().unwrap())).await;
    let mut sorted = codes.clone();
    sorted.sort();
    assert_eq!([column(&first, "items", "code"), column(&rest, "items", "code")].concat(), sorted);
    assert!(rest["next"].is_null());

    let [yes, no] = [0, 1].map(|at| format!("approvals/{}/decision", codes[at]));
    assert_eq!(site.call("GET", &yes, Value::Null).await.status, 404);
    site.model.push("Done").push("Done");
    site.ok("POST", &yes, json!({ "approved": true })).await;
    assert_eq!(site.get_when(&yes, "/approved", true).await["by"]["id"], "operator");
    site.ok("POST", &no, json!({ "approved": false, "by": { "id": "eve" } })).await;
    assert_eq!(site.get_when(&no, "/approved", false).await["by"]["id"], "eve");
    assert_eq!(site.get("decisions").await["items"].as_array().unwrap().len(), 2);
    site.get_when(&format!("conversation?{ANN}"), "/summary/activity", "idle").await;
    site.get(&format!("conversation/transcript?{ANN}")).await;
    assert_eq!(*site.refunds.lock(), [json!({ "for": "ann" })]);
    assert_eq!(site.call("POST", &yes, json!({ "approved": true })).await.status, 404);
}

async fn retrying(site: &Site) {
    let (kept, dropped) = (site.park("ann", "for Ann").await, site.park("bob", "for Bob").await);
    let [kept, dropped] = [kept, dropped]
        .map(|id| format!("parked/{}", String::from_iter(form_urlencoded::byte_serialize(id.as_bytes()))));
    assert_eq!(column(&site.get("parked").await, "items", "kind"), ["send", "send"]);
    assert_eq!(site.get(&kept).await["texts"], json!(["for Ann"]));
    site.ok("DELETE", &dropped, Value::Null).await;
    site.ok("POST", &format!("{kept}/retry"), Value::Null).await;
    assert_eq!(site.chat.dm("ann").replies(1).await, ["for Ann"]);
    assert_eq!(site.get("parked").await["items"], json!([]));
    assert_eq!(site.call("POST", &format!("{dropped}/retry"), Value::Null).await.status, 404);
    assert!(site.chat.dm("bob").seen().is_empty());
}

async fn erasing(site: &Site) {
    site.talk("my secret", "noted").await;
    site.model.push(Step::text("hello"));
    site.chat.dm("bob").say("mine too").await;
    site.chat.dm("bob").replies(1).await;
    let [ann, bob] = ["ann", "bob"].map(|user| format!("person?agent=support&channel=memory&user={user}"));
    assert_eq!(column(&site.get(&ann).await["conversations"][0], "lines", "text"), ["my secret", "noted"]);
    assert_eq!(site.ok("DELETE", &ann, Value::Null).await["conversations"], 1);
    assert_eq!(site.get(&ann).await["conversations"], json!([]));
    assert!(site.get(&bob).await.to_string().contains("mine too"));
}
