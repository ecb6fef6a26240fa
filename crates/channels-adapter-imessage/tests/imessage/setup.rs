//! Choosing a service, `connect` and `doctor`.

use channels_adapter_imessage::fake::{self, FakeBlueBubbles, PASSWORD};
use channels_adapter_imessage::{FACTORY, IMessage, IMessageConfig};
use channels_adapter_linq::fake::{API_KEY, SECRET};
use channels_core::settings::Allow;
use channels_core::{Channel, Env};
use channels_testkit::ScriptedPerson;
use serde_json::json;

#[test]
fn the_variables_choose_the_service_unless_both_are_set() {
    let linq = [("LINQ_API_KEY", "k"), ("LINQ_WEBHOOK_SECRET", SECRET)];
    let mac = [("BLUEBUBBLES_URL", "http://mac.example"), ("BLUEBUBBLES_PASSWORD", "p")];
    let build = |variables: &[(&str, &str)]| {
        IMessage::with_env(IMessageConfig::default(), &variables.iter().copied().collect::<Env>()).map(Channel::from)
    };
    for (variables, allow) in [(linq, None), (mac, Some(Allow::Only(Vec::new())))] {
        let channel = build(&variables).unwrap();
        assert_eq!((&*channel.name, channel.settings.allow), ("imessage", allow));
    }
    assert_eq!(build(&[linq, mac].concat()).unwrap_err().key.as_deref(), Some("provider"));
    assert_eq!(build(&[]).unwrap_err().message, "set LINQ_API_KEY, or BLUEBUBBLES_URL");
}

#[tokio::test]
async fn linq_is_connected_under_this_name_too() {
    let fake = fake::platform().await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.server.url()).public_url("https://a.example");
    let ann = ann.answer("LINQ_API_KEY", API_KEY);
    ann.connect().await.unwrap();
    assert_eq!((&*ann.saved()["LINQ_WEBHOOK_SECRET"], ann.problems().await), (SECRET, vec![]));
}

#[tokio::test]
async fn a_mac_is_connected_with_the_people_who_may_write() {
    let fake = FakeBlueBubbles::start().await.unwrap();
    let ann =
        ScriptedPerson::new(FACTORY).answer("provider", "bluebubbles").answer("BLUEBUBBLES_URL", fake.server.url());
    let ann = ann.answer("allow", "+1 (555) 010-0001, Ann-B@Example.com").answer("BLUEBUBBLES_PASSWORD", "wrong");
    let error = ann.connect().await.unwrap_err().to_string();
    assert!(error.contains("BLUEBUBBLES_PASSWORD") && ann.saved().is_empty(), "{error}");
    let ann = ann.answer("BLUEBUBBLES_PASSWORD", PASSWORD);
    assert_eq!(ann.connect().await.unwrap().problems, []);
    assert_eq!(ann.table()["allow"], json!(["+15550100001", "ann-b@example.com"]));
    fake.server.world().lacks_private_api = true;
    assert!(ann.problems().await[0].what.contains("no tapbacks"));
}
