//! A mistake in the set-up gets an error that names it.

use channels_adapter_acme_chat::fake::{self, FakeAcmeChat, SECRET, TOKEN};
use channels_adapter_acme_chat::{AcmeChat, AcmeChatConfig, FACTORY};
use channels_core::Env;
use channels_testkit::ScriptedPerson;

fn person(fake: &FakeAcmeChat, token: &str) -> ScriptedPerson {
    let person = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url());
    person.answer("ACME_CHAT_TOKEN", token).answer("ACME_CHAT_WEBHOOK_SECRET", SECRET)
}

#[test]
fn a_missing_variable_is_named() {
    let env = Env::from_iter([("ACME_CHAT_TOKEN", TOKEN)]);
    let error = AcmeChat::with_env(AcmeChatConfig::default(), &env).err().unwrap();
    assert_eq!(error.message, "ACME_CHAT_WEBHOOK_SECRET is not set");
}

#[tokio::test]
async fn a_wrong_token_is_named_and_not_saved() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("ACME_CHAT_TOKEN") && ann.saved().is_empty(), "{error}");
}

#[tokio::test]
async fn a_right_token_is_saved_and_a_scope_that_it_loses_is_found() {
    let fake = fake::platform().await.unwrap();
    let ann = person(&fake, TOKEN);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    assert_eq!(ann.saved()["ACME_CHAT_TOKEN"], TOKEN);
    fake.server.world().is_read_only = true;
    assert!(ann.problems().await.iter().any(|problem| problem.fix.contains("`write`")));
}
