//! A press counts only if we made the button and the server vouches for who pressed it.

use std::time::Duration;

use channels_core::{Button, Card, Select};
use channels_fake::webhook;
use channels_testkit::RecordingHost;

use crate::support::*;

async fn card(alone: &Alone) -> (ThreadRef, Value) {
    let thread = ThreadRef::new(ThreadKind::Thread, CHANNEL).with_topic(alone.post(json!({})).string("id"));
    let select = Select::new("size", "Size").option("Small", "s");
    let card = Card::new("Order @all").button(Button::new("shop:buy", "Buy").value("42")).select(select);
    (thread.clone(), alone.send(&thread, Content::Card(&card)).await.unwrap())
}

async fn receive(alone: &Alone, body: &Value) -> Result<Event, u16> {
    let received = alone.adapter.receive(webhook(&[], body.to_string())).await;
    received.map(|mut received| received.events.remove(0)).map_err(|refusal| refusal.status.as_u16())
}

#[tokio::test]
async fn a_press_and_a_choice_come_back_in_their_thread() {
    let alone = Alone::new().await;
    let (thread, post) = card(&alone).await;
    assert_eq!(post["message"], "**Order @\u{200b}all**");
    let url = &post["props"]["attachments"][0]["actions"][0]["integration"]["url"];
    assert_eq!(url, "https://bot.example/api/agents/test/channels/test/webhook");
    for (label, chosen, id, value) in [("Buy", "ignored", "shop:buy", "42"), ("Size", "s", "size", "s")] {
        let mut body = alone.fake.click(&post, label).unwrap();
        body["context"]["selected_option"] = chosen.into();
        let event = receive(&alone, &body).await.unwrap();
        let EventKind::Action(action) = &event.kind else { panic!("{event:?}") };
        assert_eq!(
            (&*action.id, action.value.as_deref(), &event.thread, &*event.author.id),
            (id, Some(value), &thread, ANN)
        );
        assert_eq!(receive(&alone, &body).await.unwrap().key, event.key, "a replay is a repeat");
    }
    let mut body = alone.fake.click(&post, "Size").unwrap();
    body["context"]["selected_option"] = "not offered".into();
    assert_eq!(receive(&alone, &body).await, Err(400));
}

#[tokio::test]
async fn a_press_that_is_changed_in_any_way_gets_401() {
    let (alone, other_site) = (Alone::new().await, fake::platform().await.unwrap());
    let real = alone.fake.click(&card(&alone).await.1, "Buy").unwrap();
    let old = Timestamp::now() - Duration::from_secs(3600);
    for (field, value) in [
        ("/context", Value::Null),
        ("/context/signature", "00".repeat(32).into()),
        ("/context/action", real["context"].string("action").replace("42", "43").into()),
        ("/user_id", "admin000000000000000000000".into()),
        ("/channel_id", fake::dm(0).into()),
        ("/trigger_id", Value::Null),
        ("/trigger_id", "Ojo6".into()),
        ("/trigger_id", other_site.trigger(ANN, Timestamp::now()).into()),
        ("/trigger_id", alone.fake.trigger(ANN, old).into()),
    ] {
        let mut body = real.clone();
        *body.pointer_mut(field).unwrap() = value;
        assert_eq!(receive(&alone, &body).await, Err(401), "{field}");
    }
    assert!(receive(&alone, &real).await.is_ok());
}

#[tokio::test]
async fn an_edit_to_text_takes_the_buttons_away_and_keeps_the_bots_mark() {
    let alone = Alone::new().await;
    let (thread, post) = card(&alone).await;
    alone.adapter.editor().unwrap().edit(&thread, &post.string("id").into(), markdown("Done"), None).await.unwrap();
    let props = alone.fake.server.world().posts.get(post.string("id")).unwrap()["props"].clone();
    assert_eq!((&props["attachments"], props.string("from_bot")), (&Value::Null, "true"));
}

#[tokio::test]
async fn there_are_cards_only_with_an_address_to_call_back() {
    let fake = fake::platform().await.unwrap();
    let settings = json!({ "base_url": fake.server.url(), "bot_token": fake::TOKEN });
    let adapter = (FACTORY.build)(settings, &Env::default()).unwrap().adapter;
    for (host, cards) in
        [(RecordingHost::new(), false), (RecordingHost::new().with_public_url("https://a.example"), true)]
    {
        adapter.start(host.cx()).await.unwrap();
        assert_eq!(adapter.abilities(&room()).cards, cards);
    }
}
