//! The Bot Connector's API.

use channels_adapter_kit::json::Fields;
use channels_fake::{Answer, Call, Reply};
use serde_json::{Value, json};

use super::world::refuse;
use super::{BOT, Posted, Stream, TENANT, World};

/// The id of the one team's group.
pub(super) const GROUP: &str = "22222222-3333-4444-5555-666666666666";
const REACTIONS: [&str; 6] = ["like", "heart", "1f440_eyes", "2705_whiteheavycheckmark", "launch", "1f4cc_pushpin"];

fn bad(message: &str) -> Reply {
    refuse(400, "BadRequest", message)
}

fn gone() -> Reply {
    refuse(404, "ActivityNotFoundInConversation", "Conversation not found.")
}

fn no_stream(message: &str) -> Reply {
    refuse(403, "ContentStreamNotAllowed", message)
}

/// The bot's activity, if Teams would take it.
fn checked(conversation: &str, call: &Call) -> Result<Value, Reply> {
    let (mut activity, attachments) = (call.body.clone(), call.body.list("attachments"));
    let inline: usize = attachments.iter().map(|it| it.string("contentUrl").len()).sum();
    let is_file = |attachment: &Value| attachment.string("contentType").contains("card.file");
    if String::from_utf8_lossy(&call.bytes).encode_utf16().count() - inline > 50_000 || inline > 1_400_000 {
        Err(refuse(413, "MessageSizeTooBig", "Message size too large."))
    } else if activity.given("text").is_none() && attachments.is_empty() {
        Err(refuse(400, "BadSyntax", "Activity must include non empty 'text' field or at least 1 attachment"))
    } else if attachments.iter().any(is_file) && !conversation.starts_with("a:") {
        Err(bad("File cards are supported only in personal chats"))
    } else {
        activity["from"] = json!({ "id": BOT, "name": "Helper" });
        Ok(activity)
    }
}

impl World {
    pub(super) fn connector(&mut self, path: &[&str], call: &Call) -> Answer {
        match (call.method.as_str(), path) {
            ("GET", ["teams", id]) => Ok(json!({ "id": id, "aadGroupId": GROUP }).into()),
            ("GET", ["attachments", name, "views", "original"]) => self.file(name),
            ("POST", ["conversations"]) if call.body["channelData"]["tenant"]["id"] == TENANT => {
                Ok(Reply::new(201, json!({ "id": format!("a:{}", call.body["members"][0].string("id")) })))
            }
            ("POST", ["conversations", conversation, "activities"]) => self.post(conversation, call),
            ("PUT", ["conversations", conversation, "activities", id]) => {
                let mut activity = checked(conversation, call)?;
                if activity.given("text").is_some() && !activity.list("attachments").is_empty() {
                    return Err(refuse(400, "BadSyntax", "Activity resulted into multiple skype activities"));
                }
                activity["id"] = json!(id);
                self.messages.get_mut(id).filter(|it| it.is_bots()).ok_or_else(gone)?.activity = activity;
                Ok(json!({ "id": id }).into())
            }
            ("DELETE", ["conversations", _, "activities", id]) => {
                self.messages.remove(id).map(|_| Reply::empty(200)).ok_or_else(gone)
            }
            ("PUT" | "DELETE", ["conversations", _, "activities", id, "reactions", name])
                if REACTIONS.contains(name) =>
            {
                self.messages.get(id).map(|_| Reply::empty(200)).ok_or_else(gone)
            }
            _ => Err(bad("Unknown request")),
        }
    }

    fn post(&mut self, conversation: &str, call: &Call) -> Answer {
        let info = call.body.list("entities").iter().find(|entity| entity["type"] == "streaminfo");
        if info.is_none() && call.body["type"] == "typing" {
            return Ok(Reply::empty(202));
        }
        let mut activity = checked(conversation, call)?;
        match info {
            Some(_) if !conversation.starts_with("a:") => return Err(no_stream("Content stream is not allowed")),
            Some(info) if info.given("streamId").is_some() => return self.go_on(info, activity),
            Some(info) if info["streamSequence"] != 1 => return Err(bad("A stream starts with streamSequence 1")),
            None if (call.query["isTargetedActivity"] == "true") != (activity["recipient"]["isTargeted"] == true) => {
                return Err(bad("A targeted message needs a recipient"));
            }
            _ => {}
        }
        let id = self.next_id();
        activity["id"] = json!(id);
        self.messages.add(conversation, &id, Posted { activity, stream: info.map(|_| Stream::Open(1)) });
        Ok(Reply::new(201, json!({ "id": id })))
    }

    fn go_on(&mut self, info: &Value, mut activity: Value) -> Answer {
        let posted = self.messages.get_mut(info.string("streamId")).ok_or_else(gone)?;
        let last = match posted.stream {
            Some(Stream::Open(last)) => last,
            Some(Stream::Expired) => return Err(no_stream("Content stream finished due to exceeded streaming time.")),
            Some(Stream::Stopped) => return Err(no_stream("Content stream was canceled by user.")),
            _ => return Err(no_stream("Content stream is not allowed on an already completed streamed message")),
        };
        let had_words = posted.activity["entities"][0]["streamType"] == "streaming";
        if had_words && !activity.string("text").starts_with(posted.activity.string("text")) {
            return Err(no_stream("Request streamed content should contain the previously streamed content"));
        }
        posted.stream =
            Some(match (activity.string("type"), info.string("streamType"), info["streamSequence"].as_u64()) {
                ("message", "final", None) => Stream::Closed,
                ("typing", "streaming" | "informative", Some(next)) if next > last => Stream::Open(next),
                ("typing", _, Some(_)) => {
                    return Ok(refuse(202, "ContentStreamSequenceOrderPreConditionFailed", "Dropped"));
                }
                _ => return Err(bad("Only a final message has no streamSequence")),
            });
        activity["id"] = info["streamId"].clone();
        posted.activity = activity;
        Ok(Reply::new(202, json!({})))
    }
}
