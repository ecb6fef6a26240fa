//! Whole conversations, through the runtime.

use std::time::Duration;

use axum::body::Body;
use channels_adapter_telegram::Mode;
use channels_adapter_telegram::fake::{Chat, FakeTelegram, Fault, Posted, SECRET};
use channels_agent::{Agent, AgentBuilder, Runtime, Server};
use channels_core::agent::{Part, Prompt, PromptMessage};
use channels_core::settings::Allow;
use channels_core::{Action, Button, Card, Channel, ChannelExt, File, Next, Turn, http, tool};
use channels_testkit::{Gate, MemoryState, ScriptedModel, Step};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::support::*;

fn channel(fake: &FakeTelegram, mode: Mode) -> Channel {
    adapter(fake.config(mode)).pacing(false).allow(Allow::Anyone).update_interval(Duration::from_millis(10))
}

fn agent(model: &ScriptedModel, channel: Channel) -> AgentBuilder {
    Agent::builder("support").responder(model.clone()).adapter(channel)
}

async fn serve(agent: AgentBuilder, state: &MemoryState) -> Runtime {
    Server::new().agent(agent.build().unwrap()).state(state.clone()).start().await.unwrap()
}

async fn replies(fake: &FakeTelegram, chat: Chat, done: impl Fn(&[Posted]) -> bool) -> Vec<Posted> {
    assert!(fake.until(PATIENCE, |fake| done(&fake.replies(chat))).await, "{:#?}", fake.calls());
    fake.replies(chat)
}

fn texts(replies: &[Posted]) -> Vec<&str> {
    replies.iter().map(|reply| reply.text.as_str()).collect()
}

fn said(prompt: &Prompt) -> String {
    prompt.messages.iter().map(PromptMessage::text).collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn a_full_chat_holds_up_no_other_when_polling() {
    let (fake, model, gate) = (FakeTelegram::start().await.unwrap(), ScriptedModel::answering(|_| "OK"), Gate::new());
    model.push(Step::new().wait(&gate).then_text("At last"));
    let agent = agent(&model, channel(&fake, Mode::Polling)).sender_turns_per_minute(0).build().unwrap();
    let server = Server::new().agent(agent).state(MemoryState::new());
    let _running = server.configure(|settings| settings.max_pending_per_thread = 2).start().await.unwrap();
    fake.queue(fake.say(DM, ANN, "flood0x"));
    channels_testkit::eventually(|| gate.waiting() == 1).await;

    // More than Telegram hands over at once, so the other chat's update is behind the cursor.
    (1..150).for_each(|number| fake.queue(fake.say(DM, ANN, &format!("flood{number}x"))));
    fake.queue(fake.say(Chat::private(BO), BO, "hello"));
    assert_eq!(texts(&replies(&fake, Chat::private(BO), |replies| !replies.is_empty()).await), ["OK"]);

    gate.open();
    let heard = |text: &str| model.prompts().iter().any(|prompt| said(prompt).contains(text));
    channels_testkit::eventually(|| heard("flood19x")).await;
    assert!((0..20).all(|number| heard(&format!("flood{number}x"))) && !heard("flood20x"));
}

struct World {
    fake: FakeTelegram,
    model: ScriptedModel,
    running: Runtime,
}

impl World {
    async fn new() -> Self {
        Self::with(|channel| channel, |agent| agent).await
    }

    async fn streaming() -> Self {
        Self::with(|channel| channel.streaming(true), |agent| agent).await
    }

    async fn with(settings: impl FnOnce(Channel) -> Channel, build: impl FnOnce(AgentBuilder) -> AgentBuilder) -> Self {
        let (fake, model) = (FakeTelegram::start().await.unwrap(), ScriptedModel::answering(|_| "OK"));
        let running = serve(build(agent(&model, settings(channel(&fake, Mode::Webhook)))), &MemoryState::new()).await;
        Self { fake, model, running }
    }

    async fn post(&self, update: Value) {
        let request =
            http::Request::post("/api/agents/support/channels/telegram/webhook").header(SECRET_HEADER, SECRET);
        let response = self.running.router().oneshot(request.body(Body::from(update.to_string())).unwrap()).await;
        assert_eq!(response.unwrap().status(), 200);
    }

    async fn say(&self, chat: Chat, text: &str) {
        self.post(self.fake.say(chat, ANN, text)).await;
    }

    async fn replies(&self, chat: Chat, count: usize) -> Vec<Posted> {
        replies(&self.fake, chat, |replies| replies.len() >= count).await
    }

    async fn called(&self, method: &str, count: usize) {
        assert!(
            self.fake.until(PATIENCE, |fake| fake.calls_to(method).len() >= count).await,
            "{:#?}",
            self.fake.calls()
        );
    }

    fn last_prompt(&self) -> Prompt {
        self.model.prompts().pop().unwrap()
    }
}

#[tokio::test]
async fn a_direct_message_is_answered_once_and_remembered() {
    let world = World::new().await;
    world.model.push("**Hi** v1.2 (beta) a_b <T> **open");
    let first = world.fake.say(DM, ANN, "I am Ann");
    world.post(first.clone()).await;
    assert_eq!(world.replies(DM, 1).await[0].source, "<b>Hi</b> v1.2 (beta) a_b &lt;T&gt; **open");
    world.post(first).await;
    world.say(DM, "Who am I?").await;
    assert_eq!(world.replies(DM, 2).await.len(), 2);
    assert_eq!(said(&world.last_prompt()), "I am Ann\n**Hi** v1.2 (beta) a_b <T> **open\nWho am I?");
    assert!(world.fake.calls_to("sendMessageDraft").is_empty());
}

#[tokio::test]
async fn the_start_button_gets_an_answer() {
    let world = World::new().await;
    world.say(DM, "/start").await;
    assert_eq!(world.replies(DM, 1).await.len(), 1);
}

#[tokio::test]
async fn in_a_group_only_what_is_addressed_to_the_bot_is_answered() {
    let world = World::new().await;
    for text in ["write to jo@acme_bot.example", "/help@other_bot", "@acme_bot hi"] {
        world.say(GROUP, text).await;
    }
    assert_eq!(world.replies(GROUP, 1).await[0].reply_to, Some(3));
    world.say(GROUP, "chatter").await;
    let ours = json!({ "from": { "id": world.fake.bot() }, "text": "The total is 4" });
    world.post(world.fake.write(GROUP, BO, json!({ "text": "why?", "reply_to_message": ours }))).await;
    assert_eq!(world.replies(GROUP, 2).await[1].reply_to, Some(6));
    assert_eq!(world.model.prompts().len(), 2);
    assert!(world.last_prompt().last_user_text().contains("The total is 4"));
}

#[tokio::test]
async fn each_topic_has_its_own_answers_and_memory() {
    let world = World::new().await;
    for round in 1..=2 {
        world.say(GROUP.topic(7), "@acme_bot seven").await;
        world.say(GROUP.topic(9), "@acme_bot nine").await;
        world.replies(GROUP.topic(7), round).await;
        world.replies(GROUP.topic(9), round).await;
    }
    let count = |prompt: &Prompt| (said(prompt).matches("seven").count(), said(prompt).matches("nine").count());
    let mut counts: Vec<_> = world.model.prompts().iter().map(count).collect();
    counts.sort();
    assert_eq!(counts, [(0, 1), (0, 2), (1, 0), (2, 0)]);
}

#[tokio::test]
async fn a_private_chat_streams_by_drafts_and_ends_with_one_message() {
    let (world, gate) = (World::streaming().await, Gate::new());
    world.model.push(Step::text("It is **very late ").wait(&gate).then_text("now**."));
    world.say(DM, "Time?").await;
    world.called("sendMessageDraft", 1).await;
    assert_eq!(world.fake.replies(DM), []);
    gate.open();
    assert_eq!(texts(&world.replies(DM, 1).await), ["It is very late now."]);
}

#[tokio::test]
async fn the_stop_button_ends_the_run() {
    let world = World::streaming().await;
    world.model.push(Step::text("Once upon a time ").then_hang());
    world.say(DM, "A story").await;
    world.called("sendMessageDraft", 1).await;
    world.post(world.fake.stop(DM)).await;
    world.replies(DM, 1).await;
    assert_eq!(world.model.open_steps(), 0);
}

#[tokio::test]
async fn a_group_streams_by_edits_and_waits_out_a_rate_limit() {
    let (world, gate) = (World::streaming().await, Gate::new());
    world.model.push(Step::text("One, two, ").wait(&gate).then_text("three."));
    world.say(GROUP, "@acme_bot count").await;
    world.replies(GROUP, 1).await;
    world.fake.fail("editMessageText", Fault::RateLimit(1));
    gate.open();
    let replies =
        replies(&world.fake, GROUP, |replies| replies.iter().any(|reply| reply.text.ends_with("three."))).await;
    assert_eq!(texts(&replies), ["One, two, three."]);
    let [refused, last] = world.fake.calls_to("editMessageText").try_into().unwrap();
    assert!(last.at - refused.at >= Duration::from_millis(990));
}

#[tokio::test]
async fn a_long_reply_arrives_whole_with_no_character_cut() {
    let family = "👨‍👩‍👧";
    for (world, chat) in [(World::new().await, DM), (World::streaming().await, DM), (World::streaming().await, GROUP)] {
        let deltas = vec![format!("語{family}&").repeat(100); 9];
        world.model.push(Step::deltas(deltas.clone(), Duration::from_millis(15)).then_text("END"));
        world.say(chat, "@acme_bot go").await;
        let replies =
            replies(&world.fake, chat, |replies| replies.iter().any(|reply| reply.text.ends_with("END"))).await;
        assert_eq!(texts(&replies).concat(), deltas.concat() + "END");
        assert_eq!(replies.iter().map(|reply| reply.text.matches(family).count()).sum::<usize>(), 900);
    }
}

#[tokio::test]
async fn refused_formatting_is_sent_again_as_plain_text() {
    let world = World::new().await;
    world.model.push("**a** <T>");
    world
        .fake
        .fail("sendMessage", Fault::Refuse(400, "Bad Request: can't parse entities: Unsupported start tag".into()));
    world.say(DM, "hi").await;
    assert_eq!(world.replies(DM, 1).await[0].source, "a <T>");
}

#[tokio::test]
async fn a_send_with_an_unknown_outcome_is_repeated_rather_than_lost() {
    let world = World::new().await;
    world.fake.fail("sendMessage", Fault::LoseAnswer);
    world.say(DM, "hi").await;
    assert_eq!(texts(&world.replies(DM, 2).await), ["OK", "OK"]);
    assert_eq!(world.model.prompts().len(), 1);
}

#[tokio::test]
async fn a_file_and_a_text_too_long_for_a_caption_both_arrive() {
    let handler = async |turn: Turn, _: Next| {
        turn.thread.post(File::new("a.csv", "text/csv", "1,2")).await?;
        turn.thread.post("a".repeat(1500)).await?;
        Ok(())
    };
    let world = World::with(|channel| channel, |agent| agent.on_direct_message(handler)).await;
    world.say(DM, "hi").await;
    let [file, text] = world.replies(DM, 2).await.try_into().unwrap();
    assert_eq!((file.file, text.text.len()), (Some(("a.csv".into(), "1,2".into())), 1500));
}

#[tokio::test]
async fn an_album_is_one_turn_whichever_photo_has_the_mention() {
    for captioned in [0, 2] {
        let world = World::new().await;
        for (at, bytes) in [b"\xff\xd8\xff1", b"\xff\xd8\xff2", b"\xff\xd8\xff3"].into_iter().enumerate() {
            let mut fields = json!({ "media_group_id": "album", "photo": [world.fake.upload(&bytes[..])] });
            if at == captioned {
                fields["caption"] = "@acme_bot which?".into();
                fields["caption_entities"] = json!([{ "type": "mention", "offset": 0, "length": 9 }]);
            }
            world.post(world.fake.write(GROUP, ANN, fields)).await;
        }
        world.replies(GROUP, 1).await;
        let [prompt] = world.model.prompts().try_into().unwrap();
        let parts = prompt
            .messages
            .iter()
            .flat_map(|message| if let PromptMessage::User(parts) = message { &parts[..] } else { &[] });
        let photos: Vec<_> =
            parts.filter_map(|part| if let Part::File(file) = part { Some(file.bytes[3]) } else { None }).collect();
        assert_eq!(photos, b"123", "{prompt:?}");
    }
}

#[tokio::test]
async fn a_file_that_the_model_cannot_have_is_described() {
    let world = World::new().await;
    world.post(world.fake.write(DM, ANN, json!({ "voice": world.fake.upload("ogg") }))).await;
    world.replies(DM, 1).await;
    assert!(world.last_prompt().last_user_text().contains("voice-message.ogg"));

    world.fake.fail("getFile", Fault::Refuse(400, "Bad Request: file is too big".into()));
    let document = json!({ "file_id": "big", "file_name": "big.pdf", "mime_type": "application/pdf" });
    world.post(world.fake.write(DM, ANN, json!({ "document": document, "caption": "Sum it up" }))).await;
    world.replies(DM, 2).await;
    let text = world.last_prompt().last_user_text();
    assert!(text.contains("Sum it up") && text.contains("big.pdf") && text.contains("large"), "{text}");
}

#[tokio::test]
async fn a_long_call_id_is_approved_by_a_short_button() {
    let remove = tool("remove", "Removes it", async |_: Value, _| Ok("Removed")).require_approval().approvers(["501"]);
    let world = World::with(|channel| channel, |agent| agent.tool(remove)).await;
    let call = channels_core::agent::ToolCall { id: "c".repeat(90), name: "remove".into(), arguments: json!({}) };
    world.model.push(Step::new().event(channels_core::AgentEvent::ToolCall(call))).push("Done");
    world.say(DM, "Remove it").await;
    replies(&world.fake, DM, |replies| replies.iter().any(|reply| !reply.buttons.is_empty())).await;
    world.post(world.fake.press(DM, ANN, "Approve").unwrap()).await;
    replies(&world.fake, DM, |replies| {
        texts(replies).contains(&"Done") && replies.iter().all(|reply| reply.buttons.is_empty())
    })
    .await;
    assert!(said(&world.last_prompt()).contains("Removed"));
    world.called("answerCallbackQuery", 1).await;
}

#[tokio::test]
async fn a_value_longer_than_callback_data_comes_back_whole() {
    let ask = async |turn: Turn, _: Next| {
        turn.thread.post(Card::new("Pick").button(Button::new("pick", "This").value("v".repeat(90)))).await.map(drop)
    };
    let echo = async |turn: Turn<Action>, _: Next<Action>| turn.thread.post(turn.input.value.unwrap()).await.map(drop);
    let world = World::with(|channel| channel, |agent| agent.on_direct_message(ask).on_action(echo)).await;
    world.say(DM, "hi").await;
    world.replies(DM, 1).await;
    world.post(world.fake.press(DM, ANN, "This").unwrap()).await;
    assert_eq!(world.replies(DM, 2).await[1].text, "v".repeat(90));
}

#[tokio::test]
async fn a_supergroup_gets_the_pending_reply_and_the_memory_of_its_group() {
    let (world, gate, supergroup) = (World::new().await, Gate::new(), Chat::group(-900));
    world.say(GROUP, "@acme_bot we meet in Oslo").await;
    world.replies(GROUP, 1).await;
    world.model.push(Step::new().wait(&gate).then_text("Late"));
    world.say(GROUP, "@acme_bot when?").await;
    for update in world.fake.migrate(GROUP, supergroup, ANN) {
        world.post(update).await;
    }
    gate.open();
    assert_eq!(texts(&world.replies(supergroup, 1).await), ["Late"]);
    world.say(supergroup, "@acme_bot where?").await;
    world.replies(supergroup, 2).await;
    assert!(said(&world.last_prompt()).contains("Oslo"));
}

#[tokio::test]
async fn polling_goes_on_across_a_conflict_and_a_crash() {
    let (fake, state, model) = (FakeTelegram::start().await.unwrap(), MemoryState::new(), ScriptedModel::echo());
    fake.fail("getUpdates", Fault::Refuse(409, "Conflict: terminated by other getUpdates request".into()));
    let first = fake.say(DM, ANN, "one");
    fake.queue(first.clone());
    model.push(Step::hang());
    let running = serve(agent(&model, channel(&fake, Mode::Polling)), &state).await;
    assert!(fake.until(PATIENCE, |fake| fake.unconfirmed() == 0).await);
    channels_testkit::eventually(|| model.open_steps() == 1).await;
    let polls = fake.calls_to("getUpdates");
    assert!(polls[1].at - polls[0].at >= Duration::from_millis(50), "it did not back off");
    drop(running);
    state.restart();

    // As if the crash had come before the update was confirmed.
    fake.queue(first);
    let _running = serve(agent(&model, channel(&fake, Mode::Polling)), &state).await;
    replies(&fake, DM, |replies| !replies.is_empty()).await;
    fake.queue(fake.say(DM, ANN, "two"));
    assert_eq!(texts(&replies(&fake, DM, |replies| replies.len() >= 2).await), ["echo: one", "echo: two"]);
    assert_eq!(said(&model.prompts().pop().unwrap()), "one\necho: one\ntwo");
}

#[tokio::test]
async fn two_bots_that_share_a_store_and_a_person_share_nothing_else() {
    let (one, two) = (FakeTelegram::start().await.unwrap(), FakeTelegram::start_as(42).await.unwrap());
    let model = ScriptedModel::echo();
    let both = agent(&model, channel(&one, Mode::Polling)).adapter(channel(&two, Mode::Polling).named("second"));
    let _running = serve(both, &MemoryState::new()).await;
    for (fake, text) in [(&one, "my code is 7391"), (&two, "hello")] {
        fake.queue(fake.say(DM, ANN, text));
        assert_eq!(texts(&replies(fake, DM, |replies| !replies.is_empty()).await), [format!("echo: {text}")]);
    }
    assert_eq!(said(&model.prompts()[1]), "hello");
}
