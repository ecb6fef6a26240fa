//! The case that kills a process passes a sound adapter, and fails one with a flaw.

use std::sync::atomic::{AtomicUsize, Ordering};

use channels_adapter_kit::api::Api;
use channels_adapter_kit::json::Fields;
use channels_core::adapter::{
    Abilities, AdapterCx, Content, PlatformResult, Post, Profile, Received, Refusal, Request, Started,
};
use channels_core::markdown::{CommonMark, Limit};
use channels_core::{
    Adapter, AdapterFactory, Author, Event, EventKind, Message, MessageId, ThreadKind, ThreadRef, async_trait,
};
use channels_fake::{
    Answer, Call, FakePlatform, Messages, Payload, Reply, Server, Shown, Trouble, Wire, World, webhook,
};
use channels_testkit::adapter_suite::{cases, run};
use serde_json::{Value, json};

struct Tiny {
    api: Api,
    profile: Profile,
    sends_keys: bool,
}

#[async_trait]
impl Adapter for Tiny {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn abilities(&self, _: &ThreadRef) -> Abilities<'_> {
        Abilities::new(&CommonMark::FULL, Limit::chars(1000))
    }

    async fn start(&self, _: AdapterCx) -> PlatformResult<Started> {
        Ok(Started::default())
    }

    async fn receive(&self, request: Request) -> Result<Received, Refusal> {
        let body = channels_adapter_kit::webhook::json(&request.body)?;
        let (id, thread) = (body.string("id"), ThreadRef::new(ThreadKind::Direct, body.string("room")));
        let kind = EventKind::Message(Message::new(id, body.string("text")));
        Ok(Received::events([Event::new(id, thread, Author::new("ann", "Ann"), kind)]))
    }

    async fn send(&self, thread: &ThreadRef, post: Post<'_>) -> PlatformResult<Option<MessageId>> {
        let Content::Text(text) = post.content else { panic!("only text is declared") };
        let body = json!({ "room": thread.id.room, "text": text.body, "key": self.sends_keys.then_some(post.key) });
        self.api.post(&[]).json(&body).send().await?;
        Ok(None)
    }
}

#[derive(Default)]
struct Rooms(Messages<String>);

impl World for Rooms {
    fn answer(&mut self, Call { body, number, .. }: &Call) -> Answer {
        if self.0.keyed(body.string("key")).is_none() {
            self.0.add(body.string("room"), &number.to_string(), body.string("text").to_owned());
            self.0.note_key(body.string("key"), &number.to_string());
        }
        Ok(Reply::empty(204))
    }
}

struct Platform {
    server: Server<Rooms>,
    said: AtomicUsize,
    declares_keys: bool,
    sends_keys: bool,
}

#[async_trait]
impl FakePlatform for Platform {
    fn factory(&self) -> AdapterFactory {
        let build = |settings: Value, _: &_| {
            let mut profile = Profile::new("tiny", "Tiny");
            profile.idempotent_sends = settings["declares_keys"] == true;
            let api = Api::new("Tiny", settings.string("url").parse().unwrap())?;
            Ok(Tiny { api, profile, sends_keys: settings["sends_keys"] == true }.into())
        };
        AdapterFactory { kind: "tiny", schema: || true.into(), build, connect: &[] }
    }

    fn settings(&self) -> Value {
        json!({ "url": self.server.url(), "declares_keys": self.declares_keys, "sends_keys": self.sends_keys })
    }

    fn say(&self, conversation: usize, text: &str) -> Payload {
        let id = self.said.fetch_add(1, Ordering::SeqCst).to_string();
        json!({ "id": id, "room": conversation.to_string(), "text": text }).into()
    }

    fn unknown(&self) -> Option<Payload> {
        None
    }

    fn echo(&self, _: usize) -> Option<Payload> {
        None
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(webhook(&[], payload.body.clone()))
    }

    fn forge(&self, _: &Wire, _: &Payload) -> Vec<Request> {
        Vec::new()
    }

    async fn seen(&self, _: &Wire, conversation: usize) -> Vec<Shown> {
        self.server.world().0.in_place(&conversation.to_string()).map(Shown::from).collect()
    }

    fn inject(&self, trouble: Trouble) {
        self.server.inject("*", trouble);
    }

    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    fn calls(&self) -> usize {
        self.server.count()
    }
}

fn kill(test: &str, declares_keys: bool, sends_keys: bool) {
    let test = format!("{}::{test}", module_path!());
    let platform = async {
        let server = Server::start(|_| Rooms::default()).await?;
        Ok(Platform { server, said: AtomicUsize::new(0), declares_keys, sends_keys })
    };
    run(platform, async |fake| cases::a_killed_server_answers_every_acknowledged_message(fake, &test).await);
}

#[test]
fn keys_rule_out_a_double() {
    kill("keys_rule_out_a_double", true, true);
}

#[test]
fn a_double_is_allowed_where_nothing_rules_it_out() {
    kill("a_double_is_allowed_where_nothing_rules_it_out", false, false);
}

#[test]
#[should_panic(expected = "conversation 4 has 2 answers")]
fn keys_that_are_declared_and_not_sent_are_found_out() {
    kill("keys_that_are_declared_and_not_sent_are_found_out", true, false);
}
