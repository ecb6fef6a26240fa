//! How the fake's API answers.

use channels_adapter_kit::json::Fields;
use channels_fake::{Answer, Call, Reply};
use serde_json::{Value, json};

use super::world::SERVICE;
use super::{APP_ID, APP_SECRET, BOT, GROUP, Posted, TOKEN, World, cards, inner, refuse, success};

const EMOJI: [&str; 6] = ["THUMBSUP", "GLANCE", "DONE", "HEART", "CrossMark", "OnIt"];

fn invalid() -> Reply {
    refuse(230_001, "Your request contains an invalid request parameter, ext=invalid message content.")
}

impl World {
    pub(super) fn route(&mut self, call: &Call) -> Answer {
        let is_app = |id, secret| call.body[id] == APP_ID && call.body[secret] == APP_SECRET;
        match (call.method.as_str(), &call.segments()[..]) {
            ("POST", ["open-apis", "auth", "v3", "tenant_access_token", "internal"]) => {
                let token = format!("{TOKEN}{}", self.token);
                match is_app("app_id", "app_secret") {
                    true => Ok(json!({ "code": 0, "tenant_access_token": token, "expire": 7200 }).into()),
                    false => Err(refuse(10_014, "app secret invalid").status(200)),
                }
            }
            ("POST", ["callback", "ws", "endpoint"]) if is_app("AppID", "AppSecret") => {
                let url = format!("{}/ws?device_id=1&service_id={SERVICE}", self.origin.replacen("http", "ws", 1));
                let config = json!({ "PingInterval": 120, "ReconnectCount": -1, "ReconnectInterval": 120 });
                success(json!({ "URL": url, "ClientConfig": config }))
            }
            ("POST", ["callback", "ws", "endpoint"]) => Err(refuse(514, "auth failed").status(200)),
            ("GET", ["ws"]) => {
                self.connect(call.socket.clone());
                Ok(Reply::upgrade())
            }
            ("POST", ["oauth", "v1", "app", "registration"]) => self.register(call),
            _ if call.bearer() != format!("{TOKEN}{}", self.token) => {
                Err(refuse(99_991_663, "Invalid access token for authorization."))
            }
            (method, ["open-apis", "im", "v1", rest @ ..]) => self.im(method, rest, call),
            (method, ["open-apis", "cardkit", "v1", "cards", rest @ ..]) => {
                self.need("cardkit:card:write")?;
                self.cardkit(method, rest, call)
            }
            ("GET", ["open-apis", "bot", "v3", "info"]) => {
                Ok(json!({ "code": 0, "bot": { "open_id": BOT, "app_name": "Acme Helper" } }).into())
            }
            ("GET", ["open-apis", "application", "v6", "scopes"]) => {
                let scope = |name| json!({ "scope_name": name, "grant_status": 1, "scope_type": "tenant" });
                success(json!({ "scopes": Vec::from_iter(self.scopes.iter().map(scope)) }))
            }
            ("POST", ["open-apis", "contact", "v3", "users", "basic_batch"]) => {
                self.need("contact:user.basic_profile:readonly")?;
                success(json!({ "users": [{ "user_id": call.body["user_ids"][0], "name": "Ann" }] }))
            }
            _ => Err(Reply::bytes("text/plain", "404 page not found").status(404)),
        }
    }

    fn need(&self, scope: &str) -> Result<(), Reply> {
        let denied = format!("Access denied. One of the following scopes is required: [{scope}].");
        self.scopes.iter().any(|held| held == scope).then_some(()).ok_or_else(|| refuse(99_991_672, &denied))
    }

    fn register(&mut self, call: &Call) -> Answer {
        match call.body.string("action") {
            "begin" => {
                let link = format!("{}/page/launcher?user_code=A", self.origin);
                Ok(json!({ "device_code": "d1", "verification_uri_complete": link, "interval": 0 }).into())
            }
            _ if call.body["device_code"] != "d1" => Err(Reply::new(400, json!({ "error": "invalid_grant" }))),
            _ if !self.registration.is_empty() => Err(Reply::new(400, self.registration.remove(0))),
            _ => Ok(json!({ "client_id": APP_ID, "client_secret": APP_SECRET }).into()),
        }
    }

    fn im(&mut self, method: &str, path: &[&str], call: &Call) -> Answer {
        match (method, path) {
            ("POST", ["messages"]) => {
                let chat = match (call.query.string("receive_id_type"), call.body.string("receive_id")) {
                    ("open_id", person) if person.starts_with("ou_") => format!("oc_{person}"),
                    ("chat_id", chat) if chat == GROUP || chat.starts_with("oc_ou_") => chat.to_owned(),
                    ("chat_id", chat) if chat.starts_with("oc_") => {
                        return Err(refuse(230_002, "The bot can not be outside the group."));
                    }
                    _ => return Err(refuse(230_034, "The receive_id is invalid.")),
                };
                self.create(Posted { chat, ..Posted::default() }, call)
            }
            ("GET", ["messages"]) => self.list(call),
            (_, ["messages", id, rest @ ..]) => {
                let message = self.messages.get(id).ok_or_else(invalid)?.clone();
                self.on_message(method, message, rest, call)
            }
            ("GET", ["chats", chat]) => success(json!({ "chat_mode": if *chat == GROUP { "group" } else { "p2p" } })),
            ("POST", ["images"]) if call.body["image_type"] == "message" => self.upload("image", call),
            ("POST", ["files"]) if call.body.given("file_type").and(call.body.given("file_name")).is_some() => {
                self.upload("file", call)
            }
            _ => Err(invalid()),
        }
    }

    fn upload(&mut self, field: &str, call: &Call) -> Answer {
        self.need("im:resource")?;
        let named = call.files.iter().find(|(name, _)| name == field).map(|(_, file)| file.bytes.clone());
        // Lark's SDK gives the part no file name.
        let bytes = named.or_else(|| Some(call.body[field].as_str()?.to_owned().into())).ok_or_else(invalid)?;
        if bytes.is_empty() {
            return Err(refuse(234_010, "File's size can't be 0."));
        }
        if field == "image" && !bytes.starts_with(b"\x89PNG") {
            return Err(refuse(234_011, "Can't recognize the image format."));
        }
        let key = self.next(field);
        self.files.insert(key.clone(), bytes);
        success(json!({ format!("{field}_key"): key }))
    }

    fn on_message(&mut self, method: &str, mut message: Posted, path: &[&str], call: &Call) -> Answer {
        match (method, path) {
            ("GET", []) => {
                let inside = message.forwards.iter().filter_map(|id| self.messages.get(id));
                let items = [&message].into_iter().chain(inside).map(|message| self.item(message, call));
                return success(json!({ "items": Vec::from_iter(items) }));
            }
            _ if message.is_recalled => return Err(refuse(230_011, "The message is recalled.")),
            ("POST", ["reply"]) => {
                let (root, in_thread) = (message.root.unwrap_or(message.id), call.body["reply_in_thread"] == true);
                if in_thread && self.refuses_threads {
                    return Err(refuse(230_071, "The group does not support reply in thread."));
                }
                let thread = if in_thread { self.thread_under(&root) } else { message.thread };
                return self.create(Posted { chat: message.chat, root: Some(root), thread, ..Posted::default() }, call);
            }
            ("GET", ["resources", key]) => {
                let is_its = message.content.to_string().contains(key) && key.starts_with(call.query.string("type"));
                let bytes = self.files.get(*key).filter(|_| is_its);
                let bytes = bytes.ok_or_else(|| refuse(234_003, "File not in message."))?;
                return Ok(Reply::bytes("application/octet-stream", bytes.clone()));
            }
            ("GET", ["reactions"]) => {
                let item = |id: &str, by| json!({ "reaction_id": id, "operator": { "operator_id": by } });
                let own = message.reactions.iter().filter(|name| call.query["reaction_type"] == **name);
                let items = [item("theirs", "ou_other")].into_iter().chain(own.map(|name| item(name, APP_ID)));
                return success(json!({ "items": Vec::from_iter(items), "has_more": false }));
            }
            ("POST", ["reactions"]) => {
                let name = EMOJI.into_iter().find(|name| call.body["reaction_type"]["emoji_type"] == *name);
                let name = name.ok_or_else(|| refuse(231_001, "reaction type is invalid."))?;
                message.reactions.retain(|other| other != name);
                message.reactions.push(name.to_owned());
            }
            ("DELETE", ["reactions", id]) => {
                let at = message.reactions.iter().position(|own| own == id);
                message.reactions.remove(at.ok_or_else(|| refuse(231_007, "No permission to delete it."))?);
            }
            _ if message.sender != BOT => return Err(refuse(230_026, "No permission to change this message.")),
            ("DELETE", []) => message.is_recalled = true,
            // An entity is changed by its own id.
            ("PATCH", []) if message.kind == "interactive" && message.content["type"] != "card" => {
                message.content = cards::checked(&call.body["content"], call)?;
            }
            _ => return Err(invalid()),
        }
        if let Some(kept) = self.messages.get_mut(&message.id) {
            *kept = message;
        }
        success(json!({}))
    }

    fn create(&mut self, place: Posted, call: &Call) -> Answer {
        let (key, kind) = (call.body.string("uuid"), call.body.string("msg_type"));
        let content = inner(&call.body["content"]);
        if let Some(first) = self.messages.keyed(key) {
            return success(json!({ "message_id": first }));
        }
        let content = match kind {
            _ if key.len() > 50 => return Err(invalid()),
            "interactive" if content["type"] == "card" => {
                let entity = self.entities.get_mut(content["data"].string("card_id"));
                let unsent = entity.filter(|entity| !entity.is_sent);
                unsent.ok_or_else(|| refuse(230_099, "Failed to create card content"))?.is_sent = true;
                content
            }
            "interactive" => cards::checked(&call.body["content"], call)?,
            "image" | "file" if self.files.contains_key(content.string(&format!("{kind}_key"))) => content,
            "text" if content.given("text").is_some() => content,
            _ => return Err(invalid()),
        };
        let message = self.add(Posted { sender: BOT.to_owned(), kind: kind.to_owned(), content, ..place });
        self.messages.note_key(key, &message.id);
        success(json!({ "message_id": message.id, "chat_id": message.chat }))
    }

    fn list(&self, call: &Call) -> Answer {
        let (query, id) = (&call.query, call.query.string("container_id"));
        let mut all: Vec<_> = match (query.string("container_id_type"), id.strip_prefix("omt_")) {
            ("thread", Some(root)) => self.messages.get(root).into_iter().chain(self.messages.in_place(root)).collect(),
            ("chat", None) if id.starts_with("oc_") => self.messages.in_place(id).collect(),
            _ => return Err(invalid()),
        };
        if query["sort_type"] == "ByCreateTimeDesc" {
            all.reverse();
        }
        let number = |field| query.given(field).and_then(|number| number.parse::<usize>().ok());
        let size = Some(number("page_size").unwrap_or(20)).filter(|size| *size <= 50).ok_or_else(invalid)?;
        let start = number("page_token").unwrap_or(0);
        let items: Vec<Value> = all.iter().skip(start).take(size).map(|message| self.item(message, call)).collect();
        success(
            json!({ "items": items, "has_more": start + size < all.len(), "page_token": (start + size).to_string() }),
        )
    }
}
