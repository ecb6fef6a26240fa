//! `connect` and `doctor`.

use channels_fake::Reply;
use channels_testkit::ScriptedPerson;

use crate::support::*;

fn person(url: &str, token: &str) -> ScriptedPerson {
    let person = ScriptedPerson::new(FACTORY).public_url("https://bot.example");
    person.answer("MATTERMOST_BASE_URL", url).answer("MATTERMOST_BOT_TOKEN", token)
}

#[tokio::test]
async fn a_site_works_however_its_address_ends_and_what_it_lacks_is_found() {
    let fake = fake::platform().await.unwrap();
    for end in ["", "/", "/api/v4/"] {
        assert_eq!(person(&format!("{}{end}", fake.server.url()), fake::TOKEN).connect().await.unwrap().problems, []);
    }
    fake.server.world().has_no_team = true;
    fake.server.inject("GET */websocket", Reply::page(400));
    let problems = person(fake.server.url(), fake::TOKEN).connect().await.unwrap().problems;
    assert!(matches!(&problems[..], [a, b] if a.what.contains("no team") && b.fix.contains("proxy")), "{problems:?}");
}

#[tokio::test]
async fn a_wrong_token_or_address_is_named() {
    let fake = fake::platform().await.unwrap();
    let url = fake.server.url();
    for (url, token, named) in [
        (url, "wrong", "MATTERMOST_BOT_TOKEN"),
        (&format!("{url}/team/channels/town-square"), fake::TOKEN, "MATTERMOST_BASE_URL"),
        ("chat.example.org", fake::TOKEN, "MATTERMOST_BASE_URL"),
    ] {
        let ann = person(url, token);
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains(named) && ann.saved().is_empty(), "{error}");
    }
}

#[test]
fn a_setting_out_of_range_is_named() {
    for (key, value) in [("catch_up", "25h"), ("callback_url", "bot.example")] {
        let settings = json!({ "base_url": "https://chat.example", "bot_token": "a", key: value });
        assert_eq!((FACTORY.build)(settings, &Env::default()).unwrap_err().key.as_deref(), Some(key));
    }
}
