//! `channels connect` and `channels doctor`.

use std::sync::Arc;

use channels_adapter_github::FACTORY;
use channels_adapter_github::fake::{APP_ID, FakeGitHub, Fault, TOKEN, WEBHOOK_SECRET, private_key};
use channels_core::setup::Level;
use channels_testkit::ScriptedPerson;
use serde_json::{Value, json};

const WEBHOOK: &str = "https://bot.example/api/agents/test/channels/test/webhook";

/// Someone who confirms the manifest, if it is posted to this path.
async fn start(page: &'static str) -> (Arc<FakeGitHub>, ScriptedPerson) {
    let fake = Arc::new(FakeGitHub::start().await.unwrap());
    let (site, origin) = (fake.clone(), fake.world().origin.clone());
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", format!("{origin}/api/v3")).browser(move |visit| {
        assert_eq!((&visit.url, &*visit.form[0].0), (&format!("{origin}{page}"), "manifest"));
        let manifest: Value = serde_json::from_str(&visit.form[0].1).unwrap();
        assert_eq!(
            (&manifest["public"], &manifest["redirect_url"]),
            (&json!(false), &json!(ScriptedPerson::REDIRECT_URL))
        );
        vec![("code".to_owned(), site.world().create_app(&manifest).unwrap().to_owned())]
    });
    (fake, ann)
}

#[tokio::test]
async fn a_manifest_makes_an_app_that_lacks_only_its_installation() {
    let (fake, ann) = start("/settings/apps/new").await;
    let connected = ann.connect().await.unwrap();
    let saved = ann.saved();
    assert_eq!([&saved["GITHUB_APP_ID"], &saved["GITHUB_WEBHOOK_SECRET"]], [&APP_ID.to_string(), WEBHOOK_SECRET]);
    assert!(connected.problems.len() == 1 && connected.problems[0].fix.ends_with("/apps/acme/installations/new"));
    assert!(connected.left[0].contains("--tunnel"));
    fake.world().app.is_installed = true;
    assert_eq!(ann.problems().await[0].what, "no webhook is registered");

    let ann = ann.public_url("https://bot.example");
    assert!(ann.connect().await.unwrap().kept_credentials);
    assert_eq!(fake.world().app.hook, json!({ "url": WEBHOOK, "secret": WEBHOOK_SECRET, "content_type": "json" }));
    assert_eq!(ann.problems().await, []);
}

#[tokio::test]
async fn a_new_apps_key_is_kept_though_github_then_fails() {
    let (fake, ann) = start("/organizations/acme%2F..%3F/settings/apps/new").await;
    fake.world().inject("GET /app", Fault::status(502, "Bad Gateway"));
    let ann = ann.answer("GITHUB_ORGANIZATION", "acme/..?");
    ann.connect().await.unwrap_err();
    assert_eq!(ann.saved()["GITHUB_PRIVATE_KEY"], private_key());
    assert!(ann.connect().await.unwrap().kept_credentials);
}

#[tokio::test]
async fn an_existing_apps_key_is_read_from_its_file_and_saved_only_if_it_signs_in() {
    let (_fake, ann) = start("no page").await;
    let key = tempfile::Builder::new().suffix(".pem").tempfile().unwrap();
    std::fs::write(&key, private_key().replace('\n', "\r\n")).unwrap();
    let ann = ann.answer("GITHUB_PRIVATE_KEY", key.path().to_str().unwrap()).answer("GITHUB_WEBHOOK_SECRET", "s");
    let error = ann.clone().answer("GITHUB_APP_ID", "1").connect().await.unwrap_err().to_string();
    assert!(error.contains("GITHUB_APP_ID") && ann.saved().is_empty(), "{error}");
    ann.clone().answer("GITHUB_APP_ID", APP_ID.to_string()).connect().await.unwrap();
    assert_eq!(ann.saved()["GITHUB_PRIVATE_KEY"], private_key());
}

#[tokio::test]
async fn doctor_names_each_missing_permission_and_event_and_only_reads() {
    let (fake, ann) = start("/settings/apps/new").await;
    let ann = ann.public_url("https://bot.example");
    ann.connect().await.unwrap();
    {
        let mut world = fake.world();
        (world.app.is_installed, world.withheld, world.app.unaccepted) = (true, vec!["discussions"], vec!["issues"]);
        world.app.events.retain(|event| event != "issue_comment");
        world.calls.clear();
    }
    let found: Vec<_> = ann.problems().await.into_iter().map(|finding| finding.what).collect();
    let expected = [
        "the App may not write discussions",
        "the App is not subscribed to issue_comment",
        "acme has not let the App write issues",
    ];
    assert_eq!(found, expected);
    assert!(fake.world().calls.iter().all(|call| call.name.starts_with("GET")));
}

#[tokio::test]
async fn with_a_token_the_webhook_is_left_to_a_person() {
    let (_fake, ann) = start("no page").await;
    let ann =
        ann.variable("GITHUB_TOKEN", TOKEN).variable("GITHUB_WEBHOOK_SECRET", "s").public_url("https://bot.example");
    assert!(ann.connect().await.unwrap().left[0].ends_with(WEBHOOK));
    assert_eq!(ann.problems().await.iter().map(|it| it.level).collect::<Vec<_>>(), [Level::Warning]);
}
