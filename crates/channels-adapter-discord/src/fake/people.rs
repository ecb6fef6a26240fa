//! What people do on the fake.

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use channels_adapter_kit::json::Fields;
use channels_core::adapter::Request;
use channels_core::http::{HeaderValue, Method};
use channels_core::{Bytes, Timestamp};
use serde_json::{Value, json};

use super::world::{member, user};
use super::{BOT, FORUM, FakeDiscord, GUILD, INTERACTION_TOKEN};

fn key() -> Option<Ed25519KeyPair> {
    Ed25519KeyPair::from_seed_unchecked(&[7; 32]).ok()
}

pub(super) fn public_key() -> String {
    key().map(|key| hex::encode(key.public_key())).unwrap_or_default()
}

impl FakeDiscord {
    /// Stores a message with these fields and gives its event, which is not dispatched.
    pub fn write(&self, channel: &str, author: &str, fields: Value) -> Value {
        let mut world = self.world.lock();
        let id = world.next_id();
        let message = world.add_message(id, channel, author, fields);
        world.event(&message)
    }

    /// Like [`FakeDiscord::write`], and dispatches it.
    pub fn post(&self, channel: &str, author: &str, fields: Value) -> Value {
        let event = self.write(channel, author, fields);
        self.dispatch("MESSAGE_CREATE", event.clone());
        event
    }

    /// Posts text.
    pub fn say(&self, channel: &str, author: &str, text: &str) -> Value {
        self.post(channel, author, json!({ "content": text }))
    }

    /// Posts text in this person's DM with the bot.
    pub fn say_in_private(&self, author: &str, text: &str) -> Value {
        let channel = self.world.lock().direct_channel(author);
        self.say(channel.string("id"), author, text)
    }

    /// Posts a file.
    pub fn share(&self, channel: &str, author: &str, name: &str, bytes: impl Into<Bytes>) -> Value {
        let file = self.world.lock().add_file(name, bytes.into());
        self.post(channel, author, json!({ "attachments": [file] }))
    }

    /// The bytes of an attachment.
    pub fn file(&self, attachment: &Value) -> Option<Bytes> {
        self.world.lock().files.get(attachment.string("id")).cloned()
    }

    /// Makes a thread on a message.
    pub fn open_thread(&self, message: &Value, name: &str) {
        self.world.lock().add_thread(message.string("channel_id"), message.string("id"), name);
    }

    /// Starts a post in the forum.
    pub fn post_in_forum(&self, author: &str, title: &str, text: &str) -> Value {
        let mut world = self.world.lock();
        let id = world.next_id();
        world.add_thread(FORUM, &id.to_string(), title);
        let message = world.add_message(id, &id.to_string(), author, json!({ "content": text }));
        let event = world.event(&message);
        world.dispatch("MESSAGE_CREATE", event.clone());
        event
    }

    /// A slash command, to dispatch as `INTERACTION_CREATE` or to [sign](FakeDiscord::signed).
    pub fn command(&self, channel: &str, author: &str, name: &str, options: Value) -> Value {
        self.interaction(2, channel, author, json!({ "type": 1, "name": name, "options": options }))
    }

    /// A press of the button, or a choice of the option, with this label. `None` if the message has none.
    pub fn press(&self, message: &Value, author: &str, label: &str) -> Option<Value> {
        let mut components = message.list("components").iter().flat_map(|row| row.list("components"));
        let data = components.find_map(|component| {
            let mut data = json!({ "component_type": component["type"], "custom_id": component["custom_id"] });
            if component["label"] != label {
                data["values"] = json!([component.list("options").iter().find(|one| one["label"] == label)?["value"]]);
            }
            Some(data)
        })?;
        let mut interaction = self.interaction(3, message.string("channel_id"), author, data);
        interaction["message"] = message.clone();
        Some(interaction)
    }

    fn interaction(&self, kind: u8, channel: &str, author: &str, data: Value) -> Value {
        let (channel, mut world) = (self.channel(channel), self.world.lock());
        let id = world.next_id().to_string();
        let token = format!("{INTERACTION_TOKEN}-{id}");
        world.interactions.insert(token.clone(), (Timestamp::now(), false));
        let mut interaction = json!({
            "id": id, "type": kind, "application_id": BOT, "token": token, "locale": "en-GB",
            "channel_id": channel["id"], "channel": channel, "data": data,
        });
        if channel["guild_id"] == GUILD {
            (interaction["guild_id"], interaction["member"]) = (GUILD.into(), member(author));
        } else {
            interaction["user"] = user(author);
        }
        interaction
    }

    /// Tells the fake that an interaction had its first answer by HTTP, which is what makes its token work.
    pub fn answered(&self, interaction: &Value) {
        self.world.lock().interactions.insert(interaction.string("token").to_owned(), (Timestamp::now(), true));
    }

    /// The request in which Discord would send this body at this time.
    pub fn signed(body: impl Into<Bytes>, at: Timestamp) -> Request {
        let mut request =
            Request { method: Method::POST, path: "webhook".into(), body: body.into(), ..Request::default() };
        let signed = [(at.0 / 1000).to_string().as_bytes(), &request.body].concat();
        let signature = key().and_then(|key| HeaderValue::try_from(hex::encode(key.sign(&signed))).ok());
        request.headers.insert("x-signature-timestamp", (at.0 / 1000).into());
        signature.and_then(|signature| request.headers.insert("x-signature-ed25519", signature));
        request
    }
}
