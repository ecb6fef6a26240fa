//! How the fake's API answers, after the client-server specification.

use channels_adapter_kit::json::Fields;
use channels_core::File;
use channels_fake::{Answer, Call, Reply};
use serde_json::{Value, json};

use super::{BOT, PASSWORD, TOKEN, World};

const MOST_EVENT_BYTES: usize = 65_536;
/// About what a homeserver adds to the content: ids, hashes and signatures.
const ENVELOPE_BYTES: usize = 700;
const MOST_FILE_BYTES: usize = 1 << 20;

pub(super) fn refuse(status: u16, code: &str) -> Reply {
    Reply::new(status, json!({ "errcode": code, "error": "The fake refuses this" }))
}

fn not_found() -> Reply {
    refuse(404, "M_NOT_FOUND")
}

impl channels_fake::World for World {
    fn answer(&mut self, call: &Call) -> Answer {
        let segments = call.segments();
        let ["_matrix", api, version, path @ ..] = &segments[..] else { return Err(Reply::page(404)) };
        if call.method != "GET" && *api == "client" && !call.body.is_object() {
            return Err(refuse(400, "M_NOT_JSON"));
        }
        match (call.method.as_str(), *api, *version, path) {
            ("POST", "client", "v3", ["login"]) => match call.body["password"] == PASSWORD {
                true => Ok(json!({ "user_id": BOT, "access_token": TOKEN }).into()),
                false => Err(refuse(403, "M_FORBIDDEN")),
            },
            _ if call.bearer() != TOKEN => Err(refuse(401, "M_UNKNOWN_TOKEN")),
            ("GET", "client", "v3", ["account", "whoami"]) => Ok(json!({ "user_id": BOT }).into()),
            ("GET", "client", "v3", ["sync"]) => self.sync(call).inspect(|_| self.has_synced = true),
            ("GET", "client", "v3", ["joined_rooms"]) => {
                let rooms: Vec<_> = self.rooms.keys().filter(|room| self.membership(room) == "join").collect();
                Ok(json!({ "joined_rooms": rooms }).into())
            }
            ("POST", "client", "v3", ["createRoom"]) => {
                let room = format!("!made{}:example.org", self.rooms.len());
                self.create(&room, &[BOT]);
                for user in call.body.list("invite").iter().filter_map(Value::as_str) {
                    self.set_member(&room, BOT, user, "invite");
                }
                Ok(json!({ "room_id": room }).into())
            }
            ("GET", "client", "v1", ["media", "config"]) => Ok(json!({ "m.upload.size": MOST_FILE_BYTES }).into()),
            ("GET", "client", "v1", ["media", "download", "example.org", id]) => {
                let file = id.parse().ok().and_then(|at: usize| self.files.get(at)).ok_or_else(not_found)?;
                Ok(Reply::bytes(&file.mime_type, file.bytes.clone()))
            }
            ("POST", "media", "v3", ["upload"]) if call.bytes.len() > MOST_FILE_BYTES => {
                Err(refuse(413, "M_TOO_LARGE"))
            }
            ("POST", "media", "v3", ["upload"]) => {
                let file = File::new(call.query.string("filename"), call.header("content-type"), call.bytes.clone());
                Ok(json!({ "content_uri": self.keep(file) }).into())
            }
            ("POST", "client", "v3", ["rooms", room, verb @ ("join" | "leave")]) => {
                if !matches!(self.membership(room), "invite" | "join") {
                    return Err(refuse(403, "M_FORBIDDEN"));
                }
                self.set_member(room, BOT, BOT, verb);
                Ok(json!({ "room_id": room }).into())
            }
            (_, "client", _, ["rooms", room, ..]) if self.membership(room) != "join" => Err(refuse(403, "M_FORBIDDEN")),
            ("GET", "client", "v1", ["rooms", room, "relations", parent, kind]) => {
                self.find(room, parent)?;
                self.page(call, &self.related(parent, kind).collect::<Vec<_>>(), "next_batch")
            }
            (_, "client", "v3", ["rooms", room, path @ ..]) => self.in_room(call, room, path),
            _ => Err(refuse(404, "M_UNRECOGNIZED")),
        }
    }
}

impl World {
    pub(super) fn keep(&mut self, file: File) -> String {
        self.files.push(file);
        format!("mxc://example.org/{}", self.files.len() - 1)
    }

    fn find(&self, room: &str, event: &str) -> Result<usize, Reply> {
        self.by_id.get(event).copied().filter(|at| self.stream[*at].room == room).ok_or_else(not_found)
    }

    fn in_room(&mut self, call: &Call, room: &str, path: &[&str]) -> Answer {
        match (call.method.as_str(), path) {
            ("GET", ["messages"]) => self.page(call, &self.rooms[room].events, "end"),
            ("GET", ["event", id]) => Ok(self.bundled(self.find(room, id)?).into()),
            ("GET", ["members"]) => {
                let members = self.rooms[room].state.values().filter(|event| event["type"] == "m.room.member");
                let members = members.filter(|event| event["content"]["membership"] != call.query["not_membership"]);
                Ok(json!({ "chunk": members.collect::<Vec<_>>() }).into())
            }
            ("GET", ["state", kind, key @ ..]) => {
                let event = self.rooms[room].state.get(&(kind.to_string(), key.concat())).ok_or_else(not_found)?;
                Ok(event["content"].clone().into())
            }
            ("PUT", ["typing", BOT]) if call.body["typing"].is_boolean() => Ok(json!({}).into()),
            ("PUT", ["redact", id, _]) => {
                let at = self.find(room, id)?;
                self.stream[at].event["content"] = json!({});
                Ok(json!({ "event_id": self.send(room, BOT, "m.room.redaction", json!({ "redacts": id })) }).into())
            }
            ("PUT", ["send", kind, _]) => {
                if !self.transactions.contains_key(&call.path) {
                    self.check(room, kind, &call.body)?;
                    let id = self.send(room, BOT, kind, call.body.clone());
                    self.transactions.insert(call.path.clone(), id);
                }
                Ok(json!({ "event_id": self.transactions[&call.path] }).into())
            }
            _ => Err(refuse(404, "M_UNRECOGNIZED")),
        }
    }

    fn check(&self, room: &str, kind: &str, content: &Value) -> Result<(), Reply> {
        if content.to_string().len() + ENVELOPE_BYTES > MOST_EVENT_BYTES {
            return Err(refuse(413, "M_TOO_LARGE"));
        }
        if kind == "m.room.message" && !(content["msgtype"].is_string() && content["body"].is_string()) {
            return Err(refuse(400, "M_BAD_JSON"));
        }
        let relation = &content["m.relates_to"];
        let Some(parent) = relation.given("event_id") else { return Ok(()) };
        let target = &self.stream[self.find(room, parent).map_err(|_| refuse(400, "M_UNKNOWN"))?].event;
        let mut reactions = self.related(parent, "m.annotation").map(|at| &self.stream[at].event);
        match relation.string("rel_type") {
            "m.thread" if target["content"]["m.relates_to"]["rel_type"].is_string() => Err(refuse(400, "M_UNKNOWN")),
            "m.annotation" if reactions.any(|event| event["sender"] == BOT && event["content"] == *content) => {
                Err(refuse(400, "M_DUPLICATE_ANNOTATION"))
            }
            _ => Ok(()),
        }
    }
}
