//! Settings, `channels connect` and `channels doctor`.

use channels_adapter_teams::fake::PASSWORD;
use channels_adapter_teams::{FACTORY, Teams};
use channels_core::setup::Level;
use channels_core::{Env, from_settings};
use channels_testkit::ScriptedPerson;

use crate::support::*;

fn person(fake: &FakeTeams, password: &str) -> ScriptedPerson {
    let (settings, ann) = (fake.settings(), ScriptedPerson::new(FACTORY).public_url("https://bot.example"));
    let ann =
        ["api_url", "login_url", "openid_url"].iter().fold(ann, |ann, key| ann.setting(key, settings[key].clone()));
    ann.answer("TEAMS_APP_ID", APP).answer("TEAMS_APP_TENANT_ID", TENANT).answer("TEAMS_APP_PASSWORD", password)
}

#[test]
fn a_missing_or_mistyped_setting_is_named() {
    for (settings, named) in [
        (json!({}), "TEAMS_APP_ID is not set"),
        (json!({ "app_id": APP }), "TEAMS_APP_PASSWORD is not set"),
        (json!({ "app_id": "my-bot" }), "app_id: expected a GUID"),
        (json!({ "app_id": APP, "app_password": "a", "tenant_id": "acme.onmicrosoft.com" }), "tenant_id: expected"),
        (json!({ "app_id": APP, "app_password": "a", "app_type": "SingleTenant" }), "needs TEAMS_APP_TENANT_ID"),
    ] {
        let error = Teams::with_env(from_settings(settings).unwrap(), &Env::default()).err().unwrap().to_string();
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn only_the_clouds_own_host_is_a_service_url() {
    let settings = from_settings(json!({ "app_id": APP, "app_password": "a" })).unwrap();
    let teams = Teams::with_env(settings, &Env::default()).unwrap();
    let owns = |url: &str| teams.api().owns(&url.parse().unwrap(), &[]);
    assert!(owns("https://smba.trafficmanager.net/emea/tenant/"));
    // Any customer of Azure can have a name under trafficmanager.net.
    assert!(!owns("https://other.trafficmanager.net/") && !owns("http://smba.trafficmanager.net/"));
}

#[tokio::test]
async fn a_wrong_secret_is_named_and_not_saved() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("TEAMS_APP_PASSWORD") && ann.saved().is_empty(), "{error}");
}

#[tokio::test]
async fn right_credentials_are_saved_and_keys_out_of_reach_are_found() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, PASSWORD);
    let connected = ann.connect().await.unwrap();
    assert_eq!((connected.problems, &*ann.saved()["TEAMS_APP_TENANT_ID"]), (vec![], TENANT));
    assert!(
        connected.left[0].contains("Messaging endpoint to https://bot.example/") && connected.left[2].contains(APP)
    );

    for call in ["GET /openidconfiguration", "GET /keys"] {
        fake.server.inject(call, channels_fake::Trouble::Outage);
        assert!(ann.problems().await.iter().any(|it| it.level == Level::Broken && it.what.contains("keys")), "{call}");
    }
}
