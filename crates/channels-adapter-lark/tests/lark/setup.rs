use channels_adapter_lark::{FACTORY, Lark, LarkConfig};
use channels_core::Env;
use channels_core::setup::Level;
use channels_testkit::{RecordingHost, ScriptedPerson};

use crate::support::*;

fn person(fake: &FakeLark) -> ScriptedPerson {
    ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url()).answer("LARK_DOMAIN", "feishu")
}

#[test]
fn a_missing_or_wrong_variable_is_named() {
    let build = |domain: &str, secret: &str| {
        let env = Env::from_iter([("LARK_APP_ID", APP_ID), ("LARK_APP_SECRET", secret), ("LARK_DOMAIN", domain)]);
        Lark::with_env(LarkConfig::default(), &env).err().map(|error| error.message)
    };
    assert_eq!(build("Lark", "s"), None);
    assert_eq!(build("lark", "").unwrap(), "LARK_APP_SECRET is not set");
    assert_eq!(build("slack", "s").unwrap(), "LARK_DOMAIN must be lark or feishu");
}

#[tokio::test]
async fn with_no_gateway_and_no_key_it_does_not_start() {
    let lark = FakeLark::start(true, true).await.unwrap().adapter().unwrap().adapter;
    let error = lark.start(RecordingHost::new().with_gateway(false).cx()).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("LARK_ENCRYPT_KEY"), "{error}");
}

#[tokio::test]
async fn a_wrong_secret_is_named_and_not_saved() {
    let fake = platform().await.unwrap();
    let ann = person(&fake).answer("LARK_APP_ID", APP_ID).answer("LARK_APP_SECRET", "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("LARK_APP_SECRET and LARK_DOMAIN") && ann.saved().is_empty(), "{error}");
}

#[tokio::test]
async fn an_app_is_made_by_qr_code_on_the_domain_of_whoever_scans() {
    let (fake, pending) = (platform().await.unwrap(), "authorization_pending");
    let on_lark = json!({ "error": pending, "user_info": { "tenant_brand": "lark" } });
    fake.server.world().registration = vec![json!({ "error": pending }), on_lark];
    let ann = person(&fake);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    let saved = ann.saved();
    assert_eq!(
        ["LARK_APP_ID", "LARK_APP_SECRET", "LARK_DOMAIN"].map(|name| &*saved[name]),
        [APP_ID, APP_SECRET, "lark"]
    );

    fake.server.world().registration = vec![json!({ "error": "access_denied" })];
    assert!(person(&fake).connect().await.unwrap_err().to_string().contains("access_denied"));
}

#[tokio::test]
async fn a_webhooks_url_is_left_to_paste_and_a_lost_scope_is_found() {
    let fake = platform().await.unwrap();
    let ann = person(&fake).answer("LARK_APP_ID", APP_ID).answer("LARK_APP_SECRET", APP_SECRET);
    let ann = ann.answer("LARK_ENCRYPT_KEY", ENCRYPT_KEY).public_url("https://bot.example");
    assert!(ann.connect().await.unwrap().left.iter().any(|task| task.contains("https://bot.example/")));
    for (scope, level) in [("cardkit:card:write", Level::Warning), ("im:message.p2p_msg:readonly", Level::Broken)] {
        fake.server.world().scopes.retain(|held| held != scope);
        assert!(ann.problems().await.iter().any(|problem| problem.fix.contains(scope) && problem.level == level));
    }
}
