//! `connect` and `doctor`.

use channels_adapter_matrix::FACTORY;
use channels_testkit::ScriptedPerson;

use crate::support::*;

fn person(url: &str) -> ScriptedPerson {
    ScriptedPerson::new(FACTORY).answer("MATRIX_BASE_URL", url)
}

#[tokio::test]
async fn a_password_is_traded_for_a_token_and_not_saved() {
    let fake = fake::platform().await.unwrap();
    let ann = person(fake.server.url()).answer("MATRIX_USERNAME", "helper").answer("MATRIX_PASSWORD", fake::PASSWORD);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    assert_eq!(ann.saved().into_values().collect::<Vec<_>>(), [fake::TOKEN, fake.server.url()]);

    fake.server.world().set_state(ROOM, ANN, "m.room.encryption", "", json!({ "algorithm": "m.megolm.v1.aes-sha2" }));
    fake.server.world().set_state(ROOM, ANN, "m.room.power_levels", "", json!({ "events_default": 50 }));
    let problems = ann.problems().await;
    assert!(matches!(&problems[..], [a, b] if a.what.contains("encrypted") && b.fix.contains("50")), "{problems:?}");
}

#[tokio::test]
async fn a_wrong_token_or_address_is_named() {
    let fake = fake::platform().await.unwrap();
    let url = fake.server.url();
    for (url, token, named) in [
        (url, "wrong", "MATRIX_ACCESS_TOKEN"),
        (&format!("{url}/element"), fake::TOKEN, "MATRIX_BASE_URL"),
        ("example.org", fake::TOKEN, "MATRIX_BASE_URL"),
    ] {
        let ann = person(url).answer("MATRIX_ACCESS_TOKEN", token);
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains(named) && ann.saved().is_empty(), "{error}");
    }
}
