//! A stand-in on loopback for the Chat API, Google's token endpoint and its key servers.

mod api;
mod platform;

pub use api::World;
use channels_adapter_kit::json::Fields;
use channels_adapter_kit::jwt::fake::{TestKey, now};
use channels_core::adapter::Request;
use channels_fake::{Server, webhook};
use serde_json::{Value, json};

/// The project's number.
pub const PROJECT: u64 = 123_456_789_012;
/// The service account.
pub const ACCOUNT: &str = "helper@project.iam.gserviceaccount.com";
/// The app's user id.
pub const BOT: &str = "users/900";
/// The URL that the app is configured with. Nothing listens there.
pub const ENDPOINT: &str = "https://bot.example/chat";

/// Starts a fake of an add-on in spaces.
pub async fn platform() -> std::io::Result<FakeGoogleChat> {
    FakeGoogleChat::start(Shape::AddOn, false).await
}

/// How an app is built, which decides its events and their tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// As a Google Workspace add-on.
    AddOn,
    /// As a Chat app with interaction events.
    Classic,
}

/// A running fake. It stops when it is dropped.
pub struct FakeGoogleChat {
    /// Its world, its calls and its faults.
    pub server: Server<World>,
    shape: Shape,
    is_direct: bool,
    token: String,
}

/// A request with this token.
pub fn request(token: &str, body: impl ToString) -> Request {
    webhook(&[("content-type", "application/json"), ("authorization", &format!("Bearer {token}"))], body.to_string())
}

fn user(conversation: usize) -> Value {
    json!({ "name": format!("users/{conversation}"), "displayName": "Ann", "email": "ann@example.com", "type": "HUMAN" })
}

impl FakeGoogleChat {
    /// Starts a fake whose conversations are direct messages, or else each a thread in a space.
    pub async fn start(shape: Shape, is_direct: bool) -> std::io::Result<Self> {
        let mut fake =
            Self { server: Server::start(|_| World::default()).await?, shape, is_direct, token: String::new() };
        fake.token = TestKey::shared().sign(&fake.claims());
        Ok(fake)
    }

    /// The claims of a genuine request's token.
    pub fn claims(&self) -> Value {
        let mut claims = match self.shape {
            Shape::Classic => json!({ "iss": "chat@system.gserviceaccount.com", "aud": PROJECT.to_string() }),
            Shape::AddOn => {
                let email = format!("service-{PROJECT}@gcp-sa-gsuiteaddons.iam.gserviceaccount.com");
                json!({ "iss": "https://accounts.google.com", "aud": ENDPOINT, "email": email, "email_verified": true })
            }
        };
        (claims["iat"], claims["exp"]) = (now().into(), (now() + 3600).into());
        claims
    }

    /// The genuine request with this body.
    pub fn request(&self, body: impl ToString) -> Request {
        request(&self.token, body)
    }

    /// The service account's JSON key.
    pub fn credentials(&self) -> Value {
        let (key, token_uri) = (&TestKey::shared().private_pem, format!("{}/token", self.server.url()));
        json!({ "type": "service_account", "client_email": ACCOUNT, "private_key": key, "token_uri": token_uri })
    }

    fn space(&self, conversation: usize) -> Value {
        match self.is_direct {
            true => {
                json!({ "name": format!("spaces/dm{conversation}"), "spaceType": "DIRECT_MESSAGE", "singleUserBotDm": true })
            }
            false => json!({ "name": format!("spaces/room{conversation}"), "spaceType": "SPACE" }),
        }
    }

    /// An event of the kind that has these names in the two shapes.
    fn event(&self, conversation: usize, (kind, payload): (&str, &str), message: Value, common: Value) -> Value {
        let (user, space) = (user(conversation), self.space(conversation));
        let time = format!("2030-01-01T00:00:00.{:09}Z", self.server.count());
        match self.shape {
            Shape::Classic => {
                json!({ "type": kind, "eventTime": time, "user": user, "space": space, "message": message, "common": common })
            }
            Shape::AddOn => {
                let chat = json!({ "eventTime": time, "user": user, payload: { "space": space, "message": message } });
                json!({ "commonEventObject": common, "chat": chat })
            }
        }
    }

    /// The person writes a message with these fields. In a space it mentions the app, in their first one's thread.
    pub fn write(&self, conversation: usize, mut message: Value) -> Value {
        let (space, text) = (self.space(conversation), message.string("text").to_owned());
        (message["sender"], message["argumentText"]) = (user(conversation), text.as_str().into());
        let mut world = self.server.world();
        if !self.is_direct && message.get("annotations").is_none() {
            let mention =
                json!({ "user": { "name": BOT, "displayName": "Helper Bot", "type": "BOT" }, "type": "MENTION" });
            message["annotations"] =
                json!([{ "type": "USER_MENTION", "startIndex": 0, "length": 11, "userMention": mention }]);
            (message["text"], message["argumentText"]) =
                (format!("@Helper Bot {text}").into(), format!(" {text}").into());
            message["thread"] =
                world.messages.in_place(space.string("name")).next().map(|it| it["thread"].clone()).into();
        }
        let message = world.add(space.string("name"), message);
        drop(world);
        self.event(conversation, ("MESSAGE", "messagePayload"), message, json!({ "userLocale": "en" }))
    }

    /// The app's messages there, oldest first. In a space, only those in the person's thread.
    pub fn replies(&self, conversation: usize) -> Vec<Value> {
        let (space, world) = (self.space(conversation), self.server.world());
        let mut messages = world.messages.in_place(space.string("name"));
        let first = messages.next().filter(|_| !self.is_direct);
        let is_there = |message: &&Value| first.is_none_or(|first| first["thread"] == message["thread"]);
        messages.filter(|message| message["sender"]["name"] == BOT).filter(is_there).cloned().collect()
    }

    /// The person presses the latest button with this label, or chooses the option that has it.
    pub fn click(&self, conversation: usize, label: &str) -> Option<Value> {
        let chosen = |widget: &Value| {
            let labelled = |list: &[Value]| list.iter().find(|it| it["text"] == label).cloned();
            let list = &widget["selectionInput"];
            let (action, inputs) = match labelled(list.list("items")) {
                Some(item) => {
                    let inputs = json!({ list.string("name"): { "stringInputs": { "value": [item["value"]] } } });
                    (list["onChangeAction"].clone(), inputs)
                }
                None => (labelled(widget["buttonList"].list("buttons"))?["onClick"]["action"].take(), json!({})),
            };
            let parameters =
                Value::from_iter(action.list("parameters").iter().map(|it| (it.string("key"), it.string("value"))));
            let arrives = self.shape == Shape::Classic || action["function"] == ENDPOINT;
            arrives.then(|| json!({ "parameters": parameters, "formInputs": inputs }))
        };
        self.replies(conversation).into_iter().rev().find_map(|message| {
            let common = message["cardsV2"][0]["card"]["sections"][0].list("widgets").iter().find_map(chosen)?;
            Some(self.event(conversation, ("CARD_CLICKED", "buttonClickedPayload"), message, common))
        })
    }
}
