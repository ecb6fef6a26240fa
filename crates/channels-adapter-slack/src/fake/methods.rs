//! The fake's Web API.

use channels_core::Bytes;
use serde_json::{Value, json};

use super::{ANN, APP_TOKEN, BO, BOT_ID, BOT_USER, CHANNEL, Call, State, TEAM, content, merge};
use crate::decode::Fields;
use crate::thread::micros;

/// The fields beside `ok`, or the error.
pub(super) type Outcome<T = Value> = Result<T, &'static str>;

/// The few emoji that it knows, by Slack's names.
const EMOJI: [&str; 7] = ["+1", "+1::skin-tone-4", "eyes", "heart", "tada", "thinking_face", "white_check_mark"];

pub(super) fn require(holds: bool, error: &'static str) -> Outcome<()> {
    holds.then_some(()).ok_or(error)
}

fn scope(call: &Call) -> &'static str {
    match call.method.split_once('.').unwrap_or_default() {
        ("chat" | "assistant" | "agents", _) => "chat:write",
        ("conversations", "open") => "im:write",
        ("conversations", _) if call.args.string("channel").starts_with('D') => "im:history",
        ("conversations", _) => "channels:history",
        ("files", "info") => "files:read",
        ("files", _) => "files:write",
        ("reactions", _) => "reactions:write",
        ("users", _) => "users:read",
        _ => "",
    }
}

fn from_bot(channel: &str) -> Value {
    json!({ "channel": channel, "user": BOT_USER, "bot_id": BOT_ID })
}

fn keep_metadata(message: &mut Value, args: &Value) -> Outcome<()> {
    let Some(metadata) = args.get("metadata") else { return Ok(()) };
    require(
        metadata.given("event_type").is_some() && metadata["event_payload"].is_object(),
        "invalid_metadata_schema",
    )?;
    message["metadata"] = metadata.clone();
    Ok(())
}

impl State {
    pub(super) fn answer(&mut self, call: &Call) -> Value {
        if self.missing_scopes.contains(scope(call)) {
            return json!({ "ok": false, "error": "missing_scope", "needed": scope(call) });
        }
        match self.perform(call) {
            Ok(mut fields) => {
                merge(&mut fields, json!({ "ok": true }));
                fields
            }
            Err(error) => json!({ "ok": false, "error": error }),
        }
    }

    fn perform(&mut self, call @ Call { method, token, args, .. }: &Call) -> Outcome {
        match method.as_str() {
            "oauth.v2.access" => self.grant(args),
            "apps.manifest.create" | "apps.manifest.export" | "apps.manifest.update" => self.apps(call),
            "apps.connections.open" if token == APP_TOKEN => Ok(json!({ "url": self.socket_url })),
            _ if !self.tokens.contains(token) => Err("invalid_auth"),
            "apps.connections.open" => Err("not_allowed_token_type"),
            "auth.test" => {
                Ok(json!({ "team": "Acme", "team_id": TEAM, "user": "acme", "user_id": BOT_USER, "bot_id": BOT_ID }))
            }
            "users.info" => {
                let people = [(ANN, "Ann"), (BO, "Bo"), (BOT_USER, "Acme")];
                let (id, name) = people.into_iter().find(|(id, _)| args["user"] == *id).ok_or("user_not_found")?;
                let locale = args.given("include_locale").map(|_| "en-GB");
                Ok(
                    json!({ "user": { "id": id, "locale": locale, "profile": { "display_name": "", "real_name": name } } }),
                )
            }
            "conversations.open" => Ok(
                json!({ "channel": { "id": format!("D{}", args.given("users").ok_or("users_list_not_supplied")?) } }),
            ),
            "conversations.info" => {
                let (id, _) = self.place(args, "channel")?;
                let is_im = id.starts_with('D');
                let name = (!is_im).then_some("general");
                Ok(json!({ "channel": { "id": id, "name": name, "is_channel": !is_im, "is_im": is_im } }))
            }
            "conversations.replies" | "conversations.history" => self.page(args, method == "conversations.replies"),
            "assistant.threads.setStatus" | "agents.sessions.setStatus" => {
                self.place(args, "channel_id")?.1.ok_or("invalid_thread_ts")?;
                let is_state = matches!(args.string("status"), "processing" | "active" | "suspended" | "closed");
                require(args["status"].is_string() && (is_state || method.starts_with("assistant")), "invalid_status")?;
                Ok(json!({}))
            }
            "reactions.add" | "reactions.remove" => {
                self.position(args.string("channel"), args.string("timestamp")).ok_or("message_not_found")?;
                require(EMOJI.contains(&args.string("name")), "invalid_name")?;
                let reaction = (args.string("timestamp").to_owned(), args.string("name").to_owned());
                match method.as_str() {
                    "reactions.add" => require(self.reactions.insert(reaction), "already_reacted"),
                    _ => require(self.reactions.remove(&reaction), "no_reaction"),
                }
                .map(|()| json!({}))
            }
            _ if method.starts_with("files.") => self.files(method, args),
            _ => self
                .chat(method, args)
                .map(|message| json!({ "channel": message["channel"], "ts": message["ts"], "message": message })),
        }
    }

    fn chat(&mut self, method: &str, args: &Value) -> Outcome {
        let (channel, root) = self.place(args, "channel")?;
        match method {
            "chat.postMessage" => {
                let mut message = from_bot(channel);
                merge(&mut message, content::read(args, 40_000)?);
                keep_metadata(&mut message, args)?;
                Ok(self.add(message, root))
            }
            "chat.postEphemeral" => {
                args.given("user").ok_or("user_not_in_channel")?;
                content::read(args, 40_000)
            }
            "chat.startStream" => {
                root.ok_or("invalid_thread_ts")?;
                if !channel.starts_with('D') {
                    args.given("recipient_user_id").ok_or("missing_recipient_user_id")?;
                    args.given("recipient_team_id").ok_or("missing_recipient_team_id")?;
                }
                let mut stream = content::extended(from_bot(channel), args)?;
                stream["streaming_state"] = "in_progress".into();
                Ok(self.add(stream, root))
            }
            "chat.delete" => {
                let at = self.own(args, "cant_delete_message")?;
                Ok(self.messages.remove(at))
            }
            "chat.update" | "chat.appendStream" | "chat.stopStream" => {
                let at = self.own(args, "cant_update_message")?;
                let mut message = self.messages[at].clone();
                let is_live = message["streaming_state"] == "in_progress";
                if method == "chat.update" {
                    require(!is_live, "streaming_state_conflict")?;
                    merge(&mut message, content::read(args, 4000)?);
                } else {
                    require(is_live, "message_not_in_streaming_state")?;
                    message = content::extended(message, args)?;
                }
                if method == "chat.stopStream" {
                    message["streaming_state"] = "completed".into();
                }
                keep_metadata(&mut message, args)?;
                self.messages[at] = message.clone();
                Ok(message)
            }
            _ => Err("unknown_method"),
        }
    }

    fn files(&mut self, method: &str, args: &Value) -> Outcome {
        match method {
            "files.info" => Ok(json!({ "file": self.files.get(args.string("file")).ok_or("file_not_found")?.0 })),
            "files.getUploadURLExternal" => {
                let length = args.string("length").parse::<u64>().ok().filter(|&length| length > 0);
                let (name, length) = args.given("filename").zip(length).ok_or("invalid_arguments")?;
                let id = self.add_file(name, "application/octet-stream", Bytes::new()).string("id").to_owned();
                self.files.entry(id.clone()).and_modify(|(file, _)| file["size"] = length.into());
                Ok(json!({ "file_id": id, "upload_url": format!("{}/upload/{id}", self.url) }))
            }
            "files.completeUploadExternal" => {
                let (channel, root) = self.place(args, "channel_id")?;
                let uploaded = self.files.get(args["files"][0].string("id")).filter(|(_, bytes)| !bytes.is_empty());
                let files = json!({ "files": [uploaded.ok_or("file_not_found")?.0] });
                let mut message = from_bot(channel);
                merge(&mut message, files.clone());
                self.add(message, root);
                Ok(files)
            }
            _ => Err("unknown_method"),
        }
    }

    fn position(&self, channel: &str, ts: &str) -> Option<usize> {
        self.messages.iter().rposition(|message| message["ts"] == ts && message["channel"] == channel)
    }

    fn own(&self, args: &Value, error: &'static str) -> Outcome<usize> {
        let at = self.position(args.string("channel"), args.string("ts")).ok_or("message_not_found")?;
        require(self.messages[at]["bot_id"] == BOT_ID, error).map(|()| at)
    }

    /// The channel and the thread that a call names.
    fn place<'a>(&self, args: &'a Value, argument: &str) -> Outcome<(&'a str, Option<&'a str>)> {
        let channel = args.given(argument).ok_or("channel_not_found")?;
        require(channel == CHANNEL || channel.starts_with('D'), "not_in_channel")?;
        let root = args.get("thread_ts").map(|_| args.given("thread_ts").ok_or("invalid_thread_ts")).transpose()?;
        require(root.is_none_or(|root| self.position(channel, root).is_some()), "thread_not_found")?;
        Ok((channel, root))
    }

    fn page(&self, args: &Value, of_thread: bool) -> Outcome {
        let (channel, _) = self.place(args, "channel")?;
        let first =
            of_thread.then(|| self.position(channel, args.string("ts")).ok_or("thread_not_found")).transpose()?;
        let bound = |name| args.given(name).map(|ts| micros(ts).ok_or("invalid_arguments")).transpose();
        let (oldest, latest) = (bound("oldest")?, bound("latest")?.or(Some(u64::MAX)));
        let within = |message: &&Value| {
            let at = micros(message.string("ts"));
            message["channel"] == channel
                && message.given("thread_ts") == args.given("ts")
                && oldest < at
                && at < latest
        };
        let mut matching: Vec<_> = self.messages[first.unwrap_or(0)..].iter().filter(within).collect();
        if !of_thread {
            matching.reverse();
        }
        let start = args.string("cursor").parse().unwrap_or(0);
        let size = args.string("limit").parse().unwrap_or(100).min(self.page_size.unwrap_or(1000));
        let shown =
            first.map(|at| &self.messages[at]).into_iter().chain(matching.iter().skip(start).take(size).copied());
        let mut messages: Vec<_> = shown.cloned().collect();
        for message in messages.iter_mut().filter(|_| args["include_all_metadata"] != "true") {
            message.get_mut("metadata").map(Value::take);
        }
        let next = if start + size < matching.len() { (start + size).to_string() } else { String::new() };
        Ok(json!({ "messages": messages, "has_more": !next.is_empty(), "response_metadata": { "next_cursor": next } }))
    }

    /// A code and a refresh token each work once.
    fn grant(&mut self, args: &Value) -> Outcome {
        let approval = match args.string("grant_type") {
            "refresh_token" => self.grants.remove(args.string("refresh_token")).ok_or("invalid_refresh_token")?,
            _ => self.grants.remove(args.string("code")).ok_or("invalid_code")?,
        };
        let (id, serial) = (approval.string("id"), self.next_ts());
        let token = format!("xoxb-{id}-{serial}");
        let mut grant = json!({ "access_token": token, "bot_user_id": BOT_USER, "team": null, "enterprise": null });
        grant["is_enterprise_install"] = id.starts_with('E').into();
        grant[if id.starts_with('E') { "enterprise" } else { "team" }] = json!({ "id": id });
        self.tokens.insert(token);
        if let Some(seconds) = approval["expires_in"].as_u64() {
            let refresh = format!("xoxe-{serial}");
            merge(&mut grant, json!({ "expires_in": seconds, "refresh_token": refresh }));
            self.grants.insert(refresh, json!({ "id": id, "expires_in": 43_200 }));
        }
        Ok(grant)
    }
}
