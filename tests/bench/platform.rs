//! The platforms that take many conversations at once: a person asks, and sees what the bot wrote.

use std::collections::HashMap;
use std::time::Instant;

use axum::http::HeaderMap;
use channels_adapter_slack::fake::{self as slack, FakeSlack};
use channels_adapter_telegram::fake::{self as telegram, Chat, FakeTelegram};
use serde_json::{Value, json};

use crate::reply::question;
use crate::server::Delivery;
use crate::web;

/// The user id of the person in the first Telegram chat.
pub const FIRST_USER: usize = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Slack,
    Telegram,
    Web,
}

impl Platform {
    /// The name of its channel.
    pub fn channel(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Every bot is on both. Web needs no fake: its reply is the response to the request.
pub struct Fakes {
    pub slack: FakeSlack,
    pub telegram: FakeTelegram,
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn json_delivery((name, value): (&'static str, &str), body: String) -> Delivery {
    let mut headers = HeaderMap::new();
    headers.insert("content-type", "application/json".parse().unwrap());
    headers.insert(name, value.parse().unwrap());
    (headers, body.into())
}

pub fn with_token(token: &str, body: String) -> Delivery {
    json_delivery(("authorization", &format!("Bearer {token}")), body)
}

impl Fakes {
    pub async fn start() -> Self {
        Self { slack: FakeSlack::start().await.unwrap(), telegram: FakeTelegram::start().await.unwrap() }
    }

    /// The variables that point a bot at them. Channels and the peers read the same ones.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let telegram = [
            ("TELEGRAM_API_BASE_URL", self.telegram.url()),
            ("TELEGRAM_BOT_TOKEN", self.telegram.token()),
            ("TELEGRAM_WEBHOOK_SECRET_TOKEN", telegram::SECRET),
        ];
        telegram.into_iter().map(|(name, value)| (name, value.to_owned())).chain(self.slack.env()).collect()
    }

    /// A person asks. Gives the place where the answer belongs, and the webhook. On Slack each question starts a thread.
    pub fn ask(&self, platform: Platform, conversation: usize, id: usize) -> (String, Delivery) {
        match platform {
            Platform::Slack => self.mention(id, json!({})),
            Platform::Telegram => {
                let user = (FIRST_USER + conversation) as i64;
                let update = self.telegram.say(Chat::private(user), user, &question(id)).to_string();
                (user.to_string(), json_delivery(("x-telegram-bot-api-secret-token", telegram::SECRET), update))
            }
            Platform::Web => (String::new(), with_token(web::TOKEN, web::message(conversation, id, None))),
        }
    }

    /// A question in the Slack channel, with more fields.
    pub fn mention(&self, id: usize, fields: Value) -> (String, Delivery) {
        self.write("app_mention", format!("<@{}> {}", slack::BOT_USER, question(id)), fields)
    }

    /// A message in the Slack channel that is not for the bot.
    pub fn chatter(&self, id: usize) -> Delivery {
        self.write("message", question(id), json!({})).1
    }

    fn write(&self, event: &str, text: String, mut message: Value) -> (String, Delivery) {
        (message["channel"], message["user"], message["text"]) =
            (slack::CHANNEL.into(), slack::ANN.into(), text.into());
        let message = self.slack.write_raw(None, message);
        let request = slack::Webhook::event(event, &message).request();
        (string(&message["ts"]), (request.headers, request.body))
    }

    /// The bot's messages in each of these places. A stream that is still open says so.
    pub fn shown<'a>(&self, platform: Platform, places: impl Iterator<Item = &'a str>) -> Vec<Vec<String>> {
        match platform {
            Platform::Slack => {
                let mut threads = HashMap::<_, Vec<_>>::new();
                for message in self.slack.bot_messages() {
                    let state = if message["streaming_state"] == "in_progress" { "(still open) " } else { "" };
                    let text = format!("{state}{}", string(&message["text"]));
                    threads.entry(string(&message["thread_ts"])).or_default().push(text);
                }
                places.map(|place| threads.remove(place).unwrap_or_default()).collect()
            }
            Platform::Telegram => {
                let replies = places.map(|place| self.telegram.replies(Chat::private(place.parse().unwrap())));
                replies.map(|replies| replies.into_iter().map(|reply| reply.text).collect()).collect()
            }
            Platform::Web => places.map(|_| Vec::new()).collect(),
        }
    }

    /// The method, arguments and time of each call since this was last asked.
    pub fn take_calls(&self) -> impl Iterator<Item = (String, Value, Instant)> + use<> {
        let slack = self.slack.take_calls().into_iter().map(|call| (call.method, call.args, call.at));
        slack.chain(self.telegram.take_calls().into_iter().map(|call| (call.method, call.arguments, call.at)))
    }
}
