//! Slash commands and presses, which come by HTTP or over the gateway and need an answer within three seconds.

use std::time::Duration;

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::webhook;
use channels_core::adapter::{Acknowledger, Failure, PlatformResult, Received, Refusal, Request};
use channels_core::http::Method;
use channels_core::{Action, Author, Command, Event, EventKind, ExposeSecret, ThreadRef, async_trait};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use serenity::all::{
    CreateAllowedMentions, CreateAutocompleteResponse, CreateInteractionResponse, CreateInteractionResponseFollowup,
    CreateInteractionResponseMessage, InteractionType, Route,
};

use crate::dialect::escape;
use crate::failure::UNKNOWN_WEBHOOK;
use crate::snowflake::typed;
use crate::{Discord, card, decode, thread};

const RECEIPT: &str = "interaction";
/// A note can be ready before the first answer has reached Discord, which knows the token only from then on.
const NOTE_WAITS: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_secs(1)];

fn kind(interaction: &Value) -> Option<InteractionType> {
    u8::try_from(interaction["type"].as_u64()?).ok().map(InteractionType::from)
}

/// It goes into a path.
fn token(interaction: &Value) -> Option<&str> {
    interaction.given("token").filter(|token| !token.contains(['/', '\\', '?', '#']))
}

/// The first answer. A command is not deferred: "thinking" would stay for good if no reply followed, and replies
/// through the token take no nonce. So its sender alone sees it confirmed, and the reply is an ordinary message.
fn first_answer(interaction: &Value) -> Option<Value> {
    let mut answer = json!(match kind(interaction)? {
        InteractionType::Ping => CreateInteractionResponse::Pong,
        InteractionType::Component => CreateInteractionResponse::Acknowledge,
        InteractionType::Autocomplete => CreateInteractionResponse::Autocomplete(CreateAutocompleteResponse::new()),
        InteractionType::Command => {
            let name = format!("/{}", escape(interaction["data"].string("name")));
            let message = CreateInteractionResponseMessage::new().content(name).ephemeral(true);
            CreateInteractionResponse::Message(message.allowed_mentions(CreateAllowedMentions::new()))
        }
        _ => return None,
    });
    answer.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(answer)
}

/// A command's subcommands and values, in order.
fn arguments(parent: &Value, words: &mut Vec<String>) {
    for option in parent.list("options") {
        words.push(match &option["value"] {
            Value::Null => option.string("name").to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        });
        arguments(option, words);
    }
}

fn verify(key: &[u8], request: &Request) -> Result<(), Refusal> {
    let timestamp = request.header("x-signature-timestamp").unwrap_or_default();
    let signature = hex::decode(request.header("x-signature-ed25519").unwrap_or_default()).unwrap_or_default();
    let signed = [timestamp.as_bytes(), &request.body].concat();
    webhook::signed(UnparsedPublicKey::new(&ED25519, key).verify(&signed, &signature).is_ok())?;
    webhook::fresh(webhook::seconds(timestamp), webhook::TOLERANCE)
}

impl Discord {
    pub(crate) async fn webhook(&self, request: &Request) -> Result<Received, Refusal> {
        webhook::posted(request)?;
        let live = self.live.for_request()?;
        verify(&live.public_key.ok_or_else(|| Refusal::unverified("DISCORD_PUBLIC_KEY is not set"))?, request)?;
        let interaction = webhook::json(&request.body)?;
        let Some(answer) = first_answer(&interaction) else { return Ok(Received::events([])) };
        let event = self.interaction(&interaction).await.map_err(|error| match error.failure.may_pass() {
            true => Refusal::unavailable(error.detail),
            false => Refusal::malformed(error.detail),
        })?;
        Ok(Received { events: Vec::from_iter(event), ..Received::reply("application/json", answer.to_string()) })
    }

    /// Gives the first answer to an interaction that came over the gateway.
    pub(crate) async fn call_back(&self, interaction: Value) {
        let (Some(answer), Some(token), Ok(interaction_id)) =
            (first_answer(&interaction), token(&interaction), typed(interaction.string("id")))
        else {
            return;
        };
        let route = Route::InteractionResponse { interaction_id, token };
        if let Err(failed) = self.api.call::<IgnoredAny>(Method::POST, route, |call| call.json(&answer)).await {
            // One that is replayed after a resume has been answered, or has expired. It is handled all the same.
            tracing::info!("an interaction was not acknowledged: {}", failed.error);
        }
    }

    pub(crate) async fn interaction(&self, raw: &Value) -> PlatformResult<Option<Event>> {
        let (id, data, message) = (raw.string("id"), &raw["data"], raw["message"].string("id"));
        let what = match kind(raw) {
            Some(InteractionType::Command) => {
                let mut words = Vec::new();
                arguments(data, &mut words);
                let name = data.string("name").to_lowercase();
                EventKind::Command(Command { name, text: words.join(" "), message: None })
            }
            Some(InteractionType::Component) => {
                let mut action = card::action(data.string("custom_id"), data["values"][0].as_str());
                action.message = Some(message.into());
                action.receipt.insert(RECEIPT.to_owned(), id.to_owned());
                if let Some(token) = token(raw) {
                    self.tokens.insert(id.to_owned(), token.into());
                }
                EventKind::Action(action)
            }
            _ => return Ok(None),
        };
        if raw["channel"].is_object() {
            self.directory.note_channel(&raw["channel"]);
        }
        let mut thread = self.locate(raw).await?;
        if thread::is_channel(&thread) && !message.is_empty() {
            thread = self.continued(&thread, message, message).await?.unwrap_or(thread);
        }
        let user = if raw["user"].is_object() { &raw["user"] } else { &raw["member"]["user"] };
        let mut author = decode::author(&*self.live.get()?, user, &raw["member"]);
        author.locale = raw.given("locale").map(str::to_owned);
        Ok(Some(Event::new(format!("interaction:{id}"), thread, author, what)))
    }
}

#[async_trait]
impl Acknowledger for Discord {
    /// The button stopped waiting when the press came in, so only a note is left to send.
    async fn acknowledge(&self, _: &ThreadRef, _: &Author, action: &Action, note: Option<&str>) -> PlatformResult<()> {
        let Some(note) = note else { return Ok(()) };
        let token = action.receipt.get(RECEIPT).and_then(|id| self.tokens.get(id));
        let token = token.ok_or_else(|| Failure::Rejected.because("the press came before this process started"))?;
        let application_id = self.live.get()?.application_id;
        let route = Route::WebhookFollowupMessages { application_id, token: token.expose_secret() };
        let note = CreateInteractionResponseFollowup::new().content(escape(note)).ephemeral(true);
        let (note, mut waits) = (note.allowed_mentions(CreateAllowedMentions::new()), NOTE_WAITS.into_iter());
        loop {
            match (self.api.call(Method::POST, route, |call| call.json(&note)).await, waits.next()) {
                (Err(failed), Some(wait)) if failed.code == UNKNOWN_WEBHOOK => tokio::time::sleep(wait).await,
                (sent, _) => return Ok(sent.map(|IgnoredAny| ())?),
            }
        }
    }
}
