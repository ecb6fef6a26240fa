//! The Bot API's methods, with Telegram's own words for each refusal.

use channels_core::Bytes;
use serde_json::{Value, json};

use super::people::{self, Chat};
use super::{Posted, Room, World, html};

const MAX_DOWNLOAD: usize = 20 << 20;

pub(super) struct Denial {
    pub status: u16,
    pub description: String,
    pub parameters: Option<Value>,
}

pub(super) type Answer<T = Value> = Result<T, Denial>;

impl Denial {
    pub fn new(status: u16, description: impl Into<String>) -> Self {
        Self { status, description: description.into(), parameters: None }
    }
}

pub(super) fn bad(why: &str) -> Denial {
    Denial::new(400, format!("Bad Request: {why}"))
}

fn require(holds: bool, why: &str) -> Answer<()> {
    if holds { Ok(()) } else { Err(bad(why)) }
}

impl World {
    pub(super) fn perform(&mut self, bot: i64, method: &str, arguments: &Value, file: Option<Bytes>) -> Answer {
        let text = |name: &str| arguments[name].as_str().unwrap_or_default();
        match method {
            "getme" => return Ok(people::person(bot, bot)),
            "getwebhookinfo" => {
                let pending = self.updates.len();
                return Ok(
                    json!({ "url": self.webhook, "has_custom_certificate": false, "pending_update_count": pending }),
                );
            }
            "getfile" => {
                let id = text("file_id");
                let size = self.files.get(id).ok_or_else(|| bad("invalid file_id"))?.len();
                require(size <= MAX_DOWNLOAD, "file is too big")?;
                let path = format!("documents/{id}");
                return Ok(json!({ "file_id": id, "file_unique_id": id, "file_size": size, "file_path": path }));
            }
            "getchat" if chat_id(arguments) == bot => return Ok(Chat::private(bot).object()),
            "getchat" => return Ok(self.room(arguments)?.1.object()),
            "sendmessage" | "sendrichmessage" => return self.send(bot, arguments, written(arguments)?),
            "sendphoto" | "senddocument" => {
                let field = method.trim_start_matches("send");
                let file = arguments[field]["file_name"].as_str().map(str::to_owned).zip(file);
                let (_, bytes) = file.as_ref().ok_or_else(|| bad(&format!("there is no {field} in the request")))?;
                require(!bytes.is_empty(), "file must be non-empty")?;
                let is_image = bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8");
                require(field == "document" || is_image, "IMAGE_PROCESS_FAILED")?;
                require(text("caption").encode_utf16().count() <= 1024, "message caption is too long")?;
                return self.send(bot, arguments, Posted { file, text: text("caption").into(), ..Posted::default() });
            }
            "editmessagetext" => {
                let new = written(arguments)?;
                let message = self.message(arguments, "edit")?;
                require(message.from == bot, "message can't be edited")?;
                require(message.file.is_none(), "there is no text in the message to edit")?;
                let differs = (&message.source, &message.buttons) != (&new.source, &new.buttons);
                require(
                    differs,
                    "message is not modified: specified new message content and reply markup are the same",
                )?;
                (message.text, message.source, message.buttons) = (new.text, new.source, new.buttons);
                let chat = Chat { id: chat_id(arguments), topic: message.topic };
                return Ok(people::message(bot, chat, message.id, bot));
            }
            "deletemessage" => {
                let id = self.message(arguments, "delete")?.id;
                self.room(arguments)?.0.messages.retain(|message| message.id != id);
            }
            "sendmessagedraft" | "sendrichmessagedraft" => {
                require(self.room(arguments)?.1.id > 0, "TEXTDRAFT_PEER_INVALID")?;
                require(arguments["draft_id"].as_i64().is_some_and(|id| id != 0), "RANDOM_ID_INVALID")?;
                self.room(arguments)?.0.draft = Some(visible(arguments)?);
            }
            "sendchataction" => {
                self.room(arguments)?;
                require(!text("action").is_empty(), "wrong parameter action in request")?;
            }
            "setmessagereaction" => {
                let emoji = arguments["reaction"][0]["emoji"].as_str();
                require(
                    emoji.is_none_or(|emoji| !emoji.is_ascii() && !emoji.contains('\u{fe0f}')),
                    "REACTION_INVALID",
                )?;
                require(arguments["reaction"][1].is_null(), "REACTIONS_TOO_MANY")?;
                self.message(arguments, "react")?.reaction = emoji.map(str::to_owned);
            }
            "answercallbackquery" => {
                require(text("text").chars().count() <= 200, "MESSAGE_TOO_LONG")?;
                let open = self.queries.iter().position(|id| id == text("callback_query_id"));
                let stale = || bad("query is too old and response timeout expired or query ID is invalid");
                self.queries.remove(open.ok_or_else(stale)?);
            }
            "setwebhook" => {
                require(text("url").starts_with("https://"), "bad webhook: An HTTPS URL must be provided for webhook")?;
                self.webhook = text("url").to_owned();
            }
            "getmycommands" => return Ok(self.commands.clone().into()),
            "setmycommands" => {
                let commands = arguments["commands"].as_array().cloned().unwrap_or_default();
                let fits = |text: &Value, most| text.as_str().is_some_and(|text| (1..=most).contains(&text.len()));
                require(commands.len() <= 100, "BOT_COMMANDS_TOO_MUCH")?;
                let is_valid = |command: &Value| fits(&command["command"], 32) && fits(&command["description"], 256);
                require(commands.iter().all(is_valid), "BOT_COMMAND_INVALID")?;
                self.commands = commands;
            }
            "deletewebhook" => self.webhook.clear(),
            _ => return Err(Denial::new(404, "Not Found")),
        }
        if arguments["drop_pending_updates"] == true {
            self.updates.clear();
        }
        Ok(true.into())
    }

    fn room(&mut self, arguments: &Value) -> Answer<(&mut Room, Chat)> {
        let id = chat_id(arguments);
        let room = self.chats.get_mut(&id).ok_or_else(|| bad("chat not found"))?;
        if let Some(new) = room.moved_to {
            let parameters = Some(json!({ "migrate_to_chat_id": new }));
            return Err(Denial { parameters, ..bad("group chat was upgraded to a supergroup chat") });
        }
        let topic = arguments["message_thread_id"].as_i64();
        require(topic.is_none_or(|topic| room.topics.contains(&topic)), "message thread not found")?;
        Ok((room, Chat { id, topic }))
    }

    fn message(&mut self, arguments: &Value, verb: &str) -> Answer<&mut Posted> {
        let found = self.room(arguments)?.0.messages.iter_mut().find(|message| arguments["message_id"] == message.id);
        found.ok_or_else(|| bad(&format!("message to {verb} not found")))
    }

    fn send(&mut self, bot: i64, arguments: &Value, content: Posted) -> Answer {
        let (room, chat) = self.room(arguments)?;
        let reply = &arguments["reply_parameters"];
        let reply_to = room.messages.iter().map(|message| message.id).find(|id| reply["message_id"] == *id);
        let may_go = reply.is_null() || reply_to.is_some() || reply["allow_sending_without_reply"] == true;
        require(may_go, "message to be replied not found")?;
        room.draft = None;
        let text = content.text.clone();
        let mut message =
            people::message(bot, chat, room.add(Posted { from: bot, topic: chat.topic, reply_to, ..content }), bot);
        message["text"] = text.into();
        Ok(message)
    }
}

/// It may come as a number or as a string.
fn chat_id(arguments: &Value) -> i64 {
    let id = &arguments["chat_id"];
    id.as_i64().or_else(|| id.as_str()?.parse().ok()).unwrap_or(0)
}

fn visible(arguments: &Value) -> Answer<String> {
    // A rich message's Markdown is kept as it is.
    if let Some(markdown) = arguments["rich_message"]["markdown"].as_str() {
        return require(markdown.chars().count() <= 1 << 15, "message is too long").map(|()| markdown.to_owned());
    }
    let source = arguments["text"].as_str().unwrap_or_default();
    require(source.len() <= 1 << 15, "text is too long")?;
    let text = match arguments["parse_mode"].as_str() {
        None => source.to_owned(),
        Some("HTML") => html::visible(source).map_err(|why| bad(&format!("can't parse entities: {why}")))?,
        Some(_) => return Err(bad("unsupported parse_mode")),
    };
    require(text.encode_utf16().count() <= 4096, "message is too long")?;
    Ok(text)
}

fn written(arguments: &Value) -> Answer<Posted> {
    let text = visible(arguments)?;
    require(!text.trim().is_empty(), "message text is empty")?;
    let rows = arguments["reply_markup"]["inline_keyboard"].as_array().into_iter().flatten();
    let buttons = rows.filter_map(Value::as_array).flatten().map(|button| {
        let data = button["callback_data"].as_str().filter(|data| (1..=64).contains(&data.len()));
        let data = data.or(button["url"].as_str()).ok_or_else(|| bad("BUTTON_DATA_INVALID"))?;
        Ok((button["text"].as_str().unwrap_or_default().to_owned(), data.to_owned()))
    });
    let source = arguments["text"].as_str().unwrap_or(&text).to_owned();
    Ok(Posted { text, source, buttons: buttons.collect::<Answer<_>>()?, ..Posted::default() })
}
