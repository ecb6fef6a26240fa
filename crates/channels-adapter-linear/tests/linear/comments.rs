//! Comments, in and out.

use std::time::Duration;

use channels_adapter_linear::Mode;
use channels_adapter_linear::fake::{BOT, refusal};
use channels_core::adapter::{Content, Failure, RateScope, Text};
use channels_core::settings::TextFormat;
use channels_core::{EventKind, File, Timestamp};
use serde_json::{Value, json};

use crate::support::{Bench, ISSUE, message, text};

const PROFILE: &str = "https://linear.app/example/profiles/acme";

#[tokio::test]
async fn a_mention_is_a_whole_name_outside_code_and_quotations() {
    let bench = Bench::new(Mode::Comments).await;
    let (bare, link, longer) = (format!("{PROFILE} hi"), format!("[Acme]({PROFILE})"), format!("{PROFILE}2 hi"));
    let calls = ["@acme hi", "Hi @ACME.", "(@acme)", "**@acme**, hi", &bare, &link];
    let others =
        ["jo@acme.example", "@acme2", "@acme.bot", "@acme_x", "`@acme`", "> @acme", "```\n@acme\n```", &longer];
    for (body, expected) in calls.map(|body| (body, true)).into_iter().chain(others.map(|body| (body, false))) {
        let event = bench.event(&bench.comment("ann", None, body)).await.unwrap();
        assert_eq!(message(&event).is_mention, expected, "{body}");
    }
    assert_eq!(message(&bench.event(&bench.comment("ann", None, &bare)).await.unwrap()).text, "@acme hi");
}

#[tokio::test]
async fn any_text_is_kept() {
    let (bench, mut random) = (Bench::new(Mode::Comments).await, fastrand::Rng::with_seed(7));
    let pieces = ["@", "acm", "e", "é", "🦀", "](", "[", "!", ")", "`", "\n> ", " ", ".", "<"];
    for _ in 0..500 {
        let body: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).chain(["x"]).collect();
        assert_eq!(message(&bench.event(&bench.comment("ann", None, &body)).await.unwrap()).text, body);
    }
}

#[tokio::test]
async fn a_reply_belongs_to_its_first_comment_and_one_to_the_bot_needs_no_mention() {
    let bench = Bench::new(Mode::Comments).await;
    let root = bench.event(&bench.comment(BOT, None, "Done")).await.unwrap();
    assert!(root.author.is_self && message(&root).starts_thread);
    for (body, for_us) in [("Thanks", true), ("@bo look", false)] {
        let reply = bench.event(&bench.comment("ann", Some(&message(&root).id), body)).await.unwrap();
        assert_eq!(reply.thread, root.thread);
        assert_eq!((message(&reply).is_mention, message(&reply).addresses_others), (for_us, !for_us));
    }
}

#[tokio::test]
async fn integrations_and_outsiders_are_bots_and_other_workspaces_are_ignored() {
    let bench = Bench::new(Mode::Comments).await;
    for (field, value) in [("userId", Value::Null), ("botActor", json!("{\"type\":\"github\"}"))] {
        let mut payload = bench.comment("ann", None, "@acme hi");
        payload["data"][field] = value;
        assert!(bench.event(&payload).await.unwrap().author.is_bot, "{field}");
    }
    let mut payload = bench.comment("ann", None, "@acme hi");
    assert!(!bench.event(&payload).await.unwrap().author.is_bot);
    payload["organizationId"] = "another".into();
    assert_eq!(bench.event(&payload).await, None);
}

#[tokio::test]
async fn edits_deletions_and_reactions_name_their_thread() {
    let bench = Bench::new(Mode::Comments).await;
    let (root, reply) = (bench.say("One").await, bench.say("Two").await);
    let id = &message(&reply).id;
    let mut update = bench.fake.server.world().comment_event("update", id);
    update["updatedFrom"] = json!({ "resolvedAt": null });
    assert_eq!(bench.event(&update).await, None);
    update["updatedFrom"] = json!({ "body": "Too" });
    let removal = bench.fake.server.world().comment_event("remove", id);
    let reaction = bench.fake.server.world().react("bo", id, "+1");
    let mut kinds = Vec::new();
    for payload in [update, removal, reaction] {
        let event = bench.event(&payload).await.unwrap();
        assert!(event.thread == root.thread && event.key != reply.key);
        kinds.push(event.kind);
    }
    assert!(
        matches!(&kinds[..], [EventKind::Edit(_), EventKind::Delete(_), EventKind::Reaction(it)] if it.emoji == "👍")
    );
}

#[tokio::test]
async fn a_comment_on_a_project_update_is_answered_there() {
    let bench = Bench::new(Mode::Comments).await;
    let mut payload = bench.comment("ann", None, "@acme hi");
    (payload["data"]["issueId"], payload["data"]["projectUpdateId"]) = (Value::Null, "update-1".into());
    let id = bench.post(&bench.event(&payload).await.unwrap().thread, "k", text("Hello")).await.unwrap();
    assert_eq!(bench.fake.server.world().comments.get(&id).unwrap()["projectUpdateId"], "update-1");
}

#[tokio::test]
async fn the_model_learns_the_issue_and_a_long_thread_in_order() {
    let bench = Bench::new(Mode::Comments).await;
    let mut first = bench.say("Why?").await;
    bench.adapter.enrich(&mut first).await.unwrap();
    let issue = "Issue ENG-1: Checkout fails\nThe button does nothing.";
    assert_eq!(message(&first).quote.as_deref(), Some(issue));
    (0..150).for_each(|number| drop(bench.comment("bo", Some(&message(&first).id), &format!("n{number}"))));
    let page = bench.adapter.history().unwrap().read(&first.thread, None, 3).await.unwrap();
    let texts: Vec<_> = page.messages.iter().map(|said| said.message.text.as_str()).collect();
    assert_eq!((texts, page.omitted, page.partial), (vec![issue, "n148", "n149"], 149, false));
}

#[tokio::test]
async fn only_uploads_are_files_and_one_with_no_name_gets_its_type() {
    let bench = Bench::new(Mode::Comments).await;
    let url = bench.fake.server.world().keep(File::new("", "image/webp", "picture"));
    let mut event = bench.say(&format!("![]({url}) [a.png](https://api.linear.app/graphql?query=x)")).await;
    bench.adapter.enrich(&mut event).await.unwrap();
    let files: Vec<_> =
        message(&event).attachments.iter().map(|file| (file.source.locator(), &*file.mime_type)).collect();
    assert_eq!(files, [(&*url, "image/webp")]);
}

#[tokio::test]
async fn plain_text_stays_text_and_a_key_posts_once() {
    let bench = Bench::new(Mode::Comments).await;
    let thread = bench.say("Hi").await.thread;
    let plain = Content::Text(Text { body: "*a* ![b](c)", format: TextFormat::Plain, mass_mentions: false });
    assert_eq!(bench.post(&thread, "k", plain).await.unwrap(), bench.post(&thread, "k", plain).await.unwrap());
    let [post] = &bench.fake.posts(0)[..] else { panic!() };
    assert!(post["body"].as_str().unwrap().starts_with("\\*a\\* !\\[b\\]"), "{post}");
    assert_eq!(post["issueId"], ISSUE);
}

#[tokio::test]
async fn errors_are_read_whatever_the_status() {
    let bench = Bench::new(Mode::Comments).await;
    let thread = bench.say("Hi").await.thread;
    let in_an_hour = Timestamp::now().0 + 3_600_000;
    let limit = refusal(400, "ratelimited", "RATELIMITED", "Limit").header("x-ratelimit-requests-reset", in_an_hour);
    for (reply, failure, said) in [
        (limit, Failure::RateLimited { wait: Duration::from_secs(60), scope: RateScope::Install }, "Limit"),
        (refusal(200, "lock timeout", "", "Busy"), Failure::Transient, "Busy"),
        (refusal(200, "internal error", "", "Oops"), Failure::Unknown, "Oops"),
        (refusal(400, "", "AUTHENTICATION_ERROR", "Who"), Failure::Credentials, "LINEAR_API_KEY"),
        (refusal(200, "invalid input", "", "Entity not found: Issue"), Failure::Rejected, "not found: Issue"),
        (refusal(400, "", "BAD_USER_INPUT", "$input got invalid value Private"), Failure::Rejected, "$input"),
        (json!({ "data": { "commentCreate": { "success": false } } }).into(), Failure::Rejected, "no reason"),
    ] {
        bench.fake.server.inject("CommentCreate", reply);
        let error = bench.post(&thread, "k", text("Private")).await.unwrap_err();
        assert!(
            error.failure == failure && error.detail.contains(said) && !error.detail.contains("Private"),
            "{error:?}"
        );
    }
}
