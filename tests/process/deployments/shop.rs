//! The example `shop`.

use std::sync::Arc;

use axum::response::Html;
use axum::routing::get;
use channels_adapter_slack::fake::{BO, CHANNEL, FakeSlack};
use channels_adapter_whatsapp::fake::{self as whatsapp, FakeWhatsApp};
use channels_core::File;
use channels_fake::{FakePlatform, Payload};
use fantoccini::Locator;
use fantoccini::elements::Element;
use parking_lot::Mutex;
use serde_json::json;

use super::services::{SPOKEN, Say, Services, serve};
use super::{EXAMPLES, deliver, deploy, message_with, messages_with, press, reply};
use crate::support::*;

const SLACK: &str = "shop/slack";
const ASKED: &str = "I've asked a person to take over. They will answer here.";
const BACK: &str = "You are talking to Shop assistant again.";

struct Shop {
    slack: FakeSlack,
    whatsapp: FakeWhatsApp,
    services: Services,
    folder: Folder,
}

impl Shop {
    /// Its first model is down.
    async fn open(origin: &str) -> Self {
        let script = |last: &str| match last.contains("broken") {
            true => Say::Call("hand_over"),
            false => Say::Text(format!("Seen: {}", last.lines().last().unwrap())),
        };
        let (slack, whatsapp) = (FakeSlack::start().await.unwrap(), whatsapp::platform().await.unwrap());
        let services = Services::start(&[], script).await;
        let setting = |key: &str| whatsapp.settings()[key].as_str().unwrap().to_owned();
        let variables = [
            ("WHATSAPP_ACCESS_TOKEN", setting("access_token")),
            ("WHATSAPP_APP_SECRET", setting("app_secret")),
            ("WHATSAPP_VERIFY_TOKEN", setting("verify_token")),
            ("WHATSAPP_PHONE_NUMBER_ID", setting("phone_number_id")),
            ("WHATSAPP_API_URL", setting("api_url")),
            ("MODEL_URL", format!("{}/down", services.url)),
            ("SPARE_MODEL_URL", format!("{}/v1", services.url)),
            ("SHOP_ORIGIN", origin.to_owned()),
        ];
        let names = ["MODEL", "MODEL_KEY", "SPARE_MODEL", "SPARE_MODEL_KEY", "SPEECH_MODEL"]
            .map(|name| (name, "mock".to_owned()));
        let folder = deploy("shop", &[("C0SUPPORT", CHANNEL)], slack.env().into_iter().chain(variables).chain(names));
        Self { slack, whatsapp, services, folder }
    }

    fn voice_note(&self) -> Payload {
        let mut world = self.whatsapp.server.world();
        let id = world.keep(File::new("note.ogg", "audio/ogg", b"OggS".to_vec()));
        whatsapp::carrying(world.write(
            0,
            "audio",
            json!({ "id": id, "mime_type": "audio/ogg; codecs=opus", "voice": true }),
        ))
    }

    fn on_phone(&self) -> Vec<String> {
        self.whatsapp.server.world().seen(0).into_iter().map(|shown| shown.text).collect()
    }
}

#[tokio::test]
async fn deployment_shop_on_whatsapp() {
    let shop = Shop::open("https://shop.example").await;
    let (slack, start) = (&shop.slack, async || Server::start(&mut shop.folder.serve()).await);
    let send = async |server: &Server, payload: Payload| {
        deliver(server, "shop/whatsapp", whatsapp::signed(&payload.body, whatsapp::APP_SECRET)).await;
    };
    let mut server = start().await;
    send(&server, shop.voice_note()).await;
    let card = message_with(slack, "Ann on WhatsApp needs a person").await;
    assert_eq!(message_with(slack, SPOKEN).await["thread_ts"], card["ts"]);
    message_with(slack, "Hand back").await;
    until("the customer is told", || shop.on_phone() == [ASKED]).await;
    assert_eq!((shop.services.refusals(), shop.services.prompts().len()), (1, 1));

    server.stop().await;
    let server = start().await;
    send(&server, shop.whatsapp.say(0, "<!channel> it was a gift")).await;
    assert_lacks(&message_with(slack, "it was a gift").await["text"].to_string(), "<!channel>");
    send(&server, shop.voice_note()).await;
    until("the second note is relayed", || messages_with(slack, SPOKEN).len() == 2).await;
    deliver(&server, SLACK, reply(slack, &card, BO, "A new one is on its way.")).await;
    deliver(&server, SLACK, reply(slack, &card, BO, "release")).await;
    message_with(slack, "Handed back").await;
    send(&server, shop.whatsapp.say(0, "thanks")).await;
    until("the agent answers again", || shop.on_phone().len() == 4).await;
    assert_eq!(shop.on_phone(), [ASKED, "Bo: A new one is on its way.", BACK, "Seen: thanks"]);
    assert_has(&shop.services.prompts()[1].to_string(), "A new one is on its way.");
}

/// Opens the panel on the shop's page, and goes into its frame.
async fn open_panel(browser: &Chromium) {
    let part = async |selector: &str| {
        let script = "return document.querySelector('channels-chat')?.shadowRoot.querySelector(arguments[0])";
        let found = browser.page.execute(script, vec![selector.into()]).await.ok()?;
        let id = found.as_object()?.values().next()?.as_str()?.to_owned();
        Some(Element::from_element_id(browser.page.clone(), id.into()))
    };
    eventually("the button is pressed", async || part("button").await?.click().await.ok()).await;
    eventually("the panel opens", async || part(".open.shown iframe").await?.enter_frame().await.ok()).await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn deployment_shop_on_its_site() {
    let html = Arc::new(Mutex::new(String::new()));
    let page = html.clone();
    let (origin, _site) = serve(axum::Router::new().route("/", get(async move || Html(page.lock().clone())))).await;
    let origin = origin.replace("127.0.0.1", "localhost");
    let (shop, browser) = (Shop::open(&origin).await, Chromium::start().await);
    let (slack, server) = (&shop.slack, Server::start(&mut shop.folder.serve()).await);
    let shipped = std::fs::read_to_string(format!("{EXAMPLES}/shop/site/index.html")).unwrap();
    *html.lock() = shipped.replace("127.0.0.1:4111", &server.address);
    let shows = async |text: &str| {
        let is_shown = async || browser.texts("assistant-message text").await.concat().contains(text);
        eventually(text, async || (is_shown().await && browser.is_idle().await).then_some(())).await;
    };

    browser.page.goto(&origin).await.unwrap();
    assert_eq!(browser.page.find(Locator::Css("h1")).await.unwrap().text().await.unwrap(), "The shop");
    open_panel(&browser).await;
    browser.say("my tent came broken").await;
    shows(ASKED).await;
    let card = message_with(slack, "needs a person").await;
    browser.say("the pole is bent").await;
    assert_eq!(message_with(slack, "the pole is bent").await["thread_ts"], card["ts"]);
    deliver(&server, SLACK, reply(slack, &card, BO, "A new pole is on its way.")).await;
    shows("Bo: A new pole is on its way.").await;

    deliver(&server, SLACK, press(&message_with(slack, "Hand back").await, BO)).await;
    shows(BACK).await;
    browser.say("thanks").await;
    shows("Seen: thanks").await;
    assert_lacks(&browser.texts("thread").await.concat(), "hand_over");

    browser.page.refresh().await.unwrap();
    open_panel(&browser).await;
    shows("Seen: thanks").await;
    let said = browser.texts("text").await.into_iter().map(|text| text.trim().to_owned());
    let expected = [
        "my tent came broken",
        ASKED,
        "the pole is bent",
        "Bo: A new pole is on its way.",
        BACK,
        "thanks",
        "Seen: thanks",
    ];
    assert_eq!(Vec::from_iter(said), expected);
}
