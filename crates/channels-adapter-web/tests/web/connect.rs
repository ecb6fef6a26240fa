//! `channels connect` and `channels doctor`.

use channels_adapter_kit::jwt::fake::{KeyServer, TestKey};
use channels_adapter_web::FACTORY;
use channels_core::setup::Level;
use channels_testkit::ScriptedPerson;
use serde_json::json;

#[tokio::test]
async fn connect_asks_nothing_and_shows_no_sign_in_link() {
    let ann = ScriptedPerson::new(FACTORY);
    assert_eq!(ann.connect().await.unwrap().left, ["Open the Chat link that `channels serve` prints."]);
    assert_eq!((ann.heard(), ann.problems().await), (String::new(), Vec::new()));
}

#[tokio::test]
async fn doctor_names_the_user_whose_token_is_short() {
    let ann = ScriptedPerson::new(FACTORY).setting("users", json!({ "ann": "0123456789abcdef", "bo": "hunter2" }));
    let found: Vec<_> = ann.problems().await.into_iter().map(|finding| finding.what).collect();
    assert_eq!(found, ["the token of bo is short enough to guess"]);
}

#[tokio::test]
async fn doctor_fetches_the_key_set() {
    let server = KeyServer::start([TestKey::shared().jwk.clone()]).await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("jwt", json!({ "jwks_url": server.jwks_url(), "issuer": "shop" }));
    assert_eq!(ann.problems().await, []);
    server.set_down(true);
    assert_eq!(ann.problems().await[0].level, Level::Broken);
}
