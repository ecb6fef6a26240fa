//! Mistakes get an answer that names them, and change nothing.

use channels_agent::AdminSettings;
use channels_testkit::MemoryState;
use serde_json::{Value, json};

use crate::support::{ANN, Site, TOKEN, operations};

#[tokio::test(start_paused = true)]
async fn a_bad_request_is_told_its_cause() {
    let site = Site::start().await;
    let ann = site.talk("hi", "hello").await;
    let post = |pointer: &str, value: Value| {
        let mut post =
            json!({ "to": { "agent": "support", "channel": "memory", "user": "ann" }, "text": "x", "key": "k" });
        pointer.split('.').fold(&mut post, |node, key| &mut node[key]).clone_from(&value);
        ("POST", "posts".to_owned(), post)
    };
    let call = |method, path: &str| (method, path.to_owned(), Value::Null);
    let cases = [
        (post("key", json!("")), 400, "`key` is empty"),
        (post("key", json!("k".repeat(513))), 400, "512 bytes"),
        (post("text", json!(" \n")), 400, "`text` is empty"),
        (post("text", json!(5)), 400, "text: invalid type"),
        (post("text", json!("x".repeat(1 << 20))), 413, "larger than"),
        (post("txt", json!("x")), 400, "unknown field `txt`"),
        (post("to.room", json!("general")), 400, "one of `thread`, `room` and `user`"),
        (post("to.user", Value::Null), 400, "one of `thread`, `room` and `user`"),
        (post("to.agent", json!("nobody")), 404, "nobody"),
        (call("POST", "posts"), 400, "the body is not valid"),
        (call("GET", "conversations?limit=many"), 400, "limit"),
        (call("GET", "series?period=year"), 400, "year"),
        (call("GET", "conversation?agent=support"), 400, "channel"),
        (call("DELETE", "person?agent=support&channel=memory&user=ann&instal=b"), 400, "instal"),
        (call("POST", "conversation/pause?agent=support&channel=memory&thread=none"), 404, "conversation"),
        (call("GET", "parked/none"), 404, "parked"),
        (call("GET", "parked/%ff"), 400, "UTF-8"),
        (call("GET", "posts"), 405, "method"),
        (call("GET", "nothing/here"), 404, "openapi.json"),
    ];
    for ((method, path, body), status, cause) in cases {
        let reply = site.call(method, &path, body).await;
        let message = reply.json["message"].as_str().unwrap_or_default();
        assert!(reply.status == status && message.contains(cause), "{cause}: {} {}", reply.status, reply.text);
    }
    site.talk("still there?", "yes").await;
    assert_eq!(ann.seen(), ["hello", "yes"]);
    assert_eq!(site.get(&format!("conversation/transcript?{ANN}")).await["lines"][0]["text"], "hi");
}

#[tokio::test(start_paused = true)]
async fn a_store_that_is_down_is_unavailable_and_not_empty() {
    let state = MemoryState::new();
    let site = Site::with(AdminSettings::default().token(TOKEN), state.clone()).await;
    state.set_down(true);
    for path in ["conversations", "approvals", "parked", "messages"] {
        assert_eq!(site.call("GET", path, Value::Null).await.json["code"], "unavailable", "{path}");
    }
    site.get("agents").await;
}

#[tokio::test(start_paused = true)]
async fn odd_parameters_are_answered_or_refused() {
    const VALUES: &[&str] = &[
        "",
        "support",
        "memory",
        "dm-ann",
        "true",
        "0",
        "-1",
        "18446744073709551615",
        "%00",
        "%ff",
        "%2F",
        "%23",
        "..",
        "%C3%A9",
    ];
    let (site, mut random) = (Site::start().await, fastrand::Rng::with_seed(11));
    site.talk("hi", "hello").await;
    // A stream would not end.
    for (method, path, entry) in operations().filter(|(_, path, _)| !path.ends_with("/events")) {
        for parameters in std::iter::repeat_n(entry["parameters"].as_array(), 40).flatten() {
            let mut uri = format!("{path}?");
            for parameter in parameters {
                let name = parameter["name"].as_str().unwrap();
                let value = match name {
                    "agent" if random.u8(..4) > 0 => "support",
                    "channel" if random.u8(..4) > 0 => "memory",
                    _ => VALUES[random.usize(..VALUES.len())],
                };
                if parameter["in"] == "path" {
                    uri = uri.replace(&format!("{{{name}}}"), &format!("x{value}"));
                } else if parameter["required"] == true || random.u8(..3) == 0 {
                    uri += &format!("{name}={value}&");
                }
            }
            let reply = site.call(&method, uri.trim_start_matches("/api/admin/"), Value::Null).await;
            assert!(reply.status < 500, "{method} {uri}: {}", reply.text);
        }
    }
}
