//! What people do, as the activities that tell of it.

use channels_adapter_kit::json::Fields;
use serde_json::{Value, json};

use super::{BOT, FakeTeams, Posted, TENANT};

/// A kind of conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// One person and the bot.
    Personal,
    /// A group chat.
    Group,
    /// A thread in a channel.
    Channel,
}

/// The Entra object id of a conversation's person.
fn user(conversation: usize) -> String {
    format!("00000000-1111-2222-3333-{conversation:012}")
}

impl FakeTeams {
    /// A conversation's id. A channel's thread has one once someone has written there.
    pub fn conversation_id(&self, conversation: usize) -> String {
        match self.place {
            Place::Personal => format!("a:{}", user(conversation)),
            Place::Group => format!("19:group{conversation}@thread.v2"),
            Place::Channel => {
                let world = self.server.world();
                let root = world.messages.keyed(&conversation.to_string()).unwrap_or_default();
                format!("19:channel{conversation}@thread.tacv2;messageid={root}")
            }
        }
    }

    /// An activity by the conversation's person, with these fields over the usual ones.
    pub fn activity(&self, conversation: usize, fields: Value) -> Value {
        let id = self.server.world().next_id();
        self.server.world().messages.note_key(&conversation.to_string(), &id);
        let kind = match self.place {
            Place::Personal => "personal",
            Place::Group => "groupChat",
            Place::Channel => "channel",
        };
        let mut activity = json!({
            "type": "message",
            "id": id,
            "channelId": "msteams",
            "serviceUrl": self.service_url(),
            "from": { "id": format!("29:ann{conversation}"), "name": "Ann", "aadObjectId": user(conversation) },
            "recipient": { "id": BOT, "name": "Helper Bot" },
            "conversation": { "id": self.conversation_id(conversation), "conversationType": kind, "tenantId": TENANT },
            "channelData": { "tenant": { "id": TENANT } },
        });
        if self.place == Place::Channel {
            activity["channelData"]["team"] = json!({ "id": "19:team@thread.tacv2" });
        }
        for (name, value) in fields.as_object().into_iter().flatten() {
            activity[name] = value.clone();
        }
        activity
    }

    /// The person writes a message with these fields. Outside a personal chat it mentions the bot.
    pub fn write(&self, conversation: usize, fields: Value) -> Value {
        const MENTION: &str = "<at>Helper Bot</at>";
        let mut activity = self.activity(conversation, fields);
        activity["textFormat"] = json!("plain");
        if self.place != Place::Personal {
            activity["text"] = format!("{MENTION} {}", activity.string("text")).into();
            activity["entities"] = json!([{ "type": "mention", "text": MENTION, "mentioned": activity["recipient"] }]);
        }
        let posted = Posted { activity: activity.clone(), stream: None };
        self.server.world().messages.add(activity["conversation"].string("id"), activity.string("id"), posted);
        activity
    }

    /// The bot's messages there, oldest first.
    pub fn replies(&self, conversation: usize) -> Vec<Posted> {
        let id = self.conversation_id(conversation);
        self.server.world().messages.in_place(&id).filter(|posted| posted.is_bots()).cloned().collect()
    }

    /// The person presses the latest button with this label.
    pub fn click(&self, conversation: usize, label: &str) -> Option<Value> {
        self.replies(conversation).iter().rev().find_map(|Posted { activity, .. }| {
            let mut buttons =
                activity["attachments"][0]["content"].list("body").iter().flat_map(|it| it.list("actions"));
            let data = &buttons.find(|button| button["title"] == label)?["data"];
            Some(self.activity(conversation, json!({ "value": data, "replyToId": activity["id"] })))
        })
    }

    /// The person answers the latest card that offers a file, with `accept` or `decline`.
    pub fn consent(&self, conversation: usize, action: &str) -> Option<Value> {
        let card = self.replies(conversation).pop()?.activity;
        let (offer, origin) = (&card["attachments"][0], self.server.url());
        let url = format!("{origin}/drive/{}", offer.given("name")?);
        let upload =
            json!({ "name": offer["name"], "uploadUrl": url, "contentUrl": url, "uniqueId": "1", "fileType": "x" });
        let value =
            json!({ "action": action, "context": offer["content"][format!("{action}Context")], "uploadInfo": upload });
        let fields = json!({ "type": "invoke", "name": "fileConsent/invoke", "value": value, "replyToId": card["id"] });
        Some(self.activity(conversation, fields))
    }
}
