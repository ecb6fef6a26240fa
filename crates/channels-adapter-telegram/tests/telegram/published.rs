//! Against recorded payloads and the published Bot API specification.

use std::collections::BTreeSet;

use channels_adapter_telegram::fake::FakeTelegram;
use channels_adapter_telegram::{FACTORY, Mode};
use channels_core::adapter::{Acknowledger, Content, Downloads, Drafts, Editor, Listener, Reactions, Status};
use channels_core::{Button, Card, EventKind, File};
use channels_testkit::{RecordingHost, ScriptedPerson};
use serde_json::{Value, json};

use crate::support::*;

fn reference(path: &str) -> String {
    std::fs::read_to_string(format!("{}/reference/{path}", std::env::var("CHANNELS_SHARED").unwrap())).unwrap()
}

fn spec() -> Value {
    serde_json::from_str(&reference("telegram/api.json")).unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn has_fields(spec: &Value, definition: &Value, value: &Value) -> bool {
    let fields = items(&definition["fields"]);
    let known = |(name, value): (&String, &Value)| {
        let field = fields.iter().find(|field| field["name"] == *name);
        field.is_some_and(|field| items(&field["types"]).iter().any(|kind| is_a(spec, kind.as_str().unwrap(), value)))
    };
    value.as_object().is_some_and(|object| object.iter().all(known))
        && fields.iter().all(|field| field["required"] == false || value.get(field["name"].as_str().unwrap()).is_some())
}

fn is_a(spec: &Value, kind: &str, value: &Value) -> bool {
    match (kind, kind.strip_prefix("Array of "), items(&spec["types"][kind]["subtypes"])) {
        ("String", ..) => value.is_string(),
        ("Integer", ..) => value.is_i64(),
        ("Boolean", ..) => value.is_boolean(),
        ("InputFile", ..) => value["file_name"].is_string(),
        (_, Some(inner), _) => value.is_array() && items(value).iter().all(|item| is_a(spec, inner, item)),
        (.., []) => has_fields(spec, &spec["types"][kind], value),
        (.., subtypes) => subtypes.iter().any(|subtype| is_a(spec, subtype.as_str().unwrap(), value)),
    }
}

#[tokio::test]
#[ignore = "reads CHANNELS_SHARED"]
async fn recorded_payloads_decode() {
    let bot = Bot::new().await;
    let recorded: Value = serde_json::from_str(&reference("recorded/telegram.json")).unwrap();
    for (name, text) in [("mention", "@vercelchatsdkbot hi"), ("followUp", "how are you")] {
        let event = bot.event(recorded[name].clone()).await;
        assert_eq!(
            (&*event.author.name, &*event.thread.id.room, event.thread.is_direct()),
            ("Test User", "1000001", true)
        );
        assert!(matches!(event.kind, EventKind::Message(message) if message.text == text));
    }
    let samples = reference("recorded/samples/telegram.md");
    let photo = samples.split("```").nth(1).unwrap().trim_start_matches("json");
    assert_eq!(bot.message(serde_json::from_str(photo).unwrap()).await.attachments[0].size, Some(173_215));
}

#[tokio::test]
#[ignore = "reads CHANNELS_SHARED"]
async fn every_request_agrees_with_the_specification() {
    let bot = Bot::new().await;
    let (fake, telegram) = (&bot.fake, &bot.telegram);
    let card = Card::new("A")
        .image("https://example.com/a.png", "")
        .button(Button::new("a", "Go"))
        .link("L", "https://example.com");
    for chat in [DM, GROUP.topic(7)] {
        let thread = bot.thread(chat).await;
        let id = bot.send(&thread, plain("a")).await.unwrap();
        bot.send(&thread, Content::Card(&card)).await.unwrap();
        bot.send(&thread, Content::File(&File::new("a.png", "image/png", "a"))).await.unwrap();
        telegram.edit(&thread, &id, Content::Card(&card), None).await.unwrap();
        telegram.react(&thread, &id, "eyes", true).await.unwrap();
        telegram.react(&thread, &id, "eyes", false).await.unwrap();
        telegram.set(&thread, Some("")).await.unwrap();
        telegram.delete(&thread, &id).await.unwrap();
    }
    let press = bot.event(fake.press(DM, ANN, "Go").unwrap()).await;
    let EventKind::Action(action) = &press.kind else { panic!() };
    telegram.acknowledge(&press.thread, &press.author, action, Some("Done")).await.unwrap();
    telegram.draft(&bot.thread(DM.topic(3)).await, 1, html("a")).await.unwrap();
    let voice = bot.read(DM, json!({ "voice": fake.upload("a") })).await;
    telegram.download(&press.thread, &voice.attachments[0], 9).await.unwrap();
    let ann = ScriptedPerson::new(FACTORY).setting("api_url", fake.url()).variable("TELEGRAM_BOT_TOKEN", fake.token());
    ann.clone().public_url("https://bot.example").connect_again().await.unwrap();
    telegram.listen(&RecordingHost::new().cx()).await.unwrap_err();
    ann.answer("TELEGRAM_TAKE_OVER", "yes").connect_again().await.unwrap();

    let (spec, mut methods) = (spec(), BTreeSet::new());
    for mut call in fake.calls() {
        // The stop button came after this specification, in Bot API 10.3.
        if call.method == "sendMessageDraft" {
            call.arguments.as_object_mut().unwrap().remove("can_stop");
        }
        let method = spec["methods"].get(&call.method).unwrap();
        assert!(has_fields(&spec, method, &call.arguments), "{call:?}");
        for update in
            items(&call.arguments["allowed_updates"]).iter().filter(|name| *name != "stopped_message_generation")
        {
            assert!(items(&spec["types"]["Update"]["fields"]).iter().any(|field| field["name"] == *update), "{update}");
        }
        methods.insert(call.method);
    }
    assert_eq!(methods.len(), 17, "{methods:?}");
    assert!(!has_fields(
        &spec,
        &spec["methods"]["sendMessage"],
        &json!({ "chat_id": 1, "text": "a", "parse_mode": null })
    ));
}

#[tokio::test]
#[ignore = "reads CHANNELS_SHARED"]
async fn every_published_reaction_can_be_sent() {
    let (bot, spec) = (Bot::on(FakeTelegram::start().await.unwrap(), Mode::Webhook).await, spec());
    let thread = bot.thread(DM).await;
    let listed = spec["types"]["ReactionTypeEmoji"]["fields"][1]["description"].as_str().unwrap();
    for emoji in listed.split('"').skip(1).step_by(2) {
        bot.telegram.react(&thread, &"1".into(), emoji, true).await.unwrap();
        assert_eq!(bot.fake.messages(DM)[0].reaction.as_deref(), Some(emoji));
    }
    assert_eq!(bot.fake.calls_to("setMessageReaction").len(), 73);
}

#[tokio::test]
#[ignore = "reads CHANNELS_SHARED"]
async fn every_published_kind_of_message_is_read_or_known_as_a_service_message() {
    let (bot, spec) = (Bot::new().await, spec());
    let names = items(&spec["types"]["Message"]["fields"]).iter().map(|field| field["name"].as_str().unwrap());
    let about_the_content = ["caption_entities", "show_caption_above_media", "has_media_spoiler", "reply_markup"];
    let kinds: Vec<_> =
        names.skip_while(|name| *name != "rich_message").filter(|name| !about_the_content.contains(name)).collect();
    assert!(kinds.len() > 70);
    for kind in kinds {
        let value = match kind {
            "caption" => json!("a"),
            "photo" => json!([{ "file_id": "a" }]),
            _ => json!({ "file_id": "a", "blocks": [{ "text": "a" }] }),
        };
        let events = bot.events(bot.fake.write(DM, ANN, json!({ kind: value }))).await;
        assert!(!format!("{events:?}").contains("cannot read"), "{kind}");
    }
}
