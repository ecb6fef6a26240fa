//! Messages that WhatsApp accepts and then reports as failed, through the runtime.

use channels_agent::admin::{FateQuery, Outcome};
use channels_agent::{Agent, Channel, Parked, Runtime, Server};
use channels_core::ChannelExt;
use channels_testkit::adapter_suite::{Wire, wire_to};
use channels_testkit::{MemoryState, ScriptedModel};

use crate::support::*;

struct Bot {
    fake: FakeWhatsApp,
    runtime: Runtime,
    wire: Wire,
}

async fn until<T>(mut find: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = find().await {
            return found;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("it never happened")
}

impl Bot {
    async fn new(channel: fn(&FakeWhatsApp) -> Channel) -> Self {
        let fake = fake::platform().await.unwrap();
        let agent = Agent::builder("a").responder(ScriptedModel::answering(|_| "Answer"));
        let agent = agent.adapter(channel(&fake).allow([format!("+{}", phone(0))])).build().unwrap();
        let runtime = Server::new().agent(agent).state(MemoryState::new()).start().await.unwrap();
        Self { wire: wire_to(&runtime).await.unwrap(), fake, runtime }
    }

    async fn deliver(&self, payload: Payload) {
        assert_eq!(self.wire.send(signed(&payload.body, APP_SECRET)).await.unwrap().status(), 200);
    }

    /// Delivers the next failure twice, and gives what is parked.
    async fn report(&self) -> Parked {
        let status = until(async || self.fake.server.world().failures.pop()).await;
        for _ in 0..2 {
            self.deliver(change(json!({ "statuses": [status] }))).await;
        }
        until(async || self.runtime.control().parked(None, 9).await.unwrap().pop()).await
    }

    async fn sees(&self, count: usize) -> Vec<String> {
        let seen = until(async || Some(self.fake.server.world().seen(0)).filter(|seen| seen.len() >= count)).await;
        seen.into_iter().map(|shown| shown.text).collect()
    }
}

#[tokio::test]
async fn a_reply_that_fails_with_131047_is_parked_shown_in_its_fate_and_can_be_retried() {
    let bot = Bot::new(|fake| fake.adapter().unwrap()).await;
    let late = bot.fake.say(0, "Sent while the server was down");
    bot.fake.server.world().open.clear();
    bot.deliver(late).await;
    let parked = bot.report().await;
    assert!(parked.reason.contains("131047") && parked.reason.contains("24 hours"), "{parked:?}");
    let unanswered = || FateQuery { unanswered: true, ..FateQuery::default() };
    let fate = until(async || bot.runtime.admin().fates(unanswered()).await.unwrap().items.pop()).await;
    assert_eq!((fate.outcome, fate.detail, fate.sent), (Outcome::Parked, Some(parked.reason), None));

    bot.fake.server.world().open.insert(phone(0));
    bot.runtime.control().retry(&parked.id).await.unwrap();
    assert_eq!(bot.sees(1).await, ["Answer"]);
}

#[tokio::test]
async fn a_first_message_becomes_the_template_and_arrives_when_the_person_answers() {
    let bot = Bot::new(with_template).await;
    let (control, user) = (bot.runtime.control(), format!("+{}", phone(0)).into());
    let ann = control.open_direct("a", "whatsapp", &Default::default(), &user).await.unwrap();
    control.post(&ann, "Your parcel is here".into(), "parcel").await.unwrap();
    bot.report().await;
    assert_eq!(bot.sees(1).await, [TEMPLATE]);
    bot.deliver(bot.fake.say(0, "Yes?")).await;
    assert_eq!(bot.sees(3).await, [TEMPLATE, "Your parcel is here", "Answer"]);
    assert_eq!(control.parked(None, 9).await.unwrap(), []);
}
