use std::sync::Arc;

use channels_adapter_slack::fake::{ANN, APP_TOKEN, CHANNEL, CLIENT_ID, CLIENT_SECRET, Fault, Webhook};
use channels_adapter_slack::{Slack, SlackConfig};
use channels_core::adapter::{AdapterHost, Failure, PlatformResult, Request};
use channels_core::{Adapter, ThreadKind, ThreadRef};
use channels_testkit::eventually;
use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Bot, key, markdown, post};

fn config(key: &str) -> SlackConfig {
    SlackConfig {
        client_id: Some(CLIENT_ID.into()),
        client_secret: Some(CLIENT_SECRET.into()),
        encryption_key: Some(key.repeat(64).into()),
        ..Default::default()
    }
}

/// Another process on the same store.
async fn instance(bot: &Bot, key: &str) -> Arc<Slack> {
    let slack = bot.fake.adapter_with(config(key)).unwrap();
    slack.start(bot.host.cx()).await.unwrap();
    slack.into()
}

/// The state that went to Slack, and the cookie that stayed in the browser.
async fn begin(bot: &Bot) -> (String, String) {
    let response = bot.slack.receive(Request { path: "install".into(), ..Default::default() }).await.unwrap().response;
    let header = |name: &str| response.headers()[name].to_str().unwrap().to_owned();
    assert!(header("location").starts_with(&format!("{}/oauth/v2/authorize?client_id=1.2&scope=", bot.fake.url())));
    assert!(header("set-cookie").contains("HttpOnly"));
    let state = header("location").split("state=").nth(1).unwrap().to_owned();
    (state, header("set-cookie").split(';').next().unwrap().to_owned())
}

async fn come_back(bot: &Bot, query: String, cookie: &str) -> u16 {
    let mut request = Request { path: "oauth/callback".into(), query, ..Default::default() };
    request.headers.insert("cookie", format!("theme=dark; {cookie}").parse().unwrap());
    bot.slack.receive(request).await.map_or_else(|refusal| refusal.status, |done| done.response.status()).as_u16()
}

async fn install(bot: &Bot, id: &str, expires_in: Option<u64>) {
    let (state, cookie) = begin(bot).await;
    assert_eq!(come_back(bot, format!("code={}&state={state}", bot.fake.approve(id, expires_in)), &cookie).await, 200);
}

/// Posts in a workspace, and returns the token that was used.
async fn post_in(bot: &Bot, slack: &Slack, id: &str) -> PlatformResult<String> {
    let room = ThreadRef::new(ThreadKind::Room, CHANNEL).with_install(id);
    slack.send(&room, post(&key("k"), markdown("hi"))).await?;
    Ok(bot.fake.calls("chat.postMessage").pop().unwrap().token)
}

fn refreshes(bot: &Bot) -> usize {
    bot.fake.calls("oauth.v2.access").iter().filter(|call| call.args["grant_type"] == "refresh_token").count()
}

#[tokio::test]
async fn the_state_works_once_and_only_in_the_browser_that_got_it() {
    let bot = Bot::with(config("a")).await;
    let ((state, cookie), (_, other_browser)) = (begin(&bot).await, begin(&bot).await);
    let query = || format!("code={}&state={state}", bot.fake.approve("T1", None));
    assert_eq!(come_back(&bot, query(), "").await, 401);
    assert_eq!(come_back(&bot, query(), &other_browser).await, 401);
    assert_eq!(come_back(&bot, "code=x&state=".into(), "channels_install_state=").await, 401);
    assert!(bot.fake.calls("oauth.v2.access").is_empty());
    assert_eq!(come_back(&bot, query(), &cookie).await, 200);
    assert_eq!(come_back(&bot, query(), &cookie).await, 401);

    for ending in ["error=access_denied", "code=wrong"] {
        let (state, cookie) = begin(&bot).await;
        assert_eq!(come_back(&bot, format!("state={state}&{ending}"), &cookie).await, 400);
    }
}

#[tokio::test]
async fn a_stored_token_is_sealed_to_its_key_and_its_workspace() {
    let bot = Bot::with(config("a")).await;
    install(&bot, "T1", Some(43_200)).await;
    let stored = bot.host.get("install:T1").await.unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("xox"));
    let error = post_in(&bot, &*instance(&bot, "b").await, "T1").await.unwrap_err();
    assert!(error.detail.contains("SLACK_ENCRYPTION_KEY"), "{error}");
    bot.host.set("install:T2", Some(stored), None).await.unwrap();
    assert_eq!(post_in(&bot, &bot.slack, "T2").await.unwrap_err().failure, Failure::Credentials);
}

#[tokio::test]
async fn the_token_is_the_installs_never_the_senders_teams() {
    let bot = Bot::with(config("a")).await;
    for id in ["T1", "T9", "E1"] {
        install(&bot, id, None).await;
    }
    let mut written = bot.fake.write(CHANNEL, None, ANN, "<@UBOT> hi");
    (written["team"], written["user_team"]) = ("T9".into(), "T9".into());
    let event = |id| {
        let mut webhook = Webhook::event("message", &written).for_install(id);
        webhook.payload["team_id"] = "T9".into();
        webhook
    };
    let org_wide = |mut webhook: Webhook, fields: serde_json::Value| {
        webhook.payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        webhook
    };
    let click = Webhook::action(&written, ANN, &json!({ "action_id": "a" }));
    let click = org_wide(click, json!({ "team": null, "enterprise": { "id": "E1" }, "is_enterprise_install": true }));
    let command = Webhook::command(&bot.fake, CHANNEL, ANN, "/bot");
    let command = org_wide(command, json!({ "enterprise_id": "E1", "is_enterprise_install": "true" }));
    for (webhook, id) in [(event("T1"), "T1"), (event("E1"), "E1"), (click, "E1"), (command, "E1")] {
        let thread = bot.deliver(&webhook).await.unwrap().thread;
        bot.send(&thread, markdown("hi")).await.unwrap();
        assert!(bot.fake.calls("chat.postMessage").pop().unwrap().token.starts_with(&format!("xoxb-{id}-")));
    }
    assert_eq!(bot.deliver(&event("T5")).await, None);
}

#[tokio::test]
async fn an_uninstall_disables_only_that_workspace_also_after_a_restart() {
    let bot = Bot::with(config("a")).await;
    for id in ["T1", "T2", "T3", "T4"] {
        install(&bot, id, None).await;
        post_in(&bot, &bot.slack, id).await.unwrap();
    }
    let revoked = |tokens| Webhook::event("tokens_revoked", &json!({ "tokens": tokens }));
    let uninstalled = |id| Webhook::event("app_uninstalled", &json!({})).for_install(id);
    let mut before_reinstall = uninstalled("T4");
    before_reinstall.payload["event_time"] = 1_700_000_000.into();
    let (of_bot, of_person) = (revoked(json!({ "bot": ["UBOT"] })), revoked(json!({ "oauth": [ANN] })));
    for webhook in [uninstalled("T1"), of_bot.for_install("T2"), of_person.for_install("T3"), before_reinstall] {
        assert_eq!(bot.deliver(&webhook).await, None);
    }
    for slack in [bot.slack.clone(), instance(&bot, "a").await] {
        for id in ["T1", "T2", ""] {
            assert_eq!(post_in(&bot, &slack, id).await.unwrap_err().failure, Failure::Credentials);
        }
        for id in ["T3", "T4"] {
            assert!(post_in(&bot, &slack, id).await.unwrap().starts_with(&format!("xoxb-{id}-")));
        }
    }
}

#[tokio::test]
async fn ten_turns_on_two_instances_share_one_refresh() {
    for expires_in in [0, 300] {
        let bot = Bot::with(config("a")).await;
        install(&bot, "T1", Some(expires_in)).await;
        let (first, instances) =
            (bot.fake.calls("auth.test").remove(0).token, [bot.slack.clone(), instance(&bot, "a").await]);
        for posted in join_all((0..10).map(|turn| post_in(&bot, &instances[turn % 2], "T1"))).await {
            posted.unwrap();
        }
        let used = bot.fake.calls("chat.postMessage");
        assert!(expires_in > 0 || used.iter().all(|call| call.token != first), "an expired token was used");
        assert_ne!(post_in(&bot, &*instance(&bot, "a").await, "T1").await.unwrap(), first);
        assert_eq!(refreshes(&bot), 1);
    }
}

#[tokio::test]
async fn a_refresh_outlives_a_cancelled_caller() {
    let bot = Bot::with(config("a")).await;
    install(&bot, "T1", Some(0)).await;
    let refresh_sent = async {
        while refreshes(&bot) == 0 {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        biased;
        () = refresh_sent => {}
        _ = post_in(&bot, &bot.slack, "T1") => panic!("the turn ended before it could be cancelled"),
    }
    post_in(&bot, &*instance(&bot, "a").await, "T1").await.unwrap();
    assert_eq!(refreshes(&bot), 1);
}

#[tokio::test]
async fn a_failed_refresh_falls_back_on_a_token_that_still_works() {
    let bot = Bot::with(config("a")).await;
    install(&bot, "T1", Some(300)).await;
    install(&bot, "T2", Some(0)).await;
    for _ in 0..2 {
        bot.fake.inject("oauth.v2.access", Fault::Status(500));
    }
    post_in(&bot, &bot.slack, "T1").await.unwrap();
    assert_eq!(post_in(&bot, &bot.slack, "T2").await.unwrap_err().failure, Failure::Transient);
    post_in(&bot, &bot.slack, "T2").await.unwrap();
}

#[tokio::test]
async fn on_a_socket_one_unreadable_install_holds_back_no_other() {
    let bot = Bot::with(SlackConfig { app_token: Some(APP_TOKEN.into()), ..config("a") }).await;
    install(&bot, "T1", None).await;
    bot.host.set("install:T2", Some("damaged".into()), None).await.unwrap();
    let (slack, cx) = (bot.slack.clone(), bot.host.cx());
    let listening = tokio::spawn(async move { slack.listener().unwrap().listen(&cx).await });
    eventually(|| bot.host.connections() == 1).await;
    let push =
        |id| bot.fake.push(&Webhook::event("message", &bot.fake.write(CHANNEL, None, ANN, "hi")).for_install(id));
    let sent = ["T1", "T2"].repeat(10).into_iter().map(push).collect::<Vec<_>>();
    bot.fake.push_frame(json!({ "type": "disconnect" }));
    listening.await.unwrap().unwrap();
    assert_eq!(bot.fake.acks(), sent.into_iter().step_by(2).collect::<Vec<_>>());
    assert_eq!(bot.host.events().len(), 10);
}
