use channels_adapter_slack::fake::{APP_TOKEN, BOT_TOKEN, FakeSlack, Webhook};
use channels_adapter_slack::{FACTORY, Slack, SlackConfig};
use channels_core::adapter::Failure;
use channels_core::settings::ToolDisplayMode;
use channels_core::{Adapter, Env};
use channels_testkit::RecordingHost;
use serde_json::json;

const KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

fn build(variables: &[(&str, &str)]) -> Result<Slack, String> {
    Slack::with_env(SlackConfig::default(), &variables.iter().copied().collect()).map_err(|error| error.to_string())
}

#[test]
fn a_missing_or_wrong_credential_names_its_variable() {
    let (bot, signing) = (("SLACK_BOT_TOKEN", "xoxb-hush"), ("SLACK_SIGNING_SECRET", "hush"));
    let (id, secret) = (("SLACK_CLIENT_ID", "1.2"), ("SLACK_CLIENT_SECRET", "hush"));
    for (variables, named) in [
        (vec![], "SLACK_BOT_TOKEN"),
        (vec![bot], "SLACK_SIGNING_SECRET"),
        (vec![bot, ("SLACK_SIGNING_SECRET", " ")], "SLACK_SIGNING_SECRET"),
        (vec![("SLACK_BOT_TOKEN", "xapp-hush"), signing], "SLACK_BOT_TOKEN"),
        (vec![("SLACK_BOT_TOKEN", "xoxb-hush\nhush"), signing], "SLACK_BOT_TOKEN"),
        (vec![bot, ("SLACK_APP_TOKEN", "xoxb-hush")], "SLACK_APP_TOKEN"),
        (vec![bot, signing, ("SLACK_API_URL", "slack.com")], "SLACK_API_URL"),
        (vec![signing, id], "SLACK_CLIENT_SECRET"),
        (vec![signing, id, secret], "SLACK_ENCRYPTION_KEY"),
        (vec![signing, id, secret, ("SLACK_ENCRYPTION_KEY", "hush")], "SLACK_ENCRYPTION_KEY"),
        (vec![signing, id, secret, ("SLACK_ENCRYPTION_KEY", KEY), bot], "unset one"),
    ] {
        let error = build(&variables).unwrap_err();
        assert!(error.contains(named) && !error.contains("hush"), "{variables:?}: {error}");
    }
}

#[test]
fn debug_shows_no_secret() {
    let secret = || Some("xoxe-hush".into());
    let config =
        SlackConfig { bot_token: secret(), signing_secret: secret(), app_token: secret(), ..Default::default() };
    let shown = format!("{config:?} {:?}", Slack::with_env(config.clone(), &Env::default()).unwrap());
    assert!(!shown.contains("hush"), "{shown}");
}

#[test]
fn the_factory_reads_settings_and_names_a_wrong_key() {
    let env: Env = [("SLACK_SIGNING_SECRET", "s")].into_iter().collect();
    let channel = (FACTORY.build)(json!({ "bot_token": "xoxb-1" }), &env).unwrap();
    let profile = channel.adapter.profile();
    assert!(profile.streams_by_default && !profile.open_to_strangers);
    assert_eq!((channel.name.as_str(), profile.tool_display), ("slack", ToolDisplayMode::Grouped));
    assert_eq!((FACTORY.build)(json!({ "agent_view": "yes" }), &env).unwrap_err().key.unwrap(), "agent_view");
    assert!((FACTORY.schema)().as_value()["properties"]["api_url"].is_object());
}

#[test]
fn an_app_that_anyone_can_install_is_open_to_strangers() {
    let names = ["SLACK_SIGNING_SECRET", "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_ENCRYPTION_KEY"];
    assert!(build(&names.map(|name| (name, KEY))).unwrap().profile().open_to_strangers);
}

#[test]
fn a_second_app_does_not_open_the_first_ones_socket() {
    let env = [("SLACK_BOT_TOKEN", "xoxb-1"), ("SLACK_APP_TOKEN", "xapp-1"), ("SLACK_SIGNING_SECRET", "s")];
    let listens = |token: &str| {
        let config = SlackConfig { bot_token: Some(token.into()), ..Default::default() };
        Slack::with_env(config, &env.into_iter().collect()).unwrap().listener().is_some()
    };
    assert!(listens("xoxb-1") && !listens("xoxb-2"));
}

#[tokio::test]
async fn socket_mode_alone_needs_no_signing_secret_and_takes_no_webhook() {
    let fake = FakeSlack::start().await.unwrap();
    let url = format!("{}/api/", fake.url());
    let slack =
        build(&[("SLACK_BOT_TOKEN", BOT_TOKEN), ("SLACK_APP_TOKEN", APP_TOKEN), ("SLACK_API_URL", &url)]).unwrap();
    let error = slack.start(RecordingHost::new().with_gateway(false).cx()).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("SLACK_SIGNING_SECRET"));

    assert_eq!(slack.start(RecordingHost::new().cx()).await.unwrap().summary, "@acme in Acme, by Socket Mode");
    let unsigned = Webhook::sign("{}".into(), "", channels_core::Timestamp::now());
    assert_eq!(slack.receive(unsigned).await.err().unwrap().status, 401);
}

#[tokio::test]
async fn a_refused_token_stops_start_up() {
    let fake = FakeSlack::start().await.unwrap();
    let slack = fake.adapter_with(SlackConfig { bot_token: Some("xoxb-hush".into()), ..Default::default() }).unwrap();
    let error = slack.start(RecordingHost::new().cx()).await.unwrap_err();
    assert_eq!(error.failure, Failure::Credentials);
    assert_eq!(error.detail, "cannot sign in with SLACK_BOT_TOKEN: auth.test: Slack answered 200 invalid_auth");
}

#[tokio::test]
async fn the_client_is_there_for_other_calls() {
    let fake = FakeSlack::start().await.unwrap();
    let slack = fake.adapter().unwrap();
    let token = slack.token(&Default::default()).await.unwrap();
    let session = slack.client().open_session(&token);
    let me: serde_json::Value = session.http_session_api.http_post("auth.test", &json!({}), None).await.unwrap();
    assert_eq!(me["user"], "acme");
}
