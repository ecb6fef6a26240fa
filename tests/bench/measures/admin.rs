//! How long the admin API takes to read from a large store.

use std::time::Duration;

use serde_json::{Value, json};

use crate::fill::suffix;
use crate::load::{Load, median_ms};
use crate::model::{Model, Script};
use crate::options::scaled;
use crate::platform::{FIRST_USER, with_token};
use crate::report::{Table, count, goal, ms};
use crate::stage::{Around, Stage};

pub const TOKEN: &str = "bench-admin-7f3a9c1e5d2b8064af71";
const PREFIX: &str = "/api/admin";
/// The largest page.
const PAGE: usize = 200;
const REPEATS: usize = 7;

/// A path, what sets the case apart, its query, and where in the answer there must be how many items.
type Case = (&'static str, &'static str, String, (&'static str, usize));

fn cases(agent: &str) -> Vec<Case> {
    // The oldest copy, which is the furthest from the start of every list.
    let (channel, user) = (format!("agent={agent}&channel=telegram"), format!("{FIRST_USER}{}", suffix(0)));
    let (thread, page, full) = (format!("{channel}&thread={user}"), format!("limit={PAGE}"), ("/items", PAGE));
    let (any, none) = (("/items", 1), ("/items", 0));
    vec![
        ("/conversations", "", page.clone(), full),
        ("/conversations", "of a channel", format!("{channel}&{page}"), full),
        ("/conversations", "by thread", thread.clone(), any),
        ("/conversations", "paused", format!("paused=true&{page}"), none),
        ("/conversation", "", thread.clone(), ("", 0)),
        ("/conversation/transcript", "", thread.clone(), ("/lines", 20)),
        ("/messages", "", page.clone(), full),
        ("/messages", "of a thread", thread, ("/items", 10)),
        ("/messages", "by id", format!("message=1{}", suffix(0)), any),
        ("/messages", "unanswered", format!("unanswered=true&{page}"), none),
        ("/approvals", "", page.clone(), full),
        ("/decisions", "", page.clone(), full),
        ("/parked", "", page, full),
        ("/person", "", format!("{channel}&user={user}"), ("/conversations", 1)),
        ("/series", "of a week", "period=week".to_owned(), ("/points", 1)),
    ]
}

pub async fn lists(mut around: Around, store: &str) {
    (around.setup.script, around.model) = (Script::TOOL_CALL, Model::start(Script::TOOL_CALL));
    (around.setup.top, around.setup.mcp) = (format!("[admin]\ntoken = \"{TOKEN}\""), "require_approval = true");
    around.setup.agent = "approvers = \"requester\"";
    let stage = around.launch().await;
    add_approvals_and_parked_work(&stage, scaled(1000).max(PAGE)).await;

    let head = ["Request", "Items", "Median", "Slowest", "Goal"];
    let mut table = Table::new("admin", &format!("The admin API on {store}"), &head);
    let mut time = async |label: String, target: String, (items, least): (&str, usize)| {
        let (mut times, mut answer) = (Vec::new(), Value::Null);
        for _ in 0..REPEATS {
            let exchange = stage.server.request("GET", &target, &with_token(TOKEN, String::new())).await;
            times.push(exchange.sent.elapsed());
            answer = serde_json::from_str(&exchange.response.body).unwrap_or_default();
        }
        let found = answer.pointer(items).and_then(Value::as_array).map(Vec::len);
        assert!(found.unwrap_or(0) >= least, "{target} gave fewer than {least} items: {:.500}", answer.to_string());
        let slowest = times.iter().max().unwrap().as_secs_f64() * 1000.0;
        let (found, goal) = (found.map(count).unwrap_or_default(), goal("under 100 ms", slowest < 100.0));
        table.row([label, found, ms(median_ms(times)), ms(slowest), goal]);
        answer
    };
    let cases = cases(&stage.setup.agent_id(0));
    for (path, what, query, expected) in &cases {
        let (label, target) = (format!("`{path}` {what}"), format!("{PREFIX}{path}?{query}"));
        let answer = time(label.trim_end().to_owned(), target.clone(), *expected).await;
        if let Some(cursor) = answer["next"].as_str().filter(|_| what.is_empty()) {
            let cursor: String = cursor.bytes().map(|byte| format!("%{byte:02X}")).collect();
            time(format!("`{path}`, the next page"), format!("{target}&cursor={cursor}"), ("/items", 0)).await;
        }
    }
    // The rest of what can be read with no argument, so that a new list is timed as well.
    let document = call(&stage, "GET", "/openapi.json", Value::Null).await;
    for (target, methods) in document["paths"].as_object().unwrap() {
        let (path, Some(get)) = (target.trim_start_matches(PREFIX), methods.get("get")) else { continue };
        let needs_more = get["parameters"].as_array().into_iter().flatten().any(|one| one["required"] == true);
        let is_endless = get["responses"]["200"]["content"].get("text/event-stream").is_some();
        if !needs_more && !is_endless && !cases.iter().any(|case| case.0 == path) {
            time(format!("`{path}`"), target.clone(), ("/items", 0)).await;
        }
    }
}

async fn call(stage: &Stage, method: &str, path: &str, body: Value) -> Value {
    let delivery = with_token(TOKEN, if body.is_null() { String::new() } else { body.to_string() });
    let exchange = stage.server.request(method, &format!("{PREFIX}{path}"), &delivery).await;
    serde_json::from_str(&exchange.response.body).unwrap()
}

/// Leaves about this many each of approvals that wait, of decisions, and of posts to a chat that does not exist.
async fn add_approvals_and_parked_work(stage: &Stage, each: usize) {
    let usage = stage.server.usage;
    Load::exactly(2 * each).run(async || stage.ask(None).await).await;
    stage.server.until("every call is made", || stage.model.log().calls == 2 * each).await;
    for _ in 0..each / PAGE {
        usage.settle().await;
        let page = call(stage, "GET", &format!("/approvals?limit={PAGE}"), Value::Null).await;
        for approval in page["items"].as_array().unwrap() {
            let path = format!("/approvals/{}/decision", approval["code"].as_str().unwrap());
            call(stage, "POST", &path, json!({ "approved": true })).await;
        }
    }
    let post = async || {
        let to =
            json!({ "agent": stage.setup.agent_id(0), "channel": "telegram", "room": stage.next_id().to_string() });
        call(stage, "POST", "/posts", json!({ "to": to, "text": "Is anybody there?", "key": "1" })).await
    };
    Load::exactly(each).run(post).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    usage.settle().await;
}
