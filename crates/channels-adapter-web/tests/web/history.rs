use std::time::Duration;

use channels_agent::{Agent, Server};
use channels_core::{Button, Card, File};
use channels_testkit::{Gate, ScriptedModel, Step};
use serde_json::json;

use crate::site::{PREFIX, Site, World, address, ann_and_bo, outline};

#[tokio::test(start_paused = true)]
async fn pages_add_up_to_the_whole_conversation() {
    let site = Site::start().await;
    let mut expected = Vec::new();
    for n in 0..100 {
        site.ann().say(&format!("m{n}"), &format!("q{n}")).await.reply().await;
        expected.extend([format!("user: q{n}"), format!("assistant: echo: q{n}")]);
    }
    let mut page = site.ann().get("webhook/c/messages").await.json().await;
    let mut whole = outline(&page);
    assert!(whole.len() < expected.len());
    while let Some(before) = page["before"].as_u64() {
        page = site.ann().get(&format!("webhook/c/messages?before={before}")).await.json().await;
        whole.splice(..0, outline(&page));
    }
    assert_eq!(whole, expected);
}

#[tokio::test(start_paused = true)]
async fn an_older_page_does_not_offer_an_approval_that_is_decided() {
    let site = Site::start().await;
    site.model().push(Step::call("delete_file", json!({ "path": "a.txt" })));
    let code = site.ann().say("m", "delete").await.reply().await.one("tool-approval-request")["approvalId"].clone();
    for n in 0..60 {
        site.ann().say(&format!("m{n}"), "more").await.reply().await;
    }
    site.ann().post("webhook/c/actions", json!({ "id": "channels:deny", "value": code })).await.reply().await;

    let before = site.ann().get("webhook/c/messages").await.json().await["before"].clone();
    let older = site.ann().get(&format!("webhook/c/messages?before={before}")).await.json().await;
    assert_eq!(older["messages"][1]["parts"][0]["state"], "output-denied");
}

#[tokio::test(start_paused = true)]
async fn unanswered_messages_are_in_the_history() {
    let site = Site::start().await;
    site.model().push(Step::text("Wait").wait(&Gate::new()));
    site.ann().say("m1", "one").await.until("text-delta").await;
    site.ann().say("m2", "two").await;
    let page = site.ann().get("webhook/c/messages").await.json().await;
    assert_eq!(outline(&page), ["user: one", "user: two"]);
    assert_eq!((&page["running"], &page["messages"][1]["metadata"]["pending"]), (&json!(true), &json!(true)));
}

#[tokio::test(start_paused = true)]
async fn the_standing_stream_starts_with_a_snapshot_and_carries_the_applications_posts() {
    let site = Site::start().await;
    site.ann().say("m1", "hi").await.reply().await;
    let mut standing = site.ann().get("webhook/c/events").await;
    assert_eq!(outline(&standing.until("snapshot").await), ["user: hi", "assistant: echo: hi"]);

    site.running.control().post(&address("ann"), "Your order shipped.".into(), "order-1042").await.unwrap();
    let posted = standing.until("message").await;
    assert_eq!(posted["message"]["parts"][0]["text"], "Your order shipped.");
    assert!(!posted.to_string().contains("order-1042"));
    assert_eq!(standing.until("status").await["running"], false);
}

#[tokio::test(start_paused = true)]
async fn the_standing_stream_shows_a_question_before_the_words_of_its_answer() {
    let site = Site::start().await;
    site.model().push(Step::text("Thinking aloud").wait(&Gate::new()));
    let mut standing = site.ann().get("webhook/c/events").await;
    standing.until("snapshot").await;
    site.ann().say("m1", "hi").await;
    assert_eq!(standing.until("message").await["message"]["id"], "m1");
    assert!(standing.until("delta").await["text"].as_str().unwrap().starts_with("Thinking"));
}

#[tokio::test(start_paused = true)]
async fn a_card_is_data_and_its_click_reaches_the_handler() {
    let site = Site::start().await;
    let mut standing = site.ann().get("webhook/c/events").await;
    let card = Card::new("Order 1042").button(Button::new("track", "Track").value("1042"));
    site.running.control().post(&address("ann"), card.clone().into(), "card").await.unwrap();
    assert_eq!(standing.until("message").await["message"]["parts"][0], json!({ "type": "data-card", "data": card }));

    let click = site.ann().post("webhook/c/actions", json!({ "id": "track", "value": "1042" })).await;
    assert_eq!(click.text().await, "Tracking 1042");
}

#[tokio::test(start_paused = true)]
async fn a_posted_file_is_a_download_for_its_user_alone() {
    let site = Site::start().await;
    let mut standing = site.ann().get("webhook/c/events").await;
    let file = File::new("page.html", "text/html", "<script>alert(1)</script>");
    site.running.control().post(&address("ann"), file.into(), "file").await.unwrap();
    let posted = standing.until("message").await;
    let path = &posted["message"]["parts"][0]["url"].as_str().unwrap().strip_prefix(PREFIX).unwrap()[1..];

    let download = site.ann().get(path).await;
    assert_eq!(download.headers["content-type"], "application/octet-stream");
    assert_eq!(download.headers["content-disposition"], "attachment");
    assert_eq!(download.headers["x-content-type-options"], "nosniff");
    assert_eq!(download.body().await, "<script>alert(1)</script>");
    assert_eq!(site.bo().get(path).await.status, 404);
}

#[tokio::test(start_paused = true)]
async fn conversations_are_listed_latest_first_under_their_first_title() {
    let site = Site::start().await;
    for (id, title) in [("a", "First"), ("b", "Second"), ("a", "Renamed")] {
        site.ann().post("conversations", json!({ "id": id, "title": title })).await.json().await;
    }
    site.running.control().open_direct("support", "web", &Default::default(), &"bo".into()).await.unwrap();

    let listed = json!([{ "id": "a", "title": "First" }, { "id": "b", "title": "Second" }]);
    assert_eq!(site.ann().get("session").await.json().await["conversations"], listed);
    assert_eq!(
        site.bo().get("session").await.json().await["conversations"],
        json!([{ "id": "inbox", "title": "Inbox" }])
    );
}

#[tokio::test(start_paused = true)]
async fn an_erased_user_has_no_history_and_no_list_of_conversations() {
    let site = Site::start().await;
    for person in [site.ann(), site.bo()] {
        person.post("conversations", json!({ "id": "c", "title": "Private" })).await.json().await;
        person.say("m1", "hi").await.text().await;
    }
    let (agent, channel, user) = ("support".into(), "web".into(), "ann".into());
    let ann = channels_core::admin::Person { agent, channel, user, install: Default::default() };
    let data = site.running.admin().export_person(&ann).await.unwrap();
    assert!(data.other.values().any(|list| list.contains("Private")) && data.conversations[0].shown.len() == 3);
    site.running.admin().erase_person(&ann).await.unwrap();
    assert_eq!(site.ann().get("session").await.json().await["conversations"], json!([]));
    assert_eq!((site.ann().history().await.len(), site.bo().history().await.len()), (0, 2));
}

#[tokio::test(start_paused = true)]
async fn retention_expires_the_title_of_a_silent_conversation() {
    let (world, hour) = (World::new(ScriptedModel::echo()), Duration::from_secs(3600));
    let agent = Agent::builder("support").responder(world.model.clone()).retention(2 * hour).adapter(ann_and_bo());
    let running = Server::new().agent(agent.build().unwrap()).state(world.state.clone()).start().await.unwrap();
    let site = Site { world, running };
    for ids in [&["old", "used"][..], &["used"], &["used"]] {
        tokio::time::sleep(hour + hour / 10).await;
        for id in ids {
            site.ann().post("conversations", json!({ "id": id, "title": id })).await.json().await;
        }
    }
    let listed = async || site.ann().get("session").await.json().await["conversations"].take();
    assert_eq!(listed().await, json!([{ "id": "used", "title": "used" }]));
    tokio::time::sleep(3 * hour).await;
    assert_eq!(listed().await, json!([]));
    let left = channels_testkit::state_suite::exported(&site.world.state).await.unwrap();
    assert!(!format!("{left:?}").contains("used"), "{left:?}");
}
