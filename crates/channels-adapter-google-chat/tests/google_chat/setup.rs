//! Settings, `channels connect` and `channels doctor`.

use channels_adapter_google_chat::{FACTORY, GoogleChat, GoogleChatConfig};
use channels_core::Env;
use channels_testkit::ScriptedPerson;

use crate::support::*;

const CREDENTIALS: &str = "GOOGLE_CHAT_CREDENTIALS";
const NUMBER: &str = "GOOGLE_CHAT_PROJECT_NUMBER";

fn person(fake: &FakeGoogleChat, credentials: &str) -> ScriptedPerson {
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url()).setting("keys_url", fake.server.url());
    ann.answer(CREDENTIALS, credentials).answer(NUMBER, fake::PROJECT.to_string())
}

#[test]
fn a_missing_or_mistyped_variable_is_named_and_not_quoted() {
    let key = r#"{ "client_email": "a", "private_key": "SECRET" }"#;
    for (credentials, number, named) in [
        ("", "1", "GOOGLE_CHAT_CREDENTIALS is not set"),
        (key, "", "GOOGLE_CHAT_PROJECT_NUMBER is not set"),
        (key, "my-project", "number, not its id"),
        ("SECRET", "1", "or the path of one"),
        (r#"{ "private_key": "SECRET"#, "1", "not JSON at line 1"),
        (r#"{ "installed": "SECRET" }"#, "1", "a service account's key"),
    ] {
        let env = Env::from_iter([(CREDENTIALS, credentials), (NUMBER, number)]);
        let error = GoogleChat::with_env(GoogleChatConfig::default(), &env).err().unwrap().to_string();
        assert!(error.contains(named) && !error.contains("SECRET"), "{error}");
    }
}

#[test]
fn a_customers_key_is_no_path_and_leads_only_to_google() {
    let key = |url: &str| format!(r#"{{ "client_email": "a", "private_key": "b", "token_uri": "{url}" }}"#);
    let (file, real) = (tempfile::NamedTempFile::new().unwrap(), key("https://oauth2.googleapis.com/token"));
    std::fs::write(&file, &real).unwrap();
    let is_taken = |credentials: &str| {
        let settings = serde_json::json!({ "credentials": credentials, "project_number": 1 });
        [Env::default(), Env::of_customer()].map(|env| (FACTORY.build)(settings.clone(), &env).is_ok())
    };
    assert_eq!(is_taken(&real), [true, true]);
    assert_eq!(is_taken(file.path().to_str().unwrap()), [true, false]);
    assert_eq!(is_taken(&key("https://other.example/token")), [true, false]);
}

#[tokio::test]
async fn a_key_that_does_not_work_is_named_and_not_saved() {
    let fake = fake::platform().await.unwrap();
    for field in ["client_email", "private_key"] {
        let mut key = fake.credentials();
        key[field] = json!("other");
        let ann = person(&fake, &key.to_string());
        let error = ann.connect().await.unwrap_err().to_string();
        assert!(error.contains(CREDENTIALS) && ann.saved().is_empty(), "{error}");
    }
}

#[tokio::test]
async fn a_key_file_from_windows_works_and_a_missing_approval_is_found() {
    let (fake, file) = (fake::platform().await.unwrap(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, format!("\u{feff}{:#}", fake.credentials()).replace('\n', "\r\n")).unwrap();
    let ann = person(&fake, &format!("\"{}\"", file.path().display())).setting("history", true);
    assert_eq!(ann.connect().await.unwrap().problems, []);

    fake.server.inject("GET /service_accounts/*", channels_fake::Trouble::Outage);
    assert!(ann.problems().await.iter().any(|problem| problem.what.contains("keys")));

    fake.server.world().lacks_approval = true;
    assert!(ann.problems().await.iter().any(|problem| problem.fix.contains("chat.app.messages.readonly")));
}
