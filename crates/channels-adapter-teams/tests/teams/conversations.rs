//! Whole conversations, through the runtime.

use std::time::Duration;

use channels_adapter_teams::fake::{Posted, Stream};
use channels_agent::{Agent, Runtime, Server};
use channels_core::settings::ToolDisplayMode;
use channels_core::{Channel, ChannelExt, ToolCx, http, tool};
use channels_testkit::{Gate, MemoryState, ScriptedModel, Step, eventually};
use tower::ServiceExt;

use crate::support::*;

struct Chat {
    fake: FakeTeams,
    model: ScriptedModel,
    state: MemoryState,
    runtime: Runtime,
}

impl Chat {
    async fn start(place: Place, settings: fn(Channel) -> Channel) -> Self {
        let (fake, model, state) = (FakeTeams::start(place).await.unwrap(), ScriptedModel::new(), MemoryState::new());
        let channel = settings(fake.adapter().unwrap().pacing(false).update_interval(Duration::from_millis(10)));
        let named = |name| tool(name, "Does it", async |_: Value, _: ToolCx| Ok("done".to_owned()));
        let agent = Agent::builder("support").responder(model.clone()).adapter(channel);
        let agent = agent.tool(named("look")).tool(named("launch").require_approval()).build().unwrap();
        let runtime = Server::new().agent(agent).state(state.clone()).start().await.unwrap();
        Self { fake, model, state, runtime }
    }

    async fn deliver(&self, activity: Value) {
        let signed = self.fake.request(activity);
        let mut request = http::Request::post("/api/agents/support/channels/teams/webhook");
        *request.headers_mut().unwrap() = signed.headers;
        let response = self.runtime.router().oneshot(request.body(axum::body::Body::from(signed.body)).unwrap()).await;
        assert_eq!(response.unwrap().status(), 200);
    }

    async fn say(&self, text: &str) {
        self.deliver(self.fake.write(0, json!({ "text": text }))).await;
    }

    async fn sees(&self, text: &str) -> Posted {
        let find = || self.fake.replies(0).into_iter().find(|it| it.activity.to_string().contains(text));
        assert!(
            self.fake.server.until(Duration::from_secs(60), || find().is_some()).await,
            "{:?}",
            self.fake.replies(0)
        );
        find().unwrap()
    }

    /// The bot's texts, once the turn is over.
    async fn texts(&self) -> Vec<String> {
        eventually(|| self.state.is_idle()).await;
        self.fake.replies(0).iter().map(|it| it.activity.string("text").to_owned()).collect()
    }

    /// Streams a reply, and has the stream come to this in the middle.
    async fn interrupt(&self, end: Stream) {
        let gate = Gate::new();
        self.model.push(Step::text("First words. ").wait(&gate).then_text("Last words."));
        self.say("Question").await;
        let id = self.sees("First").await.activity["id"].take();
        self.fake.server.world().messages.get_mut(id.as_str().unwrap()).unwrap().stream = Some(end);
        gate.open();
    }
}

#[tokio::test]
async fn a_stream_that_passes_its_two_minutes_is_finished_by_an_edit() {
    let chat = Chat::start(Place::Personal, |channel| channel).await;
    chat.interrupt(Stream::Expired).await;
    chat.sees("Last").await;
    assert_eq!(chat.texts().await, ["First words. Last words."]);
    assert_eq!(chat.fake.server.calls("PUT *").len(), 1);
}

#[tokio::test]
async fn a_stream_that_the_person_stops_gets_no_more() {
    let chat = Chat::start(Place::Personal, |channel| channel).await;
    chat.interrupt(Stream::Stopped).await;
    let texts = chat.texts().await;
    assert!(texts[0].starts_with("First") && !texts.concat().contains("Last"), "{texts:?}");
    assert!(chat.runtime.control().parked(None, 1).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_task_shows_as_progress_until_the_words_come() {
    let (chat, gate) =
        (Chat::start(Place::Personal, |it| it.tool_display(ToolDisplayMode::Timeline)).await, Gate::new());
    chat.model.push(Step::call("look", json!({}))).push(Step::new().wait(&gate).then_text("Found it."));
    chat.say("Question").await;
    chat.sees("informative").await;
    gate.open();
    chat.sees("Found").await;
    assert_eq!(chat.texts().await, ["Found it."]);
    assert_eq!(chat.fake.replies(0)[0].stream, Some(Stream::Closed));
}

#[tokio::test]
async fn a_tools_card_comes_between_finished_streams() {
    let (chat, gate) = (Chat::start(Place::Personal, |channel| channel).await, Gate::new());
    chat.model.push(Step::text("Looking. ").wait(&gate).then_call("look", json!({}))).push("Found it.");
    chat.say("Question").await;
    chat.sees("Looking").await;
    gate.open();
    chat.sees("Found").await;
    assert_eq!(chat.texts().await, ["Looking.", "", "Found it."]);
    assert!(chat.fake.replies(0).iter().all(|reply| reply.stream.is_none_or(|stream| stream == Stream::Closed)));
}

#[tokio::test]
async fn another_persons_press_is_refused_privately_and_the_card_stays() {
    let chat = Chat::start(Place::Group, |channel| channel).await;
    chat.model.push(Step::call("launch", json!({}))).push("Launched");
    chat.say("Go").await;
    chat.sees("Approve").await;
    let mut press = chat.fake.click(0, "Approve").unwrap();
    press["from"] = json!({ "id": "29:bo", "aadObjectId": "bo", "name": "Bo" });
    chat.deliver(press).await;
    assert_eq!(chat.sees("isTargeted").await.activity["recipient"]["id"], "29:bo");

    chat.deliver(chat.fake.click(0, "Approve").unwrap()).await;
    chat.sees("Launched").await;
    assert_eq!(chat.fake.click(0, "Approve"), None);
}

#[tokio::test]
async fn without_graphs_permission_a_reply_in_doubt_is_sent_again() {
    let chat = Chat::start(Place::Personal, |channel| channel.streaming(false)).await;
    chat.fake.server.world().may_read = false;
    chat.fake.inject(channels_fake::Trouble::Outage);
    chat.model.push("Answer");
    chat.say("Question").await;
    chat.sees("Answer").await;
    assert_eq!(chat.texts().await, ["Answer"]);
}
