//! `MemoryAdapter` passes the adapter suite in each of its shapes.

use std::time::Duration;

use channels_core::adapter::transcript::Item;
use channels_core::adapter::{Call, Failure, RateScope, Request};
use channels_core::markdown::Limit;
use channels_core::{Action, AdapterFactory, Channel, ConfigError, EventKind, File, Message, Result, async_trait};
use channels_testkit::adapter_suite::{FakePlatform, Payload, Shown, Trouble, Wire, webhook};
use channels_testkit::{Fault, MemoryAdapter, MemoryAdapterBuilder, TestThread};

macro_rules! shapes {
    ($($name:ident: $shape:expr,)*) => {$(
        mod $name {
            use super::*;

            channels_testkit::adapter_suite!(in_process: Platform::start($shape));
        }
    )*};
}

shapes! {
    usual: MemoryAdapter::builder(),
    bare: MemoryAdapter::bare().limit(Limit::bytes(200)),
    keyed: MemoryAdapter::bare().idempotency_keys(true).listener(true),
    streams: MemoryAdapter::builder().native_streams(Limit::utf16(3000), Duration::from_secs(240)),
    drafts: MemoryAdapter::builder().drafts(Duration::from_secs(20)).read_back(false),
    tailed: MemoryAdapter::bare().tailed(),
}

pub struct Platform {
    pub chat: MemoryAdapter,
    /// What the suite gets in place of `chat`.
    pub stand_in: Option<Channel>,
    ann: TestThread,
}

impl Platform {
    pub async fn start(shape: MemoryAdapterBuilder) -> std::io::Result<Self> {
        tokio::time::pause();
        let chat = shape.build();
        Ok(Self { ann: chat.dm("ann"), chat, stand_in: None })
    }
}

fn body(event: &channels_core::Event) -> Payload {
    serde_json::to_string(event).unwrap().into()
}

#[async_trait]
impl FakePlatform for Platform {
    fn factory(&self) -> AdapterFactory {
        let build = |_, _: &_| Err(ConfigError::new("it lives in this process"));
        AdapterFactory { kind: "memory", schema: || true.into(), build, connect: &[] }
    }

    fn settings(&self) -> serde_json::Value {
        serde_json::json!({})
    }

    fn calls(&self) -> usize {
        self.chat.calls().len()
    }

    fn adapter(&self) -> Result<Channel> {
        Ok(self.stand_in.clone().unwrap_or_else(|| self.chat.clone().into()))
    }

    fn say(&self, _: usize, text: &str) -> Payload {
        body(&self.ann.message(text))
    }

    fn share(&self, _: usize, file: &File) -> Option<Payload> {
        channels_core::Adapter::downloads(&self.chat)?;
        let attachment = self.chat.upload(file.clone());
        Some(body(&self.ann.message_with("Look", |message| message.attachments.push(attachment))))
    }

    fn unknown(&self) -> Option<Payload> {
        Some("[]".into())
    }

    fn echo(&self, _: usize) -> Option<Payload> {
        let posted = self.ann.messages().pop()?;
        let mut event = self.ann.by("bot").event(EventKind::Message(Message::new(posted.id, posted.text)));
        (event.author.is_bot, event.author.is_self) = (true, true);
        Some(body(&event))
    }

    fn deliver(&self, _: &Wire, payload: &Payload) -> Option<Request> {
        Some(webhook(&[(MemoryAdapter::SECRET_HEADER, MemoryAdapter::SECRET)], payload.body.clone()))
    }

    fn forge(&self, _: &Wire, payload: &Payload) -> Vec<Request> {
        vec![webhook(&[(MemoryAdapter::SECRET_HEADER, "wrong")], payload.body.clone())]
    }

    async fn seen(&self, _: &Wire, _: usize) -> Vec<Shown> {
        if self.chat.cx().await.transcripts().is_some() {
            let text = |item| if let Item::Text(text) = item { Some(text.into()) } else { None };
            return self.ann.lines().await.into_iter().filter_map(|line| text(line.item)).collect();
        }
        let messages = self.ann.messages().into_iter();
        let shown = messages.map(|posted| {
            Shown::from(posted.text).notifying_room(posted.mass_mentions).with_files(posted.file.map(|file| file.bytes))
        });
        shown.chain(self.ann.draft().map(Shown::from)).collect()
    }

    async fn press(&self, _: &Wire, _: usize, label: &str) -> Option<Payload> {
        let posted = self.ann.messages().pop()?;
        let button = posted.buttons().into_iter().find(|button| button.label == label)?;
        let action = Action { id: button.id, value: button.value, message: Some(posted.id), ..Action::default() };
        Some(body(&self.ann.event(EventKind::Action(action))))
    }

    fn inject(&self, trouble: Trouble) {
        let fault = match trouble {
            Trouble::RateLimit => {
                Fault::fail(Failure::RateLimited { wait: Duration::from_secs(1), scope: RateScope::Room })
            }
            Trouble::Outage => Fault::fail(Failure::Transient),
            Trouble::LostResponse | Trouble::NoResponse => Fault::fail(Failure::Unknown).after_effect(),
            Trouble::Revoked => Fault::fail(Failure::Credentials),
        };
        self.chat.inject(Call::Post, fault);
    }

    fn secrets(&self) -> Vec<String> {
        vec![MemoryAdapter::SECRET.into()]
    }
}
