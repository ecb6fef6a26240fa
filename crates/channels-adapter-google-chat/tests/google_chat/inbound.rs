//! What is let in, and how it is read.

use channels_adapter_google_chat::GoogleChat;
use channels_adapter_kit::jwt::fake::TestKey;
use channels_core::adapter::{Body, Content};
use channels_core::{Env, EventKind, ThreadKind, from_settings};
use channels_testkit::RecordingHost;

use crate::support::*;

#[tokio::test]
async fn a_token_that_any_project_could_get_is_refused_with_the_fix() {
    let (google, chat) = ("https://accounts.google.com", "chat@system.gserviceaccount.com");
    for (shape, fix) in [(Shape::Classic, "Project Number"), (Shape::AddOn, "project_number")] {
        let bot = Bot::new(shape, true).await;
        let exp = &bot.fake.claims()["exp"];
        let claims = json!({ "iss": google, "aud": fake::ENDPOINT, "email": chat, "email_verified": true, "exp": exp });
        let request = fake::request(&TestKey::shared().sign(&claims), bot.fake.say(0, "Hi").body);
        let refusal = bot.chat.receive(request).await.err().unwrap();
        assert!(refusal.status == 401 && refusal.reason.contains(fix), "{refusal:?}");
    }
}

#[tokio::test]
async fn an_add_ons_audience_is_the_public_webhook_unless_it_is_set() {
    let fake = fake::platform().await.unwrap();
    let (mut settings, mut claims) = (fake.settings(), fake.claims());
    settings["endpoint_url"].take();
    claims["aud"] = json!("https://bot.example/api/agents/test/channels/test/webhook");
    let chat = GoogleChat::with_env(from_settings(settings).unwrap(), &Env::default()).unwrap();
    let request = fake::request(&TestKey::shared().sign(&claims), fake.say(0, "Hi").body);

    chat.start(RecordingHost::new().cx()).await.unwrap();
    assert!(chat.receive(request.clone()).await.err().unwrap().reason.contains("public_url"));
    chat.start(RecordingHost::new().with_public_url("https://bot.example").cx()).await.unwrap();
    let received = chat.receive(request).await.unwrap();
    assert!(received.events.len() == 1 && matches!(received.response.body(), Body::Full(body) if body == "{}"));
    assert!(fake.server.calls("GET /service_accounts/*").is_empty());
}

#[tokio::test]
async fn only_a_chat_of_one_person_and_the_app_is_direct() {
    let bot = Bot::new(Shape::Classic, false).await;
    for (mut space, kind) in [
        (json!({ "spaceType": "DIRECT_MESSAGE", "singleUserBotDm": true }), ThreadKind::Direct),
        (json!({ "spaceType": "DIRECT_MESSAGE", "type": "DM" }), ThreadKind::Room),
        (json!({ "spaceType": "GROUP_CHAT" }), ThreadKind::Room),
        (json!({ "spaceType": "SPACE", "spaceThreadingState": "UNTHREADED_MESSAGES" }), ThreadKind::Room),
        (json!({ "spaceType": "SPACE" }), ThreadKind::Thread),
    ] {
        let mut payload = bot.fake.say(0, "Hi").value();
        space["name"] = json!("spaces/a");
        payload["space"] = space;
        let thread = bot.event(&payload).await.thread;
        assert_eq!((thread.kind, thread.id.topic.is_some()), (kind, kind == ThreadKind::Thread));
    }
}

#[tokio::test]
async fn both_shapes_give_commands_presses_and_choices() {
    for shape in [Shape::AddOn, Shape::Classic] {
        let bot = Bot::new(shape, false).await;
        let thread = bot.thread().await;
        bot.send(&thread, Content::Card(&full_card())).await.unwrap();
        for (label, expected) in
            [("Pay", ("pay", Some("7"))), ("Cancel", ("cancel", None)), ("Large", ("size", Some("l")))]
        {
            let event = bot.event(&bot.fake.click(0, label).unwrap()).await;
            assert!(event.thread == thread && event.author.is("role:domain:example.com"));
            assert!(
                matches!(&event.kind, EventKind::Action(it) if (&*it.id, it.value.as_deref()) == expected),
                "{event:?}"
            );
        }
        let slash = json!([{ "type": "SLASH_COMMAND", "slashCommand": { "commandName": "/Deploy" } }]);
        let payload = bot.fake.write(0, json!({ "text": "/Deploy now", "annotations": slash })).to_string();
        let kind =
            bot.event(&payload.replace("messagePayload", "appCommandPayload").parse::<Value>().unwrap()).await.kind;
        assert!(matches!(&kind, EventKind::Command(it) if it.name == "deploy" && it.text == "now"), "{kind:?}");
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_described() {
    let bot = Bot::new(Shape::AddOn, true).await;
    for (fields, expected) in [
        (
            json!({ "text": "See", "attachment": [{ "contentName": "Plan", "driveDataRef": {} }] }),
            "See\n[Drive file: Plan]",
        ),
        (json!({ "attachedGifs": [{}] }), "[GIF]"),
        (json!({ "somethingNew": 1 }), "[A kind of message that this bot cannot read]"),
    ] {
        let kind = bot.event(&bot.fake.write(0, fields)).await.kind;
        assert!(matches!(&kind, EventKind::Message(message) if message.text == expected), "{kind:?}");
    }
}
