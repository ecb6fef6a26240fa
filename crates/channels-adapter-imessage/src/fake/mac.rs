//! The fake's message database, and how its API answers.

use std::collections::HashMap;

use channels_adapter_kit::json::Fields;
use channels_core::{File, Timestamp};
use channels_fake::{Answer, Call, Reply, World};
use serde_json::{Value, json};

use super::{ACCOUNT, PASSWORD};

const TAPBACKS: [&str; 6] = ["love", "like", "dislike", "laugh", "emphasize", "question"];

/// All that the fake keeps.
#[derive(Default)]
pub struct Mac {
    /// The messages, as the API gives them.
    pub rows: Vec<Value>,
    /// Files, by GUID.
    pub files: HashMap<String, File>,
    /// Whether the Private API is off.
    pub lacks_private_api: bool,
    made: usize,
}

/// An error in the server's form.
pub fn refusal(status: u16, kind: &str, said: &str, data: Value) -> Reply {
    let error = json!({ "type": kind, "message": said });
    Reply::new(status, json!({ "status": status, "message": "Message Send Error", "error": error, "data": data }))
}

fn invalid(said: &str) -> Reply {
    refusal(400, "Validation Error", said, Value::Null)
}

fn success(data: Value) -> Answer {
    Ok(json!({ "status": 200, "message": "Success", "data": data }).into())
}

fn count(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// Whether a row meets `message.COLUMN OPERATOR :name`.
fn meets(row: &Value, condition: &Value) -> bool {
    let [column, operator, name] = condition.string("statement").split(' ').collect::<Vec<_>>()[..] else {
        return false;
    };
    let column = column.trim_start_matches("message.").replace("ROWID", "originalROWID");
    let (left, right) = (row[column].as_u64(), condition["args"][name.trim_start_matches(':')].as_u64());
    match operator {
        ">" => left > right,
        "<=" => left <= right,
        "!=" => left != right,
        _ => false,
    }
}

impl World for Mac {
    fn answer(&mut self, call: &Call) -> Answer {
        let (segments, body, is_private) = (call.segments(), &call.body, !self.lacks_private_api);
        let missing = || refusal(404, "Database Error", "It does not exist!", Value::Null);
        let find = |guid: &str| self.rows.iter().find(|row| row["guid"] == guid).cloned();
        let ["api", "v1", path @ ..] = &segments[..] else { return Err(Reply::empty(404)) };
        match (call.method.as_str(), path) {
            _ if call.query["password"] != PASSWORD => {
                Err(refusal(401, "Authentication Error", "Unauthorized", Value::Null))
            }
            ("GET", ["server", "info"]) => success(json!({
                "server_version": "1.9.9", "private_api": is_private, "helper_connected": is_private,
                "detected_icloud": "owner@example.com", "detected_imessage": ACCOUNT,
            })),
            ("POST", ["message", "query"]) => {
                self.select(body, |row| body.list("where").iter().all(|it| meets(row, it)))
            }
            ("GET", ["chat", chat, "message"]) => self.select(&call.query, |row| row["chats"][0]["guid"] == *chat),
            ("GET", ["message", guid]) => success(find(guid).ok_or_else(missing)?),
            ("GET", ["attachment", guid, "download"]) => {
                self.files.get(*guid).map(|file| Reply::bytes(&file.mime_type, file.bytes.clone())).ok_or_else(missing)
            }
            _ if !is_private && body["method"] != "apple-script" => {
                Err(refusal(500, "iMessage Error", "iMessage Private API is not enabled!", Value::Null))
            }
            ("POST", ["message", kind @ ("text" | "attachment")]) => {
                let chat = body.given("chatGuid").filter(|_| body.given("tempGuid").is_some());
                let mut row = self
                    .row(chat.ok_or_else(|| invalid("chatGuid and tempGuid are required"))?, body.string("message"));
                match (*kind, call.files.first(), body.given("name")) {
                    ("text", _, _) if body.given("message").is_some() => {}
                    ("attachment", Some((field, file)), Some(name)) if field == "attachment" => {
                        row["attachments"] = json!([self.keep(File { name: name.into(), ..file.clone() })]);
                    }
                    _ => return Err(invalid("A message or an attachment is required")),
                }
                row["isFromMe"] = true.into();
                self.insert(row.clone());
                success(row)
            }
            ("POST", ["message", "react"]) if TAPBACKS.contains(&body.string("reaction").trim_start_matches('-')) => {
                success(
                    find(body.string("selectedMessageGuid"))
                        .ok_or_else(|| invalid("Selected message does not exist!"))?,
                )
            }
            ("POST", ["chat", _, "typing"]) => success(Value::Null),
            _ => Err(invalid("Bad Request")),
        }
    }
}

impl Mac {
    /// A message from the other person in this chat, which is not in the database yet. A GUID with `;+;` is a group's.
    pub fn row(&mut self, chat: &str, text: &str) -> Value {
        self.made += 1;
        let address = chat.rsplit(';').next();
        let chat =
            json!({ "guid": chat, "chatIdentifier": address, "style": if chat.contains(";+;") { 43 } else { 45 } });
        json!({
            "guid": format!("GUID-{}", self.made), "text": text, "handle": { "address": address }, "chats": [chat],
            "isFromMe": false, "itemType": 0, "error": 0, "attachments": [], "dateCreated": Timestamp::now().0,
        })
    }

    /// Adds a row under the next number, unless it is no object.
    pub fn insert(&mut self, mut row: Value) {
        if row.is_object() {
            row["originalROWID"] = (self.rows.len() + 1).into();
            self.rows.push(row);
        }
    }

    /// Stores a file, and gives it as a row lists it.
    pub fn keep(&mut self, file: File) -> Value {
        let guid = format!("FILE-{}", self.files.len());
        let listed = json!({ "guid": guid, "mimeType": file.mime_type, "transferName": file.name, "totalBytes": file.bytes.len() });
        self.files.insert(guid, file);
        listed
    }

    fn select(&self, options: &Value, keep: impl Fn(&Value) -> bool) -> Answer {
        let (after, limit) = (count(&options["after"]), count(&options["limit"]).unwrap_or(100));
        if limit > 1000 {
            return Err(invalid("The limit may not be greater than 1000."));
        }
        let mut rows: Vec<_> =
            self.rows.iter().filter(|row| row["dateCreated"].as_u64() >= after && keep(row)).collect();
        rows.sort_by_key(|row| row["dateCreated"].as_u64());
        if options["sort"] != "ASC" {
            rows.reverse();
        }
        rows.truncate(limit as usize);
        success(json!(rows))
    }
}
