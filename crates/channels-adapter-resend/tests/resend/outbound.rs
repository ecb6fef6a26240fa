use channels_agent::{Agent, Server};
use channels_core::settings::TextFormat;
use channels_core::{ChannelExt, File};
use channels_testkit::adapter_suite::wire_to;
use channels_testkit::{MemoryState, ScriptedModel, eventually};

use crate::support::*;

#[tokio::test]
async fn an_email_has_both_parts_and_text_stays_text() {
    let bot = Bot::with(json!({ "from_name": "Acme \"Help\"\r\n<x>" })).await;
    let thread = bot.mail(json!({})).await.unwrap().thread;
    let sent =
        bot.send(&thread, markdown("**Yes** <script>\n\n[docs](https://a.example) [x](javascript:run)")).await.unwrap();
    assert_eq!([&sent["from"], &sent["subject"]], ["\"Acme Help x\" <help@acme.example>", "Re: Order"]);
    assert_eq!(sent["text"], "Yes <script>\n\ndocs (https://a.example) x (javascript:run)");
    let html = r#"<b>Yes</b> &lt;script&gt;<br><br><a href="https://a.example">docs</a> x (javascript:run)</div>"#;
    assert!(sent["html"].as_str().unwrap().ends_with(html), "{sent}");

    let plain = Content::Text(Text { body: "**a** <b>", format: TextFormat::Plain, mass_mentions: false });
    let sent = bot.send(&thread, plain).await.unwrap();
    assert!(sent["text"] == "**a** <b>" && sent["html"].as_str().unwrap().contains("**a** &lt;b&gt;"), "{sent}");
}

#[tokio::test]
async fn a_domain_that_is_not_verified_is_the_reason() {
    let bot = Bot::new().await;
    bot.fake.server.world().domain["status"] = "pending".into();
    let error = bot.send(&bot.mail(json!({})).await.unwrap().thread, markdown("Hi")).await.unwrap_err();
    assert!(error.failure == Failure::Rejected && error.detail.contains("not verified"), "{error}");
}

#[tokio::test]
async fn a_file_is_fetched_only_from_resends_hosts() {
    let (bot, elsewhere) = (Bot::new().await, platform().await.unwrap());
    let arrived = bot.fake.server.world().receive(ANN, json!({}), &[File::new("a.txt", "text/plain", "a")]);
    let event = bot.deliver(&arrived).await.unwrap().unwrap();
    bot.fake.server.world().storage = elsewhere.server.url().into();
    assert_eq!(bot.deliver(&bot.arrive(ANN, json!({}))).await.unwrap_err().status, 503);
    let channels_core::EventKind::Message(message) = &event.kind else { panic!() };
    let error = bot.resend.downloads().unwrap().download(&event.thread, &message.attachments[0], 9).await.unwrap_err();
    assert_eq!((error.failure, elsewhere.calls()), (Failure::Rejected, 0));
}

#[tokio::test]
async fn an_email_that_does_not_arrive_is_parked_and_can_be_sent_again() {
    let (fake, state) = (platform().await.unwrap(), MemoryState::new());
    let agent = Agent::builder("support").responder(ScriptedModel::answering(|_| "Answer"));
    let agent = agent.adapter(fake.adapter().unwrap().pacing(false)).build().unwrap();
    let running = Server::new().agent(agent).state(state.clone()).start().await.unwrap();
    let wire = wire_to(&running).await.unwrap();
    let deliver = async |payload: Value| {
        assert_eq!(wire.send(signed(&payload.to_string(), SECRET, 0)).await.unwrap().status(), 200);
        eventually(|| state.is_idle()).await;
    };
    deliver(fake.say(0, "Question").value()).await;
    let fates = [("bounced", "Permanent, General"), ("failed", "reached_daily_quota"), ("suppressed", "suppression")];
    for (number, (fate, reason)) in fates.into_iter().enumerate() {
        eventually(|| fake.server.world().sent.all().count() == number + 1 && state.is_idle()).await;
        let sent = fake.server.world().sent.all().next_back().unwrap().clone();
        for fate in ["delivered", fate, fate] {
            deliver(World::report(&sent, fate)).await;
        }
        let [parked] = running.control().parked(None, 9).await.unwrap().try_into().unwrap();
        assert!(parked.reason.contains(reason), "{parked:?}");
        running.control().retry(&parked.id).await.unwrap();
    }
    eventually(|| fake.server.world().sent.all().filter(|sent| sent["text"] == "Answer").count() == 4).await;
}
